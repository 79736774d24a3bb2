from typing import ClassVar, Literal

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import Rng


class Random(Policy):
    """Choose every arm equally often, whatever the rewards.

    This is the even split of an A/B test, and the baseline for the other policies.

    >>> Random().probabilities(Evidence.from_counts([9, 0], [0, 9])).tolist()
    [0.5, 0.5]

    Robbins (1952), "Some aspects of the sequential design of experiments", sets out the
    problem of doing better than a split fixed in advance.
    """

    name: Literal["random"] = "random"

    number: ClassVar[int] = 0
    randomised: ClassVar[bool] = True

    def probabilities(self, evidence: Evidence) -> Floats:
        return np.full(evidence.successes.shape, 1 / evidence.arms)

    def draw(self, evidence: Evidence, rng: Rng) -> Ints:
        return rng.integers(evidence.arms, evidence.leading_shape)
