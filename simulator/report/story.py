"""What a report tells, at a bounded number of checkpoints: C of them, over K arms."""

from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy
from simulator.report.result import ResultTable

MAX_CHECKPOINTS = 200
BAND = (10, 90)  # the percentiles, over runs, that bound the spread of regret

Priors = tuple[tuple[float, float], ...]  # alpha and beta


@dataclass(frozen=True)
class PolicyStory:
    policy: Policy
    regret_by_run: Floats  # [C, runs] cumulative; of the first runs only, if there are very many
    final_regret: Floats  # [all runs]
    shares: Floats  # [C, K] of all runs' decisions since the checkpoint before; rows add up to 1
    played: Floats  # [C, K] one run's decisions since the checkpoint before
    paid: Floats | None  # [C] their total reward, if it is known
    successes: Floats  # [C, K] what the policy knows in that run
    failures: Floats
    awaited: Floats | None = None  # [C, K] the trials that it counts its pending decisions as
    # [C, K] each: the sum that it knows, and that of the squares, in caps
    amounts: tuple[Floats, Floats] | None = None

    @property
    def regret(self) -> Floats:
        return np.asarray(self.regret_by_run.mean(axis=1))


@dataclass(frozen=True)
class Story:
    title: str
    description: str  # the problem, and how many runs
    arms: tuple[str, ...]
    rounds: Ints  # [C] decisions made by each checkpoint, rising to the horizon
    policies: tuple[PolicyStory, ...]
    table: ResultTable
    means: Floats  # [C, K] the true means in that one run, NaN for an arm that it lacks so far
    from_table: bool = False  # the means are only the averages of a table's columns
    note: str = ""  # what the figures do and do not show
    priors: Priors | None = None  # [K] if the policies were given any
    late_arm: int | None = None  # the decisions made before the last arm is added
    cap: float | None = None  # if rewards are amounts; means, regret and pay are then in money


def checkpoints(horizon: int) -> Ints:
    """Every round of a short run. In a long one they are closer early on, where beliefs move."""
    if horizon <= MAX_CHECKPOINTS:
        return np.arange(1, horizon + 1, dtype=np.int64)
    steps = np.arange(1, MAX_CHECKPOINTS + 1, dtype=np.int64)
    return steps + (horizon - MAX_CHECKPOINTS) * (steps - 1) ** 2 // (MAX_CHECKPOINTS - 1) ** 2
