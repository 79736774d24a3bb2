"""Each arm's gain over the control."""

import math

import numpy as np

from agent.model.course import Gain
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.rewards import reports_for
from agent.reports.timeline import Timeline
from agent.schemas.state import Belief
from policies.analysis import versus
from policies.analysis.lift import Estimate, relative
from policies.arrays import Floats

OFTEN_LIMITED, HORIZON = 0.05, 5000  # a share of so many decisions, as in lib/recent.lua
LENT_REWARDS = 10  # of the usual size, to an arm's own


def gains(view: View, statistics: Statistics, timeline: Timeline) -> list[Gain | None]:
    """None where there is no telling yet. There must be a control."""
    experiment, settings = view.experiment, view.experiment.settings
    assert experiment.control is not None
    found: list[Gain | None] = [None] * len(experiment.arms)
    if not differ_in_audience(view, statistics):
        rewards, squares = reports_for(settings).moments(timeline)
        earned, trials = timeline.periods(rewards)
        tried, size = np.maximum(trials.sum(axis=0), 1.0), sizes(rewards[-1], squares[-1])
        noise = np.maximum(size - rewards[-1] / tried, 0) + 2 * size / tried
        found = list(versus.gains(earned, trials, noise, experiment.control, settings.confidence))
    for arm, frozen in experiment.record.course.frozen.items():
        found[arm] = frozen
    return found


def gains_by_context(beliefs: list[Belief], control: int) -> list[Gain | None]:
    """By the model, as if each arm were shown to all the recent visitors."""
    estimates = [Estimate(each.mean, each.low, each.high) for each in beliefs]
    base = estimates[control]
    return [relative(each, base) if base.low > 0 else None for each in estimates]


def limited_share(view: View, statistics: Statistics) -> float:
    """Of the recent decisions, those that `eligible` kept from some arm."""
    filled = -math.expm1(-max(view.snapshot.issued, 1) / HORIZON)
    return statistics.recent.signs["limited"] / filled


def differ_in_audience(view: View, statistics: Statistics) -> bool:
    """A pin does not count, since it has its periods to itself."""
    return limited_share(view, statistics) >= OFTEN_LIMITED


def sizes(rewards: Floats, squares: Floats) -> Floats:
    """Each arm's squares over its rewards, which is 1 for clicks. An arm with few borrows."""
    usual = squares.sum() / rewards.sum() if squares.sum() > 0 else 1.0
    return (squares + LENT_REWARDS * usual**2) / (rewards + LENT_REWARDS * usual)
