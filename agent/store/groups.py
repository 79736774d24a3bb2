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


class Settlement(NamedTuple):
    """A group of reports to commit. observe.lua explains each field."""

    reports: bytes
    claims: bytes
    details: bytes
    by_failures: int
    unmatched: int
    ambiguous: int
    doubtful: int = 0
