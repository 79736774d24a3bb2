"""Under `on_shift: "forget"`: trying a rival after a shift, and forgetting if it now leads."""

from dataclasses import replace

import numpy as np

from agent.model.course import Mark
from agent.model.events import Event
from agent.reports import shifts
from agent.reports.beliefs import means
from agent.watching.announcing import shift_event, shift_key
from agent.watching.look import Look
from policies.analysis import retrial
from policies.analysis.shift import Periods


def follow_shifts(look: Look) -> None:
    if look.settings.on_shift != "forget" or look.settings.only_arm:
        return
    if look.course.retrial:
        _judge(look, *look.course.retrial)
    elif len(look.experiment.active) > 1:
        _begin(look)


def _begin(look: Look) -> None:
    experiment, course = look.experiment, look.course
    periods = shifts.periods_of(look.timeline, course.forgotten)
    found = shifts.plain_shifts(look.timeline, periods)
    if not found:
        return
    is_active = np.isin(np.arange(len(experiment.arms)), experiment.active)
    leader = int(np.where(is_active, means(experiment, look.view.evidence), -1).argmax())
    for shift in found:
        if trying := retrial.proposed(periods, shift, leader, is_active, course.explained):
            look.course = replace(course, retrial=(trying, _mark(look)))
            text = shifts.described(experiment, periods, shift)
            text += f" Trying '{look.name(trying.rival)}' beside '{look.name(leader)}'."
            look.events.append(shift_event(look, periods, shift, text, "trying"))
            look.memory.warnings = look.memory.warnings | {shift_key(look, shift): None}
            return


def _judge(look: Look, trying: retrial.Retrial, start: Mark) -> None:
    periods = shifts.periods_of(look.timeline, start)
    rewards, trials = periods.rewards.sum(axis=0), periods.trials.sum(axis=0)
    has_changed = retrial.judged(trying, rewards, trials, periods.sizes)
    if isinstance(has_changed, retrial.Retrial):
        if has_changed != trying:
            look.course = replace(look.course, retrial=(has_changed, start))
        return
    course = replace(look.course, retrial=None)
    leader, rival, shifted = map(look.name, (trying.leader, trying.rival, trying.shifted))
    if has_changed:
        arms = retrial.outdated(trying, rewards, trials)
        forgotten = start.only_for(arms, course.forgotten)
        look.course = replace(course, test=course.test + 1, explained=None, forgotten=forgotten)
        whose = "all arms" if arms.all() else f"'{shifted}'"
        text = (
            f"'{rival}' now does better than '{leader}'. The earlier rewards of {whose} are "
            "forgotten, and the verdict starts afresh."
        )
    else:
        look.course = replace(course, explained=retrial.explaining(trying, course.explained))
        text = f"'{rival}' has not overtaken '{leader}', so nothing is forgotten."
    detail = {"arm": shifted, "action": "forgot" if has_changed else "kept"}
    look.events.append(Event("rate_shifted", text, detail))


def _mark(look: Look) -> Mark:
    whole: Periods = shifts.periods_of(look.timeline)
    rewards, trials = (tuple(each.sum(axis=0).tolist()) for each in whole[:2])
    evidence = tuple(map(tuple, look.view.reading.evidence.sums.tolist()))
    return Mark(look.view.snapshot.now, look.view.level, evidence, (rewards, trials))
