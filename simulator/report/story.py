"""What a report tells, at a bounded number of checkpoints: C of them, over K arms."""

from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy

MAX_CHECKPOINTS = 200
BAND = (10, 90)  # the percentiles, over runs, that bound a regret band

Priors = tuple[tuple[float, float], ...]  # alpha and beta


@dataclass(frozen=True)
class PolicyStory:
    policy: Policy
    regret: Floats  # [C] cumulative, the mean over runs
    regret_low: Floats  # [C] the percentiles in BAND
    regret_high: Floats
    shares: Floats  # [C, K] of all runs' decisions since the checkpoint before; rows add up to 1
    successes: Floats  # [C, K] what the policy knows in one run
    failures: Floats


@dataclass(frozen=True)
class Story:
    title: str
    description: str  # the problem, and how many runs
    arms: tuple[str, ...]
    rounds: Ints  # [C] decisions made by each checkpoint, rising to the horizon
    policies: tuple[PolicyStory, ...]
    means: tuple[float, ...] | None = None  # the true means in that one run, if they stay fixed
    note: str = ""  # what the figures do and do not show
    priors: Priors | None = None  # [K] if the policies were given any


def checkpoints(horizon: int) -> Ints:
    """Every round of a short run. In a long one they are closer early on, where beliefs move."""
    if horizon <= MAX_CHECKPOINTS:
        return np.arange(1, horizon + 1, dtype=np.int64)
    steps = np.arange(1, MAX_CHECKPOINTS + 1, dtype=np.int64)
    return steps + (horizon - MAX_CHECKPOINTS) * (steps - 1) ** 2 // (MAX_CHECKPOINTS - 1) ** 2
