"""What the policy believes of each arm, as the state shows it."""

import numpy as np

from agent.model.view import View
from agent.schemas.state import Belief


def beliefs(view: View) -> list[Belief]:
    """Active arms are compared. A paused arm is judged as it would be with every arm resumed."""
    policy, evidence = view.experiment.settings.policy, view.evidence
    active = list(view.experiment.active)
    belief = policy.belief(evidence)
    mean, (low, high) = belief.mean.copy(), belief.interval()
    best, loss = np.zeros((2, evidence.arms))
    if active:
        if len(active) < evidence.arms:
            belief = policy.belief(evidence.take(active))
            mean[active], (low[active], high[active]) = belief.mean, belief.interval()
        best[active], losses = belief.comparison()
        highest = belief.mean[0] + losses[0]
        loss = np.maximum(highest - mean, 0)
        loss[active] = losses
    return [
        Belief(mean=m, low=lo, high=hi, probability_best=p, expected_loss=e)
        for m, lo, hi, p, e in np.stack([mean, low, high, best, loss], axis=1).tolist()
    ]
