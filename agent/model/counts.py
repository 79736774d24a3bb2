"""Each arm's counts, as Redis packs them."""

import operator
import struct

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


def checked_totals(name: str, packed: bytes, arms: int, issued: int, departed: bytes) -> list[int]:
    """Each of COUNTS over these arms. Lost counts must not pass for true ones."""
    width = len(COUNTS)
    if len(packed) <= 8 * arms * width:
        # For a few arms, this takes a fraction of numpy's time.
        flat = struct.unpack(f">{arms * width}q", packed.ljust(8 * arms * width, b"\0"))
        columns = flat[0::5], flat[1::5], flat[2::5], flat[3::5], flat[4::5]
        totals, ended = list(map(sum, columns)), map(sum, zip(*columns[1:], strict=True))
        possible = min(flat, default=0) >= 0 and all(map(operator.ge, columns[0], ended))
        if possible and totals[0] + int.from_bytes(departed[:8]) == issued:
            return totals
    raise damaged(name, "its counts are missing or do not add up")


def checked_counts(name: str, packed: bytes, arms: int, issued: int, departed: bytes) -> Ints:
    """A row for each arm, in the order of COUNTS."""
    checked_totals(name, packed, arms, issued, departed)
    return table(packed, arms, len(COUNTS))
