"""From a policy's probabilities to a decision's propensities.

Among the arms that may be served, the warm start comes first. After it, the policy's
probabilities are raised to `min_share`, and then mixed with the holdout's even split.

>>> from policies.rules.greedy import Greedy
>>> beliefs = Beliefs.from_counts([9, 1, 1], [1, 9, 9])
>>> odds = Steering(Greedy(), min_share=0.1, holdout=0.3).odds(beliefs, (0, 1, 2))
>>> [round(propensity, 9) for propensity in odds.propensities]
[0.66, 0.17, 0.17]
"""

from collections.abc import Sequence
from dataclasses import dataclass

from policies import warm_start
from policies.base import Policy
from policies.evidence.counts import Beliefs
from policies.randomness import Rng


@dataclass(frozen=True, slots=True)
class Odds:
    """The next decision's propensities, one for each of `arms`."""

    arms: Sequence[int]
    propensities: list[float]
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

    def odds(self, beliefs: Beliefs, arms: Sequence[int]) -> Odds:
        beliefs = _among(beliefs, arms)
        warming = self.warm_start and bool(warm_start.unissued(beliefs).any())
        chances = warm_start.probabilities(self.policy, beliefs, warming)
        if warming:
            return Odds(arms, chances.tolist(), 0.0, warming=True, reads_issued=True)
        if not self.leaves_policy_alone:
            floored = self.min_share + max(0.0, 1 - len(arms) * self.min_share) * chances
            chances = self.holdout / len(arms) + (1 - self.holdout) * floored
        return Odds(arms, chances.tolist(), self.holdout, False, self.policy.reads_issued(beliefs))

    def draw(self, beliefs: Beliefs, odds: Odds, rng: Rng) -> int:
        """A position in `odds.arms`, drawn the policy's own way. Needs `leaves_policy_alone`."""
        return int(warm_start.draw(self.policy, _among(beliefs, odds.arms), rng, self.warm_start))


def _among(beliefs: Beliefs, arms: Sequence[int]) -> Beliefs:
    return beliefs if len(arms) == beliefs.arms else beliefs.take(list(arms))
