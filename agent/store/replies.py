"""What the scripts take and give."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np

from policies.beliefs import Ints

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
