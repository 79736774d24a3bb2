"""The faded sums of an experiment with a half-life, as lib/fading.lua gives them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from policies.arrays import Floats
from policies.evidence.delay import Buckets
from policies.evidence.fading import mean_weight


@dataclass(frozen=True, slots=True)
class Fading:
    level: float  # the half-lives gone by since fading was turned on
    base: float
    changes: list[list[bytes]]  # the time and the level of each recent change of half-life
    fields: list[bytes]

    @classmethod
    def parse(cls, part: list[Any]) -> Self | None:
        return cls(float(part[0]), float(part[1]), part[2], part[3]) if part else None

    def bucket_weights(self, buckets: Buckets, now: int) -> Floats:
        """What is left of each bucket's decisions, through every change of half-life since."""
        times = [*(int(time) for time, _ in self.changes), now]
        levels = [*(float(level) for _, level in self.changes), self.level]
        ages = np.array([buckets.oldest, buckets.youngest])
        oldest, youngest = self.level - np.interp(now - 1000 * ages, times, levels)
        return mean_weight(oldest, youngest, half_life=1)

    def totals(self, arms: int, width: int) -> Floats:
        """A row for each of the `width` sums that an arm has, as they are worth now."""
        totals = np.zeros(width * arms)
        totals[list(map(int, self.fields[::2]))] = list(map(float, self.fields[1::2]))
        worth: float = 2.0 ** min(0.0, self.base - self.level)
        return np.maximum(totals.reshape(arms, width).T, 0.0) * worth
