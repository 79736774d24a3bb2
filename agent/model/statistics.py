"""What the store keeps for people and not for the policy: the verdict, the lift and the history."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from agent.model.counts import COUNTS, is_possible, table
from policies.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Statistics:
    weights: Floats  # [K]: each arm's weighted successes since the active arms last changed
    lift: Ints  # [2, COUNTS]: the policy's decisions, then the holdout's
    late: int  # observes that came after their window
    times: Ints  # [P], in milliseconds
    history: Ints  # [P, K, COUNTS]: the counts just before each of those times

    @classmethod
    def parse(cls, result: list[Any], arms: int) -> Self:
        by_arm, lift, late, by_time = result
        weights = np.zeros(arms)
        weights[list(map(int, by_arm[::2]))] = list(map(float, by_arm[1::2]))
        points = dict(sorted(zip(map(int, by_time[::2]), by_time[1::2], strict=True)))
        history = np.array([table(counts, arms, len(COUNTS)) for counts in points.values()])
        groups = table(lift, 2, len(COUNTS))
        if not is_possible(groups):
            raise ValueError("the lift's counts do not add up")
        return cls(weights, groups, late, np.array(list(points)), history)
