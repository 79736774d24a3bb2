"""Rates that have plainly changed, in the timeline and in words."""

import numpy as np

from agent.model.course import Mark
from agent.model.experiment import Experiment
from agent.reports.control import sizes
from agent.reports.rewards import reports_for
from agent.reports.timeline import Timeline, by_period
from policies.analysis.shift import Periods, Shift, others_moved, shifts

ALSO_OF_THOSE_SHOWN = 1.1  # the least change in the rewards for each decision, answered or not
YOUNG_SECONDS = 2.0  # for which a decision's success may just be on its way
UPLOAD_LAG_MS = 60_000


def periods_of(timeline: Timeline, start: Mark | None = None) -> Periods:
    """Of each arm, or with context of all as one: the model moves visitors between the arms."""
    experiment = timeline.view.experiment
    rewards, squares = reports_for(experiment.settings).moments(timeline)
    earned, trials = timeline.periods(rewards)
    if (waiting := timeline.view.reading.waiting) and waiting.longest_lag > UPLOAD_LAG_MS:
        # The silence since the last upload says nothing, even once the next is overdue.
        trials = trials * (earned.sum(axis=1)[::-1].cumsum()[::-1] > 0)[:, None]
    if start:
        is_later = 1000 * timeline.times[timeline.period_ends] > start.time
        earned, trials = (
            by_period(np.maximum(each.cumsum(axis=0) - then, 0) * is_later[:, None])
            for each, then in zip(
                (earned, trials), start.lifetime_of(len(rewards[-1])), strict=True
            )
        )
    if experiment.features:
        earned, trials, rewards, squares = (
            each.sum(axis=1, keepdims=True) for each in (earned, trials, rewards, squares)
        )
    return Periods(earned, trials, sizes(rewards[-1], squares[-1]))


def plain_shifts(timeline: Timeline, periods: Periods) -> list[Shift]:
    """Those that the order of reporting cannot explain."""
    experiment = timeline.view.experiment
    found = shifts(periods)
    if experiment.features:  # a rise is what learning looks like
        found = [each for each in found if each.after < each.before]
    else:
        found = [each for each in found if each.arm in experiment.active]
    if experiment.settings.feedback == "explicit":
        return [each for each in found if not _is_backlog(timeline, periods, each)]
    ages = timeline.times[-1] - timeline.times[timeline.period_ends]
    return [each for each in found if ages[each.period - 1] >= YOUNG_SECONDS]


def _is_backlog(timeline: Timeline, periods: Periods, shift: Shift) -> bool:
    """Whether 0s and 1s have merely come at different times."""
    arms = slice(None) if timeline.view.experiment.features else [shift.arm]
    shown, answered = (each[:, arms].sum(axis=1) for each in (timeline.shown, timeline.trials))
    earned = periods.rewards[shift.period :, shift.arm].sum()
    shown_since, answered_since = (each[-1] - each[shift.period - 1] for each in (shown, answered))
    share = answered[shift.period - 1] / max(shown[shift.period - 1], 1)
    usual = shift.before * share * shown_since
    if shift.after > shift.before:
        return bool(earned < ALSO_OF_THOSE_SHOWN * usual)
    # Or just about as many answers are late as rewards are missing.
    late, missing = (
        share * shown_since - answered_since,
        (usual - earned) / periods.sizes[shift.arm],
    )
    return bool(ALSO_OF_THOSE_SHOWN * earned > usual or missing / 2 < late < 2 * missing)


def described(experiment: Experiment, periods: Periods, shift: Shift) -> str:
    reports = reports_for(experiment.settings)
    before, after = (reports.worded(experiment.settings, each) for each in shift[2:4])
    moved = f"has {'fallen' if shift.after < shift.before else 'risen'} from {before} to {after}"
    if experiment.features:
        return f"The {reports.measure} of all the arms together {moved}."
    others = {
        True: "The other arms moved too, so the cause is likely the traffic and not this arm.",
        False: "The other arms did not move with it, so check this arm.",
        None: "The other arms are served too little to tell whether they moved too.",
    }[others_moved(periods, shift)]
    return f"The {reports.measure} of '{experiment.arms[shift.arm].name}' {moved}. {others}"


def advice(experiment: Experiment) -> str:
    settings = experiment.settings
    if settings.on_shift == "forget" or settings.goal == "decide" or settings.half_life_seconds:
        return ""
    cure = "half_life_seconds" if experiment.features else "on_shift to 'forget'"
    return f" Choices still rest on the older rewards too; to follow changes, set {cure}."
