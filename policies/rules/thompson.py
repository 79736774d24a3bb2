from typing import ClassVar, Literal

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import Rng


class Thompson(Policy):
    """Choose each arm with the probability that it is the best.

    Drawing a rate from every posterior and taking the highest does just that. One success
    against one failure gives odds of five to one:

    >>> Thompson().probabilities(Evidence.from_counts([1, 0], [0, 1])).round(4).tolist()
    [0.8333, 0.1667]

    Thompson (1933), "On the likelihood that one unknown probability exceeds another in view
    of the evidence of two samples".
    """

    name: Literal["thompson"] = "thompson"

    number: ClassVar[int] = 4
    randomised: ClassVar[bool] = True
    report_name: ClassVar[str | None] = "thompson_beta"

    def probabilities(self, evidence: Evidence) -> Floats:
        return evidence.belief.probability_best()

    def draw(self, evidence: Evidence, rng: Rng) -> Ints:
        return np.asarray(evidence.belief.scores(rng).argmax(axis=-1))
