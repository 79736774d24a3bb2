"""A fitted model, and the propensities that it gives under an experiment's settings."""

from dataclasses import dataclass

import numpy as np

from agent.model.experiment import Experiment
from agent.model.view import View
from policies.arrays import Bools, Floats
from policies.context.model import Model
from policies.context.prediction import Prediction
from policies.context.rules import RULES
from policies.evidence.delay import ripe_ages

QUEUES = 8  # as in lib/context/silence.lua


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """It holds every lesson that was written before `began`."""

    model: Model
    shape: tuple[str, int, int, int]
    level: float
    taught: int
    settled: int  # as a snapshot of that time had it
    began: float  # on the monotonic clock
    took: float  # seconds


def shape_of(experiment: Experiment) -> tuple[str, int, int, int]:
    """What a model must have been fitted for. Other settings can change under it."""
    record, features = experiment.record, experiment.settings.context or {}
    return record.incarnation, len(experiment.arms), record.roster.removed, len(features)


def level_of(view: View) -> float:
    """The half-lives gone by. Unlike the counts' level, it stands still while none is set."""
    fading = view.reading.fading
    return view.experiment.record.faded_before + (fading.level if fading else 0.0)


def propensities(experiment: Experiment, prediction: Prediction, servable: Bools) -> Floats:
    """Shaped [N, K], like `servable`."""
    chances = RULES[experiment.settings.policy.name](prediction, servable)
    if experiment.steering.leaves_policy_alone:
        return chances
    is_control = servable & (np.arange(servable.shape[1]) == experiment.control)
    arms = servable.sum(axis=1, keepdims=True)
    return servable * experiment.steering.steered(chances, arms, is_control)


def made_by(view: View) -> bytes:
    """For each queue of silence, the time up to which its decisions have come to be trials."""
    waiting, now = view.reading.waiting, view.snapshot.now
    if waiting is None:
        return b""
    window = view.experiment.settings.window_seconds
    shown = (view.counts[:, 0] - view.counts[:, 4]).astype(np.float64)
    levels = (np.arange(QUEUES) + 0.5) / QUEUES
    reported = waiting.ages(shown, now, window).reported
    ages = ripe_ages(reported, waiting.ever(shown), waiting.delays, window, levels)
    times = now - 1000 * (ages + waiting.lag(now))
    return b"".join(max(0, int(time)).to_bytes(6) for time in times.tolist())
