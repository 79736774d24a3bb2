"""What the store keeps for people and not for the policy: the verdict, lift, health and history."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from agent.model.counts import COUNTS, is_possible, table
from agent.model.recent import Recent
from policies.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Statistics:
    stage_name: str  # of the verdict's present stage
    stage: Floats  # [K, 3]: each arm's sums in it, as `policies.analysis.verdict.Sums`
    lift: Ints  # [2, COUNTS]: the policy's decisions, then the holdout's
    recent: Recent
    times: Ints  # [P], in milliseconds
    history: Ints  # [P, K, COUNTS]: the counts just before each of those times

    @classmethod
    def parse(cls, result: list[Any], arms: int) -> Self:
        (stage_name, weights, failures), lift, recent, by_time = result
        stage = np.zeros((arms, 3))
        stage[list(map(int, weights[::2])), 0] = list(map(float, weights[1::2]))
        for field, value in zip(failures[::2], failures[1::2], strict=True):
            if field != b"stage":
                stage[int(field) // 2, 1 + int(field) % 2] = float(value)
        points = dict(sorted(zip(map(int, by_time[::2]), by_time[1::2], strict=True)))
        history = np.array([table(counts, arms, len(COUNTS)) for counts in points.values()])
        groups = table(lift, 2, len(COUNTS))
        if not is_possible(groups):
            raise ValueError("the lift's counts do not add up")
        times = np.array(list(points))
        return cls(stage_name.decode(), stage, groups, Recent.parse(recent), times, history)
