"""Each arm's counts, as Redis packs them."""

import struct

import numpy as np

from agent.model.errors import damaged
from policies.arrays import Ints

COUNTS = ("decisions", "successes", "failures", "expired", "cancelled")
_ROW = struct.Struct(f">{len(COUNTS)}q")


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
    if len(packed) <= arms * _ROW.size:
        # For a few arms, this takes a fraction of numpy's time.
        made = won = lost = lapsed = dropped = signs = 0
        rows = _ROW.iter_unpack(packed + bytes(-len(packed) % _ROW.size))
        for decisions, successes, failures, expired, cancelled in rows:
            pending = decisions - successes - failures - expired - cancelled
            signs |= pending | successes | failures | expired | cancelled  # negative if any is
            made, won, lost = made + decisions, won + successes, lost + failures
            lapsed, dropped = lapsed + expired, dropped + cancelled
        if signs >= 0 and made + int.from_bytes(departed[:8]) == issued:
            return [made, won, lost, lapsed, dropped]
    raise damaged(name, "its counts are missing or do not add up")


def checked_counts(name: str, packed: bytes, arms: int, issued: int, departed: bytes) -> Ints:
    """A row for each arm, in the order of COUNTS."""
    checked_totals(name, packed, arms, issued, departed)
    return table(packed, arms, len(COUNTS))
