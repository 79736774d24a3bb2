"""Creating, changing and deleting an experiment. Each gives up when a request's time is over."""

from dataclasses import replace
from typing import Any

from agent.model.context.declaration import extended
from agent.model.errors import ApiError
from agent.model.record import Record
from agent.model.settings import SETTINGS, Arm, Settings
from agent.model.stages import Stage
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.schemas.fields import Strict
from agent.store.formats import stage_name
from agent.store.store import Store
from policies.arrays import MAX_ARMS
from policies.registry import DEFAULT_POLICY, parse_policy

FIXED = ("name", *(each.name for each in SETTINGS if each.fixed))
DEFAULTS: dict[str, Any] = {
    "policy": parse_policy(DEFAULT_POLICY),
    **{each.name: each.default for each in SETTINGS},
}


async def create(store: Store, settings: Settings) -> tuple[View, Statistics]:
    stored = store.experiment(settings.name)
    async with store.link.in_time():
        if not await stored.save(Record.new(settings), expected=b""):
            raise ApiError(
                "experiment_exists",
                f"name: '{settings.name}' exists; change it with PATCH, or pick another name",
            )
        return await stored.inspect()


async def change(store: Store, name: str, patch: Strict) -> tuple[View, Statistics]:
    stored = store.experiment(name)
    async with store.link.in_time():
        while True:
            view, statistics = await stored.inspect()
            old, fading = view.experiment.record, view.reading.fading
            record = old.revised(_patched(old.settings, patch), fading.level if fading else None)
            if stage_name(record.settings) != statistics.stage_name:  # save.lua will end the stage
                record = record.after(Stage.of(view.experiment.active, statistics.kept.stage))
            if await stored.save(record, expected=view.snapshot.revision):
                return await stored.inspect()


async def delete(store: Store, name: str) -> None:
    async with store.link.in_time():
        await store.experiment(name).delete()


def _patched(settings: Settings, patch: Strict) -> Settings:
    """Null restores a default, arms are added or updated by name, and features are added."""
    given: dict[str, Any] = {field: getattr(patch, field) for field in patch.model_fields_set}
    arms = {arm.name: arm for arm in settings.arms}
    for arm in given.pop("arms", None) or []:
        arms[arm.name] = replace(arms.get(arm.name) or Arm(arm.name), **arm.given())
    values: dict[str, Any] = {
        field: DEFAULTS.get(field) if value is None else value for field, value in given.items()
    }
    try:
        if "context" in values:
            values["context"] = extended(settings.context, values["context"])
        changed = replace(settings, arms=list(arms.values()), **values)
        if len(arms) > MAX_ARMS:
            raise ValueError(f"arms: at most {MAX_ARMS} fit, and that would make {len(arms)}")
        changed.check()
        for field in FIXED:
            if getattr(changed, field) != getattr(settings, field):
                raise ValueError(f"{field}: cannot be changed; create a new experiment")
    except ValueError as error:
        raise ApiError("invalid_request", str(error)) from None
    return changed
