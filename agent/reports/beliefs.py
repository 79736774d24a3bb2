"""What the policy believes of each arm, as the state shows it."""

import numpy as np

from agent.model.experiment import Experiment
from agent.model.view import View
from agent.schemas.state import Belief
from policies.arrays import Floats
from policies.evidence.counts import Evidence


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
    rewards = view.experiment.rewards.scale * np.stack([mean, low, high, loss], axis=1)
    return [
        Belief(mean=m, low=lo, high=hi, probability_best=p, expected_loss=e)
        for (m, lo, hi, e), p in zip(rewards.tolist(), best.tolist(), strict=True)
    ]


def shares(view: View, arms: tuple[int, ...]) -> Floats:
    """Each arm's propensity in the next decision among these."""
    share = np.zeros(len(view.experiment.arms))
    if arms and view.reading.ranking:
        share[list(arms)] = view.ranker(arms).first
    elif arms:
        share[list(arms)] = view.propensities(arms).values
    return share


def means(experiment: Experiment, evidence: Evidence) -> Floats:
    """Only the beliefs' means, for evidence of any shape."""
    policy, active = experiment.settings.policy, list(experiment.active)
    mean = policy.belief(evidence).mean.copy()
    if 0 < len(active) < evidence.arms:
        mean[..., active] = policy.belief(evidence.take(active)).mean
    return experiment.rewards.scale * mean
