"""Issue every arm once, in order, before the policy decides.

It counts decisions, not rewards, so late rewards cannot hold it on the first arm.
"""

import numpy as np

from policies.arrays import Bools, Floats, Ints
from policies.base import Policy, certainly
from policies.evidence.counts import Evidence
from policies.randomness import Rng


def unissued(evidence: Evidence) -> Bools:
    """The arms that the warm start still owes a decision, shaped [..., K]."""
    return np.asarray(evidence.issued == 0)


def probabilities(policy: Policy, evidence: Evidence, warm_start: bool) -> Floats:
    """The policy's probabilities, or certainty for the first unissued arm."""
    if not warm_start or not (owed := unissued(evidence)).any():
        return policy.probabilities(evidence)
    chances = certainly(np.asarray(owed.argmax(axis=-1)), evidence.arms)
    if (warm := np.asarray(~owed.any(axis=-1))).any():
        chances[warm] = policy.probabilities(evidence.rows(warm))
    return chances


def draw(policy: Policy, evidence: Evidence, rng: Rng, warm_start: bool) -> Ints:
    """The policy's draw, or the first unissued arm, which takes nothing from `rng`."""
    if not warm_start or not (owed := unissued(evidence)).any():
        return policy.draw(evidence, rng)
    arm: Ints = np.asarray(owed.argmax(axis=-1))
    if (warm := np.asarray(~owed.any(axis=-1))).any():
        arm[warm] = policy.draw(evidence.rows(warm), rng)
    return arm
