"""Creating, changing and deleting an experiment. Each gives up when a request's time is over."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from agent.experiments import changes
from agent.experiments.revising import resumed, revised
from agent.model.context.declaration import extended
from agent.model.course import Course
from agent.model.errors import ApiError
from agent.model.events import AGENT
from agent.model.record import Record
from agent.model.settings import SETTINGS, Arm, Settings
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.schemas.fields import Strict
from agent.schemas.settings import guardrails_of
from agent.store.experiment import ExperimentStore, Leaver, News
from agent.store.store import Store
from agent.store.units import UnitStore
from policies.arrays import MAX_ARMS
from policies.registry import DEFAULT_POLICY, parse_policy

Expected = Container[str] | None  # the ETags with which a request may go on, or None for any

FIXED = ("name", *(each.name for each in SETTINGS if each.fixed))
DEFAULTS: dict[str, Any] = {
    "policy": parse_policy(DEFAULT_POLICY),
    **{each.name: each.default for each in SETTINGS},
}


async def create(store: Store, settings: Settings, actor: str = AGENT) -> tuple[View, Statistics]:
    stored, news = store.experiment(settings.name), News([changes.created(settings, actor)])
    async with store.link.in_time():
        if not await stored.save(Record.new(settings), b"", news):
            raise ApiError(
                "experiment_exists",
                f"name: '{settings.name}' exists; change it with PATCH, or pick another name",
            )
        return await inspect(stored)


async def change(
    store: Store, name: str, patch: Strict, actor: str = AGENT, expected: Expected = None
) -> tuple[View, Statistics]:
    stored = store.experiment(name)
    async with store.link.in_time():
        while True:
            view, statistics = await inspect(stored)
            old = view.experiment.record
            _insist(old, expected)
            settings = patched(old.settings, patch, view.snapshot.now)
            record = revised(view, statistics, settings, _course(old, settings, patch))
            _check(record.settings)  # with any arms that have come back
            if await save(stored, view, record, News(changes.changed(old.settings, record, actor))):
                view, statistics = await inspect(stored)
                break
    while (record := view.experiment.record).has_units_to_unlog:
        await UnitStore(stored, view.experiment).unlog()
        async with store.link.in_time():
            await save(stored, view, replace(record, logged_units=False), News())
            view, statistics = await inspect(stored)
    return view, statistics


async def inspect(stored: ExperimentStore) -> tuple[View, Statistics]:
    """Whoever first finds that an arm has expired removes it."""
    while True:
        view, statistics = await stored.inspect()
        old, now = view.experiment.record, view.snapshot.now
        if not view.experiment.is_overdue(now):
            return view, statistics
        arms = {arm.name: arm for arm in old.settings.arms if not arm.has_expired(now)}
        pinned, finished = (
            name if name in arms else None for name in (old.settings.pinned, old.settings.finished)
        )
        settings = replace(old.settings, arms=list(arms.values()), pinned=pinned, finished=finished)
        record = revised(view, statistics, settings, old.course)
        events = changes.changed(old.settings, record, AGENT, verb="removed the expired")
        await save(stored, view, record, News(events))


async def save(stored: ExperimentStore, view: View, record: Record, news: News) -> bool:
    """False if the view's settings are no longer the stored ones."""
    old, names = view.experiment, {arm.name for arm in record.settings.arms}
    seats = old.seating.numbers if old.seating else range(len(old.arms))
    leaving = [
        Leaver(row, seats[row], arm.name)
        for row, arm in enumerate(old.arms)
        if arm.name not in names
    ]
    arms = resumed(old.settings, record.settings)
    return await stored.save(record, view.snapshot.revision, news, arms, leaving)


async def delete(store: Store, name: str, expected: Expected = None) -> None:
    stored = store.experiment(name)
    async with store.link.in_time():
        if expected is None:
            return await stored.delete()
        while True:
            view = await stored.read()
            _insist(view.experiment.record, expected)
            if await stored.delete_at(view):
                return None


def _insist(record: Record, expected: Expected) -> None:
    if expected is not None and record.etag not in expected:
        raise ApiError(
            "changed_meanwhile",
            f"If-Match: the settings of '{record.settings.name}' have changed since you read them; "
            "read them again, and see whether your change still makes sense",
        )


def _course(old: Record, settings: Settings, patch: Strict) -> Course:
    """A reopening brings the dropped arms back, but for those that it pauses by name."""
    if settings.finished or not old.settings.finished:
        return old.course
    paused = {arm.name for arm in getattr(patch, "arms", None) or [] if not arm.active}
    arms, dropped = old.settings.arms, old.course.dropped.items()
    return replace(old.course, dropped={k: by for k, by in dropped if arms[k].name not in paused})


def _check(settings: Settings) -> None:
    try:
        settings.check()
    except ValueError as error:
        raise ApiError("invalid_request", str(error)) from None


def patched(settings: Settings, patch: Strict, now: int) -> Settings:
    """Null restores a default, arms are added, updated or removed by name, and features added."""
    given: dict[str, Any] = {field: getattr(patch, field) for field in patch.model_fields_set}
    arms = {arm.name: arm for arm in settings.arms}
    for arm in given.pop("arms", None) or []:
        arms[arm.name] = replace(arms.get(arm.name) or Arm(arm.name), **arm.given())
        if arm.removed or arms[arm.name].has_expired(now):
            del arms[arm.name]
    values: dict[str, Any] = {
        field: DEFAULTS.get(field) if value is None else value for field, value in given.items()
    }
    if "guardrails" in values:
        values["guardrails"] = guardrails_of(values["guardrails"])
    try:
        if "context" in values:
            values["context"] = extended(settings.context, values["context"])
        changed = replace(settings, arms=list(arms.values()), **values)
        if len(arms) > MAX_ARMS:
            raise ValueError(f"arms: at most {MAX_ARMS} fit, and that would make {len(arms)}")
        for field in ("control", "finished", "pinned"):
            if (name := getattr(settings, field)) == getattr(changed, field) and name not in (
                None,
                *arms,
            ):
                raise ValueError(
                    f"{field}: it names '{name}', so that arm cannot be removed; in the same "
                    "request, name another arm or null"
                )
        changed.check()
        if changed.finished and changed.pinned not in (None, changed.finished, settings.pinned):
            raise ValueError(
                "pinned: a finished experiment serves one arm; reopen it, or finish on this one"
            )
        for field in FIXED:
            if getattr(changed, field) != getattr(settings, field):
                raise ValueError(f"{field}: cannot be changed; create a new experiment")
    except ValueError as error:
        raise ApiError("invalid_request", str(error)) from None
    return changed
