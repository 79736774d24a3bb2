"""What a change of settings does to the rest of the record, whoever makes it."""

from collections.abc import Collection
from dataclasses import replace

from agent.model import stages
from agent.model.course import Course, Final
from agent.model.record import Record
from agent.model.roster import Roster
from agent.model.settings import Settings
from agent.model.stages import Stage
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.verdict import verdict
from agent.store.formats import stage_name


def revised(view: View, statistics: Statistics, settings: Settings, course: Course) -> Record:
    """`course` has what the watcher has concluded, if it makes the change.

    An arm that `settings` leaves out is removed. To the verdict and a race, that is a pause first.
    """
    old, snapshot = view.experiment.record, view.snapshot
    before, staying = old.settings.arms, {arm.name: arm for arm in settings.arms}
    leaving = {row for row, arm in enumerate(before) if arm.name not in staying}
    arms = [staying.pop(arm.name, replace(arm, active=False)) for arm in before]
    settings = replace(settings, arms=[*arms, *staying.values()])
    roster = old.roster.changed(len(before), leaving, len(staying), snapshot.now, snapshot.issued)
    record = _with_all_arms(view, statistics, settings, course, roster, leaving)
    if (ranking := view.reading.ranking) and (leaving or old.links):
        links = tuple(map(tuple, ranking.links_with(sorted(leaving)).tolist()))
        level = view.level if settings.half_life_seconds else 0.0
        record = replace(record, links=links, links_level=level)
    return _without(record, leaving) if leaving else record


def _without(record: Record, leaving: Collection[int]) -> Record:
    staying = [row for row in range(len(record.settings.arms)) if row not in leaving]
    rows, arms = {old: new for new, old in enumerate(staying)}, record.settings.arms
    compared = tuple(rows[arm] for arm in record.compared if arm in rows)
    rivals = record.roster.rivals + len(record.compared) - len(compared)
    names, levels = {arms[row].name for row in staying}, record.imported_levels
    return replace(
        record,
        settings=replace(record.settings, arms=[arms[row] for row in staying]),
        imported_levels={name: level for name, level in levels.items() if name in names},
        stages=stages.among(record.stages, rows),
        compared=compared,
        course=record.course.among(rows),
        roster=replace(record.roster, rivals=rivals),
    )


def _with_all_arms(
    view: View,
    statistics: Statistics,
    settings: Settings,
    course: Course,
    roster: Roster,
    leaving: Collection[int],
) -> Record:
    experiment, old = view.experiment, view.experiment.record
    is_reopened = bool(old.settings.finished and not settings.finished)
    is_resumed = any(settings.arms[arm].active for arm in course.dropped)
    if not settings.finished:
        returning = set(_returning(settings, course, is_reopened)).difference(leaving)
        settings = with_arms(settings, returning, active=True)
    active = {arm for arm, each in enumerate(settings.arms) if each.active}
    has_newcomer = not active <= {*old.compared, *experiment.active}
    is_racing = settings.goal == "decide" and not settings.finished
    if is_reopened or (is_racing and (is_resumed or has_newcomer)):
        course = replace(course, test=course.test + 1)
    if settings.finished and not old.settings.finished:
        course = replace(course, final=Final(**dict(verdict(view, statistics))))

    fading = view.reading.fading
    record = old.revised(settings, fading.level if fading else None)
    record = replace(record, course=_tidied(course, old.settings, settings), roster=roster)
    if course.test != old.course.test:
        return replace(record, stages=(), compared=(), roster=replace(roster, rivals=0))
    if stage_name(record) != statistics.stage_name:  # save.lua will end the stage
        return record.after(Stage.of(experiment.active, statistics.kept.stage))
    return record


def with_arms(settings: Settings, arms: Collection[int], *, active: bool) -> Settings:
    changed = [replace(a, active=active) if k in arms else a for k, a in enumerate(settings.arms)]
    return replace(settings, arms=changed)


def resumed(old: Settings, new: Settings) -> list[int]:
    """The arms that have become active, new ones too."""
    was_active = {arm.name for arm in old.arms if arm.active}
    return [k for k, arm in enumerate(new.arms) if arm.active and arm.name not in was_active]


def _returning(settings: Settings, course: Course, is_reopened: bool) -> list[int]:
    """The dropped arms that race again: to lose to an arm that is now paused is no loss."""

    def is_beaten(arm: int) -> bool:
        for _ in course.dropped:
            arm = course.dropped.get(arm, arm)
            if settings.arms[arm].active:
                return True
        return False

    if settings.goal != "decide" and not is_reopened:
        return []
    return [arm for arm in course.dropped if is_reopened or not is_beaten(arm)]


def _tidied(course: Course, old: Settings, new: Settings) -> Course:
    """Without what no longer holds."""
    paused = {k for k, arm in enumerate(new.arms) if not arm.active}
    dropped = {arm: by for arm, by in course.dropped.items() if arm in paused}
    is_control_out = new.control in [new.arms[arm].name for arm in dropped]
    frozen = {arm: gain for arm, gain in course.frozen.items() if arm in dropped or is_control_out}
    course = replace(
        course,
        dropped=dropped,
        breached={arm: name for arm, name in course.breached.items() if arm in paused},
        frozen=frozen if new.control == old.control else {},
        final=course.final if new.finished else None,
    )
    # What was forgotten is a part of the faded sums, which go with their half-life.
    if new.on_shift != "forget" or (old.half_life_seconds and not new.half_life_seconds):
        return replace(course, retrial=None, explained=None, forgotten=None)
    if course.retrial and (
        new.only_arm or paused & {course.retrial[0].leader, course.retrial[0].rival}
    ):
        return replace(course, retrial=None)
    return course
