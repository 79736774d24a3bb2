"""From a policy's probabilities to a decision's propensities.

Among the arms that may be served, the warm start comes first. After it, the policy's
probabilities are raised to `min_share`, and then mixed with the holdout, which is
an even split or the control.

>>> from policies.rules.greedy import Greedy
>>> evidence = Evidence.from_counts([9, 1, 1], [1, 9, 9])
>>> propensities = Steering(Greedy(), min_share=0.1, holdout=0.3).propensities(evidence, (0, 1, 2))
>>> [round(propensity, 9) for propensity in propensities.values]
[0.66, 0.17, 0.17]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from policies import warm_start
from policies.analysis.retrial import Retrial
from policies.arrays import Bools, Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import Rng


class Propensities(NamedTuple):
    """The next decision's propensities, one for each of `arms`."""

    arms: Sequence[int]
    values: list[float]
    holdout: float  # the chance that the decision is the holdout's
    warming: bool
    reads_issued: bool  # issuing a decision changes the odds of the next
    control: int | None = None  # its position among `arms`, if it has the holdout

    def held(self, position: int) -> float:
        """How much of an arm's propensity is the holdout's."""
        if self.control is None:
            return self.holdout / len(self.arms)
        return self.holdout * (position == self.control)


@dataclass(frozen=True, slots=True)
class Steering:
    policy: Policy
    warm_start: bool = False
    min_share: float = 0.0
    holdout: float = 0.0
    control: int | None = None
    retrial: Retrial | None = None  # it takes the policy's place while it lasts

    @property
    def leaves_policy_alone(self) -> bool:
        return not (self.min_share or self.holdout or self.retrial)

    def propensities(self, evidence: Evidence, arms: Sequence[int]) -> Propensities:
        evidence = _among(evidence, arms)
        warming = self.warm_start and bool(warm_start.unissued(evidence).any())
        chances = warm_start.probabilities(self.policy, evidence, warming)
        if warming:
            return Propensities(arms, chances.tolist(), 0.0, warming=True, reads_issued=True)
        return self.after_policy(chances, arms, self.policy.reads_issued(evidence))

    def after_policy(
        self, chances: Floats, arms: Sequence[int], reads_issued: bool = False
    ) -> Propensities:
        if self.leaves_policy_alone:
            return Propensities(arms, chances.tolist(), 0.0, False, reads_issued)
        if self.retrial:
            chances = _retried(self.retrial, chances, arms)
        is_control = np.equal(arms, -1 if self.control is None else self.control)
        values = self.steered(chances, len(arms), is_control).tolist()
        control = int(is_control.argmax()) if is_control.any() else None
        return Propensities(arms, values, self.holdout_among(arms), False, reads_issued, control)

    def holdout_among(self, arms: Sequence[int]) -> float:
        return self.holdout if self.control is None or self.control in arms else 0.0

    def steered(self, chances: Floats, arms: int | Ints, is_control: Bools) -> Floats:
        """`arms` is how many may be served, and `is_control` marks the control if it is one."""
        floored = self.min_share + np.maximum(0.0, 1 - arms * self.min_share) * chances
        if self.control is None:
            return np.asarray(self.holdout / arms + (1 - self.holdout) * floored)
        held = self.holdout * is_control
        return np.asarray(held + (1 - held.sum(axis=-1, keepdims=True)) * floored)

    def draw(self, evidence: Evidence, propensities: Propensities, rng: Rng) -> int:
        """A position among the arms, drawn the policy's own way. Needs `leaves_policy_alone`."""
        if type(self.policy).draw is Policy.draw:  # which would only weigh the arms again
            if propensities.warming:
                return propensities.values.index(1.0)
            return int(self.policy.draw_from(np.array(propensities.values), rng))
        return int(
            warm_start.draw(self.policy, _among(evidence, propensities.arms), rng, self.warm_start)
        )


def _retried(retrial: Retrial, chances: Floats, arms: Sequence[int]) -> Floats:
    if retrial.leader not in arms or retrial.rival not in arms:
        return chances
    is_leader, is_rival = np.equal(arms, retrial.leader), np.equal(arms, retrial.rival)
    return np.asarray((1 - retrial.share) * is_leader + retrial.share * is_rival)


def _among(evidence: Evidence, arms: Sequence[int]) -> Evidence:
    return evidence if len(arms) == evidence.arms else evidence.take(list(arms))
