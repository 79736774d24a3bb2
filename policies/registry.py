"""Every policy under policies/rules, and how users name one."""

import json
import pkgutil
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Literal, Union

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from policies import rules
from policies.base import Policy


def _discover() -> dict[str, type[Policy]]:
    found = [
        member
        for _, module, _ in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}.")
        for member in vars(import_module(module)).values()
        if isinstance(member, type) and issubclass(member, Policy) and member.__module__ == module
    ]
    found.sort(key=lambda policy: policy.number)
    return {policy.model_fields["name"].default: policy for policy in found}


POLICIES: dict[str, type[Policy]] = _discover()
DEFAULT_POLICY = "auto"

_NAMES = {name: name for name in POLICIES} | {
    policy.report_name: name for name, policy in POLICIES.items() if policy.report_name
}


def _as_object(value: object) -> object:
    """Turn a bare name or an alias into the object form, under the policy's own name."""
    if isinstance(value, Policy):
        return value
    settings = value if isinstance(value, dict) else {"name": value}
    name = settings.get("name")
    if isinstance(name, str) and name in _NAMES:
        return {**settings, "name": _NAMES[name]}
    cause = (
        f"unknown policy {name[:40]!r}"
        if isinstance(name, str)
        else 'a policy is a name, or an object with a "name"'
    )
    raise PydanticCustomError(
        "unknown_policy",
        "{cause}; the policies are {names}",
        {"names": ", ".join(POLICIES), "cause": cause},
    )


if TYPE_CHECKING:
    AnyPolicy = Policy
else:
    _Object = Union[*POLICIES.values()]
    AnyPolicy = Annotated[
        _Object,
        Field(discriminator="name"),
        BeforeValidator(_as_object, json_schema_input_type=Literal[*_NAMES] | _Object),
    ]

_ADAPTER: TypeAdapter[Policy] = TypeAdapter(AnyPolicy)
_JSON = TypeAdapter(dict[str, object])


def with_horizon(value: object, horizon: int | None) -> object:
    """Give the problem's horizon to a policy that takes one and was named without it."""
    settings = value if isinstance(value, dict) else {"name": value}
    name = settings.get("name")
    policy = POLICIES.get(name) if isinstance(name, str) else None
    if horizon is None or policy is None or "horizon" not in policy.model_fields:
        return value
    return {"horizon": horizon, **settings}


def parse_policy(text: str, horizon: int | None = None) -> Policy:
    """Read `NAME`, `NAME:key=value,key=value` or a JSON object, or raise a one-line ValueError.

    `horizon` is the default for a policy that takes one.

    >>> parse_policy("epsilon_greedy:epsilon=0.2")
    EpsilonGreedy(name='epsilon_greedy', epsilon=0.2)
    """
    try:
        if text.lstrip().startswith("{"):
            settings: object = _JSON.validate_json(text)
        else:
            settings = _shorthand(text)
        return _ADAPTER.validate_python(with_horizon(settings, horizon))
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise ValueError(first["msg"]) from None
        name, key = str(first["loc"][0]), first["loc"][-1]
        if first["type"] == "missing":
            raise ValueError(f"{name} needs its {key}, as in {name}:{key}=60") from None
        if first["type"] == "extra_forbidden":
            known = ", ".join(field for field in POLICIES[name].model_fields if field != "name")
            raise ValueError(
                f"{name} has no parameter {key!r}; it takes {known or 'none'}"
            ) from None
        raise ValueError(f"{name}, parameter {key!r}: {first['msg']}") from None


def _shorthand(text: str) -> dict[str, object]:
    name, colon, pairs = text.partition(":")
    settings: dict[str, object] = {"name": name.strip()}
    for pair in pairs.split(",") if colon else ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ValueError(f"a policy's parameter is written key=value, not {pair!r}")
        if key in settings:
            raise ValueError(f"the policy's {key!r} is given twice")
        settings[key] = _scalar(value)
    return settings


def _scalar(text: str) -> object:
    # JSON keeps whole numbers whole; float also reads ".2". Other text is left for validation.
    for read in (json.loads, float):
        with suppress(ValueError, RecursionError):
            return read(text)
    return text
