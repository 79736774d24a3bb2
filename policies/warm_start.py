"""Issue every arm once, in order, before the policy decides.

It counts decisions, not rewards, so late rewards cannot hold it on the first arm.
"""

import numpy as np

from policies.base import Policy, certainly
from policies.evidence.counts import Beliefs, Bools, Floats, Ints
from policies.randomness import Rng


def unissued(beliefs: Beliefs) -> Bools:
    """The arms that the warm start still owes a decision, shaped [..., K]."""
    return np.asarray(beliefs.issued == 0)


def probabilities(policy: Policy, beliefs: Beliefs, warm_start: bool) -> Floats:
    """The policy's probabilities, or certainty for the first unissued arm."""
    if not warm_start or not (owed := unissued(beliefs)).any():
        return policy.probabilities(beliefs)
    chances = certainly(np.asarray(owed.argmax(axis=-1)), beliefs.arms)
    if (warm := np.asarray(~owed.any(axis=-1))).any():
        chances[warm] = policy.probabilities(beliefs.rows(warm))
    return chances


def draw(policy: Policy, beliefs: Beliefs, rng: Rng, warm_start: bool) -> Ints:
    """The policy's draw, or the first unissued arm, which takes nothing from `rng`."""
    if not warm_start or not (owed := unissued(beliefs)).any():
        return policy.draw(beliefs, rng)
    arm: Ints = np.asarray(owed.argmax(axis=-1))
    if (warm := np.asarray(~owed.any(axis=-1))).any():
        arm[warm] = policy.draw(beliefs.rows(warm), rng)
    return arm
