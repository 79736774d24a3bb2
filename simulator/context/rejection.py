"""Rejection replay of a policy that sees each row's context."""

from collections.abc import Callable

import numpy as np

from policies.base import Policy
from policies.context.learner import Learner
from policies.randomness import NumpyRng
from simulator.context.simulate import SLICE, lessons, probabilities
from simulator.evaluation.estimates import plain_mean
from simulator.evaluation.log import Log
from simulator.evaluation.rejection import Replay, uniform_rows

REFITS = 50  # the model is fitted again once it has a fiftieth more to go on


def replay(log: Log, policy: Policy, seed: int, on_rows: Callable[[int], None]) -> Replay:
    """It draws afresh for each kept row, and learns from those where it drew the logged arm."""
    assert log.contexts is not None
    features, arms = log.contexts.features, len(log.arms)
    thinning, choices = np.random.default_rng(seed).spawn(2)
    learner, rng = Learner(), NumpyRng(choices)
    model = learner.fit(features, arms)
    counts = np.zeros(arms, dtype=np.int64)
    done = decisions = fitted = successes = 0
    total = squares = 0.0
    for chunk, kept in uniform_rows(log, thinning):
        rows, waiting = log.contexts.rows(done, len(chunk)), np.flatnonzero(kept)
        while len(waiting):
            part, waiting = np.split(waiting, [min(arms * (1 + decisions // REFITS), SLICE)])
            chances = probabilities(policy, model, log.contexts.contexts(rows[part]))
            met = part[policy.draw_from(chances, rng) == chunk["arm"][part]]
            if not len(met):
                continue
            arm, reward = chunk["arm"][met].astype(np.int64), chunk["reward"][met]
            contexts = log.contexts.contexts(rows[met])
            learner.learn(features, lessons(contexts, arm, reward, decisions))
            counts += np.bincount(arm, minlength=arms)
            decisions, successes = decisions + len(met), successes + int((reward > 0).sum())
            total, squares = total + reward.sum(), squares + reward @ reward
            if decisions > fitted + fitted // REFITS:
                model, fitted = learner.fit(features, arms), decisions
        done += len(chunk)
        on_rows(done)
    return Replay(
        f"{policy.name} with context",
        decisions,
        successes,
        plain_mean(total, squares, decisions).times(log.cap) if decisions else None,
        {name: int(counts[arm]) for name, arm in log.arms.items()},
    )
