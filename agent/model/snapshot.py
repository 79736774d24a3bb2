"""What the scripts take and give."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np

from policies.arrays import Floats, Ints
from policies.evidence.delay import BINS, Buckets

COUNTS = ("decisions", "successes", "failures", "expired", "cancelled")


class Outcome(IntEnum):
    """The state of one decision. All but the last are what its four bits hold."""

    NEVER_ISSUED = 0
    OPEN = 1
    FAILURE = 2
    SUCCESS = 3
    CANCELLED = 4
    CLOSED = 5


class Guard(NamedTuple):
    """What a worker believes, and how far behind it may be for that to still do."""

    revision: bytes = b""
    evidence: int = -1
    most_evidence: int = -1
    until: int = 0
    read_at: int = 0
    most_issued: int = -1


class Issue(NamedTuple):
    """A group of decisions to commit. choose.lua explains each field."""

    fresh: int
    turn: bytes
    stream: bytes
    cohort: int
    bodies: bytes
    claims: bytes
    spare_buckets: bytes


def table(packed: bytes, arms: int, columns: int) -> Ints:
    """A bit field of 64-bit integers, a row to an arm. Redis leaves trailing zeros out."""
    padded = packed.ljust(8 * arms * columns, b"\0")
    return np.frombuffer(padded, ">i8").astype(np.int64).reshape(arms, columns)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One experiment at one instant. `record` is empty if the worker knows this revision."""

    now: int
    revision: bytes
    record: bytes
    counts: bytes
    evidence: int
    turn: bytes
    stream: bytes
    issued: int
    fading: list[Any]
    waiting: list[Any]


@dataclass(frozen=True, slots=True)
class Fading:
    """The part of a snapshot that fading.lua writes."""

    level: float
    base: float
    changes: list[list[bytes]]  # the time and the level of each recent change of half-life
    fields: list[bytes]

    @classmethod
    def parse(cls, part: list[Any]) -> Self | None:
        return cls(float(part[0]), float(part[1]), part[2], part[3]) if part else None

    def half_lives(self, ages: Floats, now: int) -> Floats:
        """How many half-lives evidence of these ages, in seconds, has been through."""
        times = [*(int(time) for time, _ in self.changes), now]
        levels = [*(float(level) for _, level in self.changes), self.level]
        return np.asarray(self.level - np.interp(now - 1000 * ages, times, levels))

    def totals(self, arms: int) -> Floats:
        """Rows of successes, failures and decisions shown, as they are worth now."""
        totals = np.zeros(3 * arms)
        totals[list(map(int, self.fields[::2]))] = list(map(float, self.fields[1::2]))
        worth: float = 2.0 ** min(0.0, self.base - self.level)
        return np.maximum(totals.reshape(arms, 3).T, 0.0) * worth


@dataclass(frozen=True, slots=True)
class Waiting:
    """The part of a snapshot that evidence.lua writes."""

    last_issue: int
    delays: Floats
    starts: list[int]
    copies: list[bytes]

    @classmethod
    def parse(cls, part: list[Any]) -> Self | None:
        if not part:
            return None
        last_issue, delays, fields = part
        copies = dict(sorted(zip(map(int, fields[::2]), fields[1::2], strict=True)))
        bins = table(delays[: 8 * BINS], BINS, 1)[:, 0].astype(float)
        return cls(last_issue, bins, list(copies), list(copies.values()))

    def buckets(self, shown: Floats, now: int) -> Buckets:
        arms = len(shown)
        ends = [*(int.from_bytes(copy[:6]) for copy in self.copies), self.last_issue][1:]
        packed = b"".join([copy[6:].ljust(8 * arms, b"\0") for copy in self.copies])
        before = np.vstack([table(packed, len(self.copies), arms), shown])
        oldest, youngest = np.maximum(now - np.array([self.starts, ends]), 0) / 1000
        return Buckets(oldest, youngest, np.maximum(before[1:] - before[:-1], 0.0))


class Reply(NamedTuple):
    status: bytes
    now: int = 0
    result: Any = b""
    snapshot: Snapshot | None = None

    @classmethod
    def parse(cls, reply: list[Any]) -> Self:
        if len(reply) < 4:
            return cls(*reply)
        status, now, result, snapshot = reply
        return cls(status, now, result, Snapshot(now, *snapshot))
