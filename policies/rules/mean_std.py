from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from policies.bayesian import PosteriorIndexPolicy
from policies.evidence.counts import Beliefs, Floats


class MeanStd(PosteriorIndexPolicy):
    """Choose the highest posterior mean plus c standard deviations.

    A heuristic with no paper behind it. Unlike Bayes-UCB's, its bonus does not grow with time,
    so an unlucky best arm can be dropped for good.

    >>> beliefs = Beliefs.from_counts([60, 1], [40, 1])
    >>> MeanStd().index(beliefs).round(3).tolist()
    [0.695, 0.947]
    """

    name: Literal["mean_std"] = "mean_std"
    c: float = Field(default=2.0, ge=0, le=1000)

    number: ClassVar[int] = 7

    def index(self, beliefs: Beliefs) -> Floats:
        alpha, beta = beliefs.alpha, beliefs.beta
        total = alpha + beta
        deviation: Floats = np.sqrt(alpha * beta / (total + 1)) / total
        return alpha / total + self.c * deviation
