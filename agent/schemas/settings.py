"""The requests that create and change an experiment, made from the declared settings."""

import re
from collections import Counter
from collections.abc import Iterable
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
from agent.schemas.arm import Arm, ArmChange, named, printable
from agent.schemas.context import Features
from agent.schemas.fields import ExperimentName, Strict
from policies.arrays import MAX_ARMS
from policies.registry import DEFAULT_POLICY, AnyPolicy, parse_policy


def _unique(arms: list[Arm]) -> list[Arm]:
    for name, times in Counter(arm.name for arm in arms).items():
        if times > 1:
            raise ValueError(f"'{name}' is listed {times} times; give each arm its own name")
    return arms


# Stop at the first bad arm. Field(fail_fast=True) is unhashable, which `Patch` cannot take.
_FAIL_FAST = GetPydanticSchema(lambda source, handler: {**handler(source), "fail_fast": True})
Arms = Annotated[
    list[Annotated[Arm, BeforeValidator(named, json_schema_input_type=str | Arm)]],
    _FAIL_FAST,
    Field(min_length=1, max_length=MAX_ARMS),
    AfterValidator(_unique),
]
ArmChanges = Annotated[
    list[Annotated[ArmChange, BeforeValidator(named, json_schema_input_type=str | ArmChange)]],
    _FAIL_FAST,
    Field(min_length=1, max_length=2 * MAX_ARMS),  # enough to replace them all
    AfterValidator(_unique),
]


class Guardrail(Strict):
    name: Annotated[str, Field(min_length=1, max_length=64), AfterValidator(printable)]
    cap: float = Field(
        default=1.0, ge=1e-6, le=1e12, description="The most that one decision's harm counts for."
    )
    tolerance: float = Field(
        default=0.1, ge=0, le=1000, description="How much more than the control's, as in 0.1."
    )


def _distinct(guardrails: tuple[Guardrail, ...]) -> tuple[Guardrail, ...]:
    for name, times in Counter(each.name for each in guardrails).items():
        if times > 1:
            raise ValueError(f"'{name}' is listed {times} times; give each guardrail its own name")
    return guardrails


def _a_list(example: str, most: int) -> BeforeValidator:
    def checked(value: object) -> object:
        if not isinstance(value, list | tuple):
            raise ValueError(f"must be a list, as in {example}")
        if len(value) > most:
            raise ValueError(f"at most {most} fit, not {len(value)}")
        return tuple(value)

    return BeforeValidator(checked)


Guardrails = Annotated[
    tuple[Guardrail, ...],
    _a_list('[{"name": "refund"}]', model.MOST_GUARDRAILS),
    AfterValidator(_distinct),
]


def _prose(text: str) -> str:
    if found := _CONTROL.search(text):
        raise ValueError(f"must be text; remove U+{ord(found[0]):04X}")
    return text


_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # all but tabs and line ends
Tag = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(printable)]
Tags = Annotated[
    tuple[Tag, ...],
    _a_list('["checkout"]', model.MOST_TAGS),
    AfterValidator(lambda tags: tuple(dict.fromkeys(tags))),
]


def guardrails_of(given: Iterable[Guardrail]) -> tuple[model.Guardrail, ...]:
    return tuple(model.Guardrail(**dict(each)) for each in given)


class _Structured(Strict):
    name: ExperimentName
    arms: Arms
    policy: AnyPolicy = parse_policy(DEFAULT_POLICY)


_STRUCTURES = {
    "description": Annotated[str, AfterValidator(_prose)],
    "tags": Tags,
    "context": Features | None,
    "guardrails": Guardrails,
}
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
        fields["guardrails"] = guardrails_of(fields["guardrails"])
        return model.Settings(**fields)


_OPTIONAL: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, Field(None, description=field.description))
    for name, field in Settings.model_fields.items()
}
_OPTIONAL["arms"] = (ArmChanges | None, None)
Patch = create_model("Patch", __base__=Strict, **_OPTIONAL)
