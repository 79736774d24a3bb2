"""From a policy to a decision: which arms are served, and how likely each one is."""

from collections.abc import Sequence
from dataclasses import dataclass

from policies import warm_start
from policies.base import Policy
from policies.beliefs import Beliefs
from policies.randomness import Rng


@dataclass(frozen=True, slots=True)
class Odds:
    """The next decision's propensities, one for each of `arms`."""

    arms: Sequence[int]
    propensities: list[float]
    restricted: bool  # the policy had no free choice among all the active arms
    reads_issued: bool  # issuing a decision changes the odds of the next


@dataclass(frozen=True, slots=True)
class Steering:
    policy: Policy
    warm_start: bool

    def odds(self, beliefs: Beliefs, arms: Sequence[int]) -> Odds:
        beliefs = _among(beliefs, arms)
        warming = self.warm_start and bool(warm_start.unissued(beliefs).any())
        propensities = warm_start.probabilities(self.policy, beliefs, warming)
        reads_issued = warming or self.policy.reads_issued(beliefs)
        return Odds(arms, propensities.tolist(), warming, reads_issued)

    def draw(self, beliefs: Beliefs, odds: Odds, rng: Rng) -> int:
        """A position in `odds.arms`, drawn the policy's own way."""
        return int(warm_start.draw(self.policy, _among(beliefs, odds.arms), rng, self.warm_start))


def _among(beliefs: Beliefs, arms: Sequence[int]) -> Beliefs:
    return beliefs if len(arms) == beliefs.arms else beliefs.take(list(arms))
