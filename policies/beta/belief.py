"""The belief about a rate of success: a Beta distribution for each arm."""

from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats
from policies.beta import posterior
from policies.randomness import Rng


@dataclass(frozen=True, slots=True, eq=False)
class BetaBelief:
    """A `Belief`.

    >>> belief = BetaBelief(np.array([2.0, 1.0]), np.array([1.0, 1.0]))
    >>> belief.mean.round(3).tolist(), belief.spread.round(3).tolist()
    ([0.667, 0.5], [0.236, 0.289])
    """

    alpha: Floats
    beta: Floats

    @property
    def mean(self) -> Floats:
        return self.alpha / (self.alpha + self.beta)

    @property
    def spread(self) -> Floats:
        total = self.alpha + self.beta
        return np.asarray(np.sqrt(self.alpha * self.beta / (total + 1)) / total)

    def quantile(self, level: Floats | float) -> Floats:
        return posterior.quantile(self.alpha, self.beta, level)

    def interval(self) -> tuple[Floats, Floats]:
        return posterior.interval(self.alpha, self.beta)

    def probability_best(self) -> Floats:
        return posterior.probability_best(self.alpha, self.beta)

    def comparison(self) -> tuple[Floats, Floats]:
        return posterior.comparison(self.alpha, self.beta)

    def scores(self, rng: Rng) -> Floats:
        return rng.beta_scores(self.alpha, self.beta)
