"""The requests that create and change an experiment, made from the declared settings."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    create_model,
    model_validator,
)

from agent.model import settings as model
from agent.schemas.arm import Arm, named
from agent.schemas.context import Features
from agent.schemas.fields import ExperimentName, Strict
from policies.arrays import MAX_ARMS
from policies.registry import DEFAULT_POLICY, AnyPolicy, parse_policy


def _unique(arms: list[Arm]) -> list[Arm]:
    for name, times in Counter(arm.name for arm in arms).items():
        if times > 1:
            raise ValueError(f"'{name}' is listed {times} times; give each arm its own name")
    return arms


Arms = Annotated[
    list[Annotated[Arm, BeforeValidator(named, json_schema_input_type=str | Arm)]],
    # Stop at the first bad arm. Field(fail_fast=True) is unhashable, which `Patch` cannot take.
    GetPydanticSchema(lambda source, handler: {**handler(source), "fail_fast": True}),
    Field(min_length=1, max_length=MAX_ARMS),
    AfterValidator(_unique),
]


class _Structured(Strict):
    name: ExperimentName
    arms: Arms
    policy: AnyPolicy = parse_policy(DEFAULT_POLICY)


_STRUCTURES = {"context": Features | None}
_DECLARED: dict[str, Any] = {
    each.name: (
        _STRUCTURES.get(each.name, each.type),
        Field(each.default, description=each.meaning, **each.limits),
    )
    for each in model.SETTINGS
}
if TYPE_CHECKING:

    class SettingFields(_Structured): ...
else:
    SettingFields = create_model("SettingFields", __base__=_Structured, **_DECLARED)


class Settings(SettingFields):
    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        self.to_model().check()
        return self

    def to_model(self) -> model.Settings:
        arms = [model.Arm(**arm.given()) for arm in self.arms]
        fields: dict[str, Any] = dict(self) | {"arms": arms}
        return model.Settings(**fields)


_OPTIONAL: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, Field(None, description=field.description))
    for name, field in Settings.model_fields.items()
}
Patch = create_model("Patch", __base__=Strict, **_OPTIONAL)
