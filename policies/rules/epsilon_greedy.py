from typing import ClassVar, Literal

from pydantic import Field

from policies.arrays import Floats, Ints
from policies.base import certainly
from policies.empirical import EmpiricalPolicy
from policies.evidence.counts import Evidence
from policies.randomness import Rng


class EpsilonGreedy(EmpiricalPolicy):
    """Choose the highest observed rate, but spread a share epsilon evenly over all arms.

    The even share includes the leader and never shrinks, so no arm is shut out and regret
    grows in step with traffic.

    >>> EpsilonGreedy(epsilon=0.5).probabilities(Evidence.from_counts([1, 3], [3, 1])).tolist()
    [0.25, 0.75]

    Sutton and Barto (2018), "Reinforcement Learning: An Introduction", section 2.2.
    """

    name: Literal["epsilon_greedy"] = "epsilon_greedy"
    epsilon: float = Field(default=0.1, ge=0, le=1, description="The share that explores.")

    number: ClassVar[int] = 2
    randomised: ClassVar[bool] = True
    report_name: ClassVar[str | None] = "epsilon_0_1"

    def probabilities(self, evidence: Evidence) -> Floats:
        greedy = certainly(self.leader(evidence), evidence.arms)
        return (1 - self.epsilon) * greedy + self.epsilon / evidence.arms

    def draw(self, evidence: Evidence, rng: Rng) -> Ints:
        arm = self.leader(evidence)
        explores = rng.uniform(evidence.leading_shape) < self.epsilon
        # A seeded stream gives up an integer only for a decision that explores.
        arm[explores] = rng.integers(evidence.arms, (int(explores.sum()),))
        return arm
