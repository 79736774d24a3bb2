"""What a worker sends for a group of chooses or of observes."""

from typing import NamedTuple


class Issue(NamedTuple):
    """A group of decisions to commit. choose.lua explains each field."""

    nonce: bytes
    fresh: int
    turn: bytes
    stream: bytes
    cohort: int
    bodies: bytes
    claims: bytes
    unit_ids: bytes
    spare_buckets: bytes
    limited: int = 0

    @classmethod
    def plain(cls, nonce: bytes, cohort: int, body: bytes) -> "Issue":
        """One decision with no unit, from a view that is yet to be checked."""
        return cls(nonce, 0, b"", b"", cohort, body, b"", b"", b"")


class Settlement(NamedTuple):
    """A group of reports to commit. observe.lua explains each field."""

    reports: bytes
    claims: bytes
    details: bytes
    by_failures: int
    unmatched: int
    ambiguous: int
    doubtful: int = 0

    @classmethod
    def plain(cls, report: bytes, by_failures: int) -> "Settlement":
        """One report by an id, with no event or time."""
        return cls(report, b"", b"", by_failures, 0, 0)
