from typing import ClassVar, Literal

import numpy as np

from policies.arrays import Floats, highest, lowest, total
from policies.base import Policy
from policies.beta.belief import BetaBelief
from policies.evidence.counts import Evidence

# An arm is tried until DECAY × x nears 3 ln(the leader's evidence / its own). Lai and Robbins'
# bound corresponds to 3; staying a little under it buys a thinner tail for slightly more regret.
DECAY = 2.75
# The haste to leave a trailing arm sets in at 1 / ONSET and levels off past 1 / RELEASE, so that
# a good arm with a very unlucky start still comes back.
ONSET, RELEASE = 4.0, 0.4


class Auto(Policy):
    """Try each arm by how plausibly it leads, under a prior learned from all the arms.

    With N = alpha + beta, x = N × KL(the arm's mean, the highest mean) is the evidence that it
    trails. Its weight is exp(−2.75 x) × ((1 + 0.4 x) / (1 + 4 x))³ / N². Of two arms that
    trail at the same rate, the less known one is tried more:

    >>> evidence = Evidence.from_counts([60, 50, 10], [940, 950, 190])
    >>> Auto().probabilities(evidence).round(3).tolist()
    [0.183, 0.0, 0.816]

    A tuned heuristic with no regret bound, which may change between releases. It is kin to IMED
    (Honda and Takemura, 2015) and to Maillard sampling (Bian and Jun, 2022).
    """

    name: Literal["auto"] = "auto"

    number: ClassVar[int] = 9
    randomised: ClassVar[bool] = True
    counts_pending: ClassVar[bool] = True

    def belief(self, evidence: Evidence) -> BetaBelief:
        return BetaBelief(*evidence.pooled())

    def probabilities(self, evidence: Evidence) -> Floats:
        alpha, beta, worth = evidence.outlook()
        size = alpha + beta
        # Both outcomes' rates are kept, as 1 − mean would round to 0 for a near-perfect arm.
        mean, rest = alpha / size, beta / size
        x = alpha * np.log(mean / highest(mean))
        x += beta * np.log(rest / lowest(rest))
        x = np.maximum(x, 0.0)
        haste = (1.0 + RELEASE * x) / (1.0 + ONSET * x)
        # The floor spares numpy its slow path for underflow. No draw can tell it from 0.
        weight = np.exp(np.maximum(-DECAY * x, -500.0)) * haste * (haste / size) ** 2
        if worth is not None:
            # An arm of rare, large sales is slow to learn about, so its doubt is dear to remove.
            weight /= worth**3
        return np.asarray(weight / total(weight))
