from typing import ClassVar, Literal

from policies.base import certainly
from policies.empirical import EmpiricalPolicy
from policies.evidence.counts import Beliefs, Floats


class Greedy(EmpiricalPolicy):
    """Choose the arm with the highest observed rate.

    It never explores, so one early failure can shut out the best arm for good.

    >>> Greedy().probabilities(Beliefs.from_counts([0, 1], [1, 99])).tolist()
    [0.0, 1.0]

    Sutton and Barto (2018), "Reinforcement Learning: An Introduction", section 2.2.
    """

    name: Literal["greedy"] = "greedy"

    number: ClassVar[int] = 1
    randomised: ClassVar[bool] = False

    def probabilities(self, beliefs: Beliefs) -> Floats:
        return certainly(self.leader(beliefs), beliefs.arms)
