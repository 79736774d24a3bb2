"""From a policy's probabilities to a decision's propensities.

Among the arms that may be served, the warm start comes first. After it, the policy's
probabilities are raised to `min_share`, and then mixed with the holdout's even split.

>>> from policies.rules.greedy import Greedy
>>> evidence = Evidence.from_counts([9, 1, 1], [1, 9, 9])
>>> propensities = Steering(Greedy(), min_share=0.1, holdout=0.3).propensities(evidence, (0, 1, 2))
>>> [round(propensity, 9) for propensity in propensities.values]
[0.66, 0.17, 0.17]
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from policies import warm_start
from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import Rng


@dataclass(frozen=True, slots=True)
class Propensities:
    """The next decision's propensities, one for each of `arms`."""

    arms: Sequence[int]
    values: list[float]
    holdout: float  # the chance that the decision is the holdout's
    warming: bool
    reads_issued: bool  # issuing a decision changes the odds of the next


@dataclass(frozen=True, slots=True)
class Steering:
    policy: Policy
    warm_start: bool = False
    min_share: float = 0.0
    holdout: float = 0.0

    @property
    def leaves_policy_alone(self) -> bool:
        return not (self.min_share or self.holdout)

    def propensities(self, evidence: Evidence, arms: Sequence[int]) -> Propensities:
        evidence = _among(evidence, arms)
        warming = self.warm_start and bool(warm_start.unissued(evidence).any())
        chances = warm_start.probabilities(self.policy, evidence, warming)
        if warming:
            return Propensities(arms, chances.tolist(), 0.0, warming=True, reads_issued=True)
        if not self.leaves_policy_alone:
            chances = self.steered(chances, len(arms))
        return Propensities(
            arms, chances.tolist(), self.holdout, False, self.policy.reads_issued(evidence)
        )

    def steered(self, chances: Floats, arms: int | Ints) -> Floats:
        """`arms` is how many may be served."""
        floored = self.min_share + np.maximum(0.0, 1 - arms * self.min_share) * chances
        return np.asarray(self.holdout / arms + (1 - self.holdout) * floored)

    def draw(self, evidence: Evidence, propensities: Propensities, rng: Rng) -> int:
        """A position among the arms, drawn the policy's own way. Needs `leaves_policy_alone`."""
        if type(self.policy).draw is Policy.draw:  # which would only weigh the arms again
            if propensities.warming:
                return propensities.values.index(1.0)
            return int(self.policy.draw_from(np.array(propensities.values), rng))
        return int(
            warm_start.draw(self.policy, _among(evidence, propensities.arms), rng, self.warm_start)
        )


def _among(evidence: Evidence, arms: Sequence[int]) -> Evidence:
    return evidence if len(arms) == evidence.arms else evidence.take(list(arms))
