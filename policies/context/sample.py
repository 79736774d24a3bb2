"""A bounded sample of one feature's values, from the whole stream and leaning to its end."""

from typing import NamedTuple

import numpy as np

from policies.arrays import Floats, Ints

VALUES, VECTORS = 1024, 256  # that are kept


class Sample(NamedTuple):
    """A weighted reservoir (Efraimidis and Spirakis, 2006): the values with the lowest keys."""

    keys: Floats
    positions: Floats  # of their decisions
    values: Floats  # [kept, the feature's size]

    @classmethod
    def empty(cls, size: int) -> "Sample":
        return cls(np.empty(0), np.empty(0), np.empty((0, size)))

    def joined(self, keys: Floats, positions: Floats, values: Floats) -> "Sample":
        room = VALUES if values.shape[1] == 1 else VECTORS
        wanted = np.isfinite(values).all(axis=1)
        if len(self.keys) == room:
            wanted &= keys < self.keys[-1]
        keys = np.concatenate([self.keys, keys[wanted]])
        kept = np.argsort(keys, kind="stable")[:room]
        positions = np.concatenate([self.positions, positions[wanted]])[kept]
        return Sample(keys[kept], positions, np.concatenate([self.values, values[wanted]])[kept])

    def without(self, position: int) -> "Sample":
        return Sample(*(part[self.positions != position] for part in self))


def keys_of(counts: Ints, levels: Floats) -> Floats:
    """For the lessons with these numbers, from 1. Each weighs its number times 2^level."""
    mixed = counts.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)  # SplitMix64
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    uniform = ((mixed >> np.uint64(12)) + 0.5) / 2.0**52
    return np.asarray(np.log2(-np.log(uniform) / counts) - levels)
