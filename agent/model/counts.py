"""Each arm's counts, as Redis packs them."""

import numpy as np

from agent.model.errors import damaged
from policies.arrays import Ints

COUNTS = ("decisions", "successes", "failures", "expired", "cancelled")


def table(packed: bytes, arms: int, columns: int) -> Ints:
    """A bit field of 64-bit integers, a row to an arm. Redis leaves trailing zeros out."""
    padded = packed.ljust(8 * arms * columns, b"\0")
    return np.frombuffer(padded, ">i8").astype(np.int64).reshape(arms, columns)


def is_possible(counts: Ints) -> bool:
    """No count is negative, nor is any row's remainder: its pending decisions."""
    return bool(counts.min(initial=0) >= 0 and (2 * counts[:, 0] >= counts.sum(axis=1)).all())


def departed_counts(packed: bytes) -> Ints:
    """One row for all the arms that have been removed."""
    return table(packed, 1, len(COUNTS)).ravel()


def checked_counts(name: str, packed: bytes, arms: int, issued: int, departed: bytes) -> Ints:
    """A row for each arm, in the order of COUNTS. Lost counts must not pass for true ones."""
    if len(packed) <= 8 * arms * len(COUNTS):
        counts = table(packed, arms, len(COUNTS))
        rows = counts.tolist()  # for a few arms, plain lists take a third of numpy's time
        possible = all(min(row) >= 0 and 2 * row[0] >= sum(row) for row in rows)
        if possible and sum([row[0] for row in rows]) + int.from_bytes(departed[:8]) == issued:
            return counts
    raise damaged(name, "its counts are missing or do not add up")
