"""Rates that have plainly changed, in the timeline and in words."""

import numpy as np

from agent.model.course import Mark
from agent.model.experiment import Experiment
from agent.reports.control import sizes
from agent.reports.reporting import is_misreported
from agent.reports.rewards import reports_for
from agent.reports.stopped import unanswered
from agent.reports.timeline import Timeline, by_period
from policies.analysis.shift import NEEDED, Periods, Shift, others_moved, shifts, two_rates
from policies.arrays import Floats
from policies.evidence import delay

YOUNG_SECONDS = 2.0  # for which a decision's success may just be on its way
GUESSED = 0.4  # of the decisions that are not yet trials, how many may be on the wrong side
UPLOAD_LAG_MS = 60_000


def is_pooled(experiment: Experiment) -> bool:
    """Whether an arm's own rate moves by design, as its visitors or its position do."""
    return bool(experiment.features or experiment.settings.positions)


def periods_of(timeline: Timeline, start: Mark | None = None) -> Periods:
    """Of each arm, or of all as one."""
    experiment = timeline.view.experiment
    rewards, squares = reports_for(experiment.settings).moments(timeline)
    earned, trials = timeline.periods(rewards)
    if _is_uploaded(timeline):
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
    if is_pooled(experiment):
        # The periods before a removal lack the removed arms' part.
        starts = np.append(0.0, timeline.times[timeline.period_ends[:-1]])
        is_whole = (1000 * starts >= experiment.record.roster.removed_at)[:, None]
        earned, trials = earned * is_whole, trials * is_whole
        earned, trials, rewards, squares = (
            each.sum(axis=1, keepdims=True) for each in (earned, trials, rewards, squares)
        )
    return Periods(earned, trials, sizes(rewards[-1], squares[-1]))


def plain_shifts(timeline: Timeline, periods: Periods) -> list[Shift]:
    """Those that the order of reporting cannot explain."""
    experiment = timeline.view.experiment
    found = shifts(periods) if experiment.arms else []
    if is_pooled(experiment):  # a rise is what learning looks like
        found = [each for each in found if each.after < each.before]
    else:
        found = [each for each in found if each.arm in experiment.active]
    if not found or is_misreported(timeline):
        return []
    if experiment.settings.feedback == "explicit":
        return [each for each in found if not _is_backlog(timeline, periods, each)]
    if _is_uploaded(timeline) and unanswered(timeline.traffic, explicit=False):
        return []  # an overdue upload: its silence may share a period with the last one's successes
    return [each for each in found if not _is_unripe(timeline, periods, each)]


def _is_uploaded(timeline: Timeline) -> bool:
    """Whether successes are reported well after they happen."""
    waiting = timeline.view.reading.waiting
    return bool(waiting and waiting.longest_lag > UPLOAD_LAG_MS)


def _is_unripe(timeline: Timeline, periods: Periods, shift: Shift) -> bool:
    """Under `successes_only`, whether it rests on guessing how far silent decisions have got."""
    row = timeline.period_ends[shift.period - 1]
    if timeline.times[-1] - timeline.times[row] < YOUNG_SECONDS:
        return True
    shown, trials = _shown_and_tried(timeline, shift)
    then, now = GUESSED * np.maximum(shown - trials, 0)[[row, -1]]
    if waiting := timeline.view.reading.waiting:  # a rush just before it dwarfs a small error
        earlier = timeline.times[row] - delay.quantile(waiting.delays, 0.9)
        then = max(then, GUESSED * (shown[row] - np.interp(earlier, timeline.times, shown)))
    won, tried = _sides(periods, shift)
    way = 1 if shift.after > shift.before else -1
    if way < 0:  # silence that has merely ripened since is no fall
        tried += max(tried[1] - (shown[-1] - shown[row]), 0) * np.array([1, -1])
    tried = tried + way * np.array([-then, then + now])
    # A cancel is stored when it arrives, which may be on the other side from its decision.
    late = _cancels_to_come(timeline, shift, row) * np.array([-1, 1])
    # These are worst cases, so `NEEDED` keeps false shifts as rare as where nothing is late.
    # Asking for `shift.needed` would delay the true ones.
    cases = np.maximum([tried, tried + late], 1.0)
    return not all(_is_plain(won, each, shift, NEEDED) for each in cases)


def _cancels_to_come(timeline: Timeline, shift: Shift, row: int) -> float:
    """For the decisions made by that row, if they are cancelled as often as all the others."""
    counts = timeline.counts[:, _arms(timeline, shift)].sum(axis=1)
    made, cancelled = counts[:, 0], counts[:, 4]
    return float(made[row] * cancelled[-1] / max(made[-1], 1) - cancelled[row])


def _is_backlog(timeline: Timeline, periods: Periods, shift: Shift) -> bool:
    """Under `explicit` feedback, whether 0s and 1s have merely come at different times."""
    (shown, answered), row = _shown_and_tried(timeline, shift), shift.period - 1
    won, tried = _sides(periods, shift)
    # The change must show in the rewards for each decision too, answered or not. It must do so as
    # plainly, since late answers alone can pass the first test.
    share = answered[row] / max(shown[row], 1)
    decisions = np.array([tried[0] / max(share, 1e-9), shown[-1] - shown[row]]).clip(1.0)
    if shift.after > shift.before:  # some may belong to the decisions just before it
        carried = min(shown[row] - answered[row], shown[row] - shown[max(row - 2, 0)])
        return not _is_plain(won, decisions + np.array([0, carried]), shift, shift.needed)
    # Nor may just about as many answers be late as successes are missing.
    missing = won[0] / decisions[0] * decisions[1] - won[1]
    late = share * decisions[1] - tried[1]
    is_just_late = bool(missing / 2 < late < 2 * missing)
    return is_just_late or not _is_plain(won, decisions, shift, shift.needed)


def _shown_and_tried(timeline: Timeline, shift: Shift) -> tuple[Floats, Floats]:
    arms = _arms(timeline, shift)
    return timeline.shown[:, arms].sum(axis=1), timeline.trials[:, arms].sum(axis=1)


def _arms(timeline: Timeline, shift: Shift) -> slice | list[int]:
    return slice(None) if is_pooled(timeline.view.experiment) else [shift.arm]


def _sides(periods: Periods, shift: Shift) -> tuple[Floats, Floats]:
    """The arm's rewards, as counts, and its trials: each before the shift and after."""
    won, tried = (
        periods.rewards[:, shift.arm] / periods.sizes[shift.arm],
        periods.trials[:, shift.arm],
    )
    return np.add.reduceat(won, [0, shift.period]), np.add.reduceat(tried, [0, shift.period])


def _is_plain(won: Floats, tried: Floats, shift: Shift, enough: float) -> bool:
    before, after = won / tried
    evidence = two_rates(won[0], tried[0], won[1], tried[1])
    return bool(evidence >= enough and (after > before) == (shift.after > shift.before))


def described(experiment: Experiment, periods: Periods, shift: Shift) -> str:
    reports = reports_for(experiment.settings)
    before, after = (reports.worded(experiment.settings, each) for each in shift[2:4])
    moved = f"has {'fallen' if shift.after < shift.before else 'risen'} from {before} to {after}"
    if is_pooled(experiment):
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
    cure = "half_life_seconds" if is_pooled(experiment) else "on_shift to 'forget'"
    return f" Choices still rest on the older rewards too; to follow changes, set {cure}."
