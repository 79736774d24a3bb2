from typing import ClassVar, Literal

from policies.arrays import Floats
from policies.base import certainly
from policies.empirical import EmpiricalPolicy
from policies.evidence.counts import Evidence


class Greedy(EmpiricalPolicy):
    """Choose the arm with the highest observed rate.

    It never explores, so one early failure can shut out the best arm for good.

    >>> Greedy().probabilities(Evidence.from_counts([0, 1], [1, 99])).tolist()
    [0.0, 1.0]

    Sutton and Barto (2018), "Reinforcement Learning: An Introduction", section 2.2.
    """

    name: Literal["greedy"] = "greedy"

    number: ClassVar[int] = 1
    randomised: ClassVar[bool] = False

    def probabilities(self, evidence: Evidence) -> Floats:
        return certainly(self.leader(evidence), evidence.arms)
