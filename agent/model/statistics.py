"""What records.lua and log.lua keep, unpacked."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from agent.model.snapshot import COUNTS, table
from policies.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Records:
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
        return cls(weights, table(lift, 2, len(COUNTS)), late, np.array(list(points)), history)


class LogPage(NamedTuple):
    """Positions count an experiment's decisions from 0."""

    oldest: int  # the first that the cap has left
    end: int  # one past the newest
    start: int  # that of `rows[0]`
    rows: list[bytes]  # a ticket and an `Outcome`, which stays OPEN when the window closes
