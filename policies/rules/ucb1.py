from typing import ClassVar, Literal

import numpy as np

from policies.arrays import Floats
from policies.base import certainly
from policies.empirical import EmpiricalPolicy
from policies.evidence.counts import Evidence
from policies.evidence.pending import anticipated


class Ucb1(EmpiricalPolicy):
    """Choose the highest observed rate plus a bonus for being little tried.

    With n trials of an arm and t in all, the bonus is sqrt(2 ln t / n). Here a rate of 0.5
    from 2 trials beats 0.6 from 100:

    >>> Ucb1().probabilities(Evidence.from_counts([60, 1], [40, 1])).tolist()
    [0.0, 1.0]

    For amounts the bonus is in typical sales. In caps, a generous cap would split traffic evenly.

    Auer, Cesa-Bianchi and Fischer (2002), "Finite-time analysis of the multiarmed bandit
    problem".
    """

    name: Literal["ucb1"] = "ucb1"

    number: ClassVar[int] = 3
    counts_pending: ClassVar[bool] = True
    randomised: ClassVar[bool] = False

    def index(self, evidence: Evidence) -> Floats:
        trials = evidence.trials
        # Faded evidence can total under 1, where the logarithm would be negative.
        total = np.maximum(trials.sum(axis=-1, keepdims=True), 1)
        bonus: Floats = np.sqrt(2 * evidence.scale**2 * np.log(total) / trials)
        return super().index(evidence) + bonus

    def probabilities(self, evidence: Evidence) -> Floats:
        return certainly(self.leader(anticipated(evidence)), evidence.arms)
