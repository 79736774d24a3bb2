"""Creating, changing and deleting an experiment. Each gives up when a request's time is over."""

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
from agent.store.experiment import News
from agent.store.store import Store
from policies.arrays import MAX_ARMS
from policies.registry import DEFAULT_POLICY, parse_policy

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
        return await stored.inspect()


async def change(
    store: Store, name: str, patch: Strict, actor: str = AGENT
) -> tuple[View, Statistics]:
    stored = store.experiment(name)
    async with store.link.in_time():
        while True:
            view, statistics = await stored.inspect()
            old = view.experiment.record
            settings = _patched(old.settings, patch)
            record = revised(view, statistics, settings, _course(old, settings, patch))
            _check(record.settings)  # with any arms that have come back
            news = News(changes.changed(old.settings, record.settings, actor))
            arms = resumed(old.settings, record.settings)
            if await stored.save(record, view.snapshot.revision, news, arms):
                return await stored.inspect()


async def delete(store: Store, name: str) -> None:
    async with store.link.in_time():
        await store.experiment(name).delete()


def _course(old: Record, settings: Settings, patch: Strict) -> Course:
    """A reopening brings the dropped arms back, but for those that it pauses by name."""
    if settings.finished or not old.settings.finished:
        return old.course
    paused = {arm.name for arm in getattr(patch, "arms", None) or [] if not arm.active}
    dropped = old.course.dropped.items()
    return replace(
        old.course, dropped={k: by for k, by in dropped if settings.arms[k].name not in paused}
    )


def _check(settings: Settings) -> None:
    try:
        settings.check()
    except ValueError as error:
        raise ApiError("invalid_request", str(error)) from None


def _patched(settings: Settings, patch: Strict) -> Settings:
    """Null restores a default, arms are added or updated by name, and features are added."""
    given: dict[str, Any] = {field: getattr(patch, field) for field in patch.model_fields_set}
    arms = {arm.name: arm for arm in settings.arms}
    for arm in given.pop("arms", None) or []:
        arms[arm.name] = replace(arms.get(arm.name) or Arm(arm.name), **arm.given())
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
