"""The file of `export` and `apply`: a list of the bodies that would create its experiments."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from agent.model import settings as model
from agent.model.settings import SETTINGS
from agent.schemas.arm import Arm
from agent.schemas.settings import SettingFields, Settings
from banditd.yaml_file import Document, Mistake, Place, Wanted, dumped
from policies.registry import DEFAULT_POLICY

Fields = dict[str, Any]

FORM = "the file must have one key, `experiments`, with a list; `banditd export` writes an example"
FIRST = ("name", "description", "tags", "policy")

_WANTED = {
    "name": Wanted.TEXT,
    "active": Wanted.TRUTH,
    **{each.name: Wanted.TRUTH for each in SETTINGS if each.type in (bool, bool | None)},
    **{each.name: Wanted.TEXT_OR_NULL for each in SETTINGS if each.type in (str, str | None)},
}


@dataclass(frozen=True)
class Entry:
    """One experiment, as the file has it."""

    fields: Fields
    document: Document
    index: int

    def line(self, *place: str | int) -> int:
        return self.document.line(("experiments", self.index, *place))

    @property
    def arms(self) -> list[Fields]:
        return [arm if isinstance(arm, dict) else {"name": arm} for arm in self.fields["arms"]]


def read(data: bytes) -> list[Entry]:
    """Raises `Mistake`. The settings themselves are for `settings_of` to judge."""
    document = Document(data, _wanted)
    top = document.value if isinstance(document.value, dict) else {}
    others = [key for key in top if key != "experiments"]
    if others or not isinstance(listed := top.get("experiments"), list):
        raise Mistake(document.line(others[:1] or ["experiments"]), FORM)
    entries = [Entry(fields, document, index) for index, fields in enumerate(listed)]
    for entry in entries:
        if not isinstance(entry.fields, dict) or not isinstance(entry.fields.get("name"), str):
            raise Mistake(entry.line(), "an experiment needs a name, as in `- name: headline`")
        for field in ("arms", "guardrails"):
            _insist_on_distinct(
                entry.fields.get(field), document, "experiments", entry.index, field
            )
    _insist_on_distinct(listed, document, "experiments")
    return entries


def written(experiments: Iterable[Fields]) -> bytes:
    """A blank line parts one from the next."""
    head, parts = b"experiments:\n", [dumped({"experiments": [each]}) for each in experiments]
    if not parts:
        return dumped({"experiments": []})
    return head + b"\n".join(part.removeprefix(head) for part in parts)


def settings_of(fields: Fields) -> model.Settings:
    """Each setting is checked, but not how they combine: that depends on the live experiment.

    Raises pydantic's `ValidationError`.
    """
    known = SettingFields.model_fields
    given = {key: value for key, value in fields.items() if value is not None or key not in known}
    has_none = given.get("arms") == []  # which a running experiment may come to
    body = given | {"arms": ["none"]} if has_none else given
    settings = Settings.model_construct(**dict(SettingFields.model_validate(body))).to_model()
    return replace(settings, arms=[]) if has_none else settings


def settings_in(state: Mapping[str, Any]) -> model.Settings:
    arms = [{field: arm.get(field) for field in Arm.model_fields} for arm in state["arms"]]
    fields = {key: state.get(key) for key in SettingFields.model_fields}
    try:
        return _without_implied(settings_of(fields | {"arms": arms}))
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise ValueError(f"{key}: the agent's is new to this banditd; upgrade it") from None


def fields_of(settings: model.Settings) -> Fields:
    """As JSON values and without defaults, so that settings which act alike are written alike."""
    values = vars(_without_implied(settings))
    fields = {
        each.name: values[each.name] for each in SETTINGS if values[each.name] != each.default
    }
    if "guardrails" in fields:
        fields["guardrails"] = [_not_default(each) for each in settings.guardrails]
    if (policy := _policy(settings.policy)) != DEFAULT_POLICY:
        fields["policy"] = policy
    fields["name"] = settings.name
    ordered = {key: fields[key] for key in FIRST if key in fields} | fields
    return {**_tidy(ordered), "arms": [_arm(arm) for arm in settings.arms]}


def arm_fields(arm: model.Arm) -> Fields:
    fields: Fields = _tidy(_not_default(replace(arm, payload=None)))
    if arm.expires_at:
        fields["expires_at"] = arm.expires_at.isoformat().replace("+00:00", "Z")
    return fields if arm.payload is None else fields | {"payload": arm.payload}


def _arm(arm: model.Arm) -> Fields | str:
    return fields if len(fields := arm_fields(arm)) > 1 else arm.name


def _policy(policy: BaseModel) -> Any:
    name, parameters = dict(policy)["name"], policy.model_dump(exclude_defaults=True)
    return {"name": name, **parameters} if parameters else name


def _not_default(part: model.Arm | model.Guardrail) -> Fields:
    defaults = asdict(type(part)(part.name))
    return {
        key: value for key, value in asdict(part).items() if key == "name" or value != defaults[key]
    }


def _without_implied(settings: model.Settings) -> model.Settings:
    """The state has these two as they apply, so one that acts as if unset is taken to be."""
    if settings.warm_start == settings.policy.warm_start:
        settings = replace(settings, warm_start=None)
    if settings.sticky_seconds == settings.window_seconds:
        settings = replace(settings, sticky_seconds=None)
    return settings


def _tidy(value: Any) -> Any:
    """500 for 500.0, and lists for tuples."""
    if isinstance(value, dict):
        return {key: _tidy(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_tidy(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _wanted(place: Place) -> Wanted:
    match place[2:]:
        case ("arms", int(), "payload", *_):
            return Wanted.JSON
        case ("tags" | "arms", int()):
            return Wanted.TEXT
        case (*_, str(key)):
            return _WANTED.get(key, Wanted.NUMBER)
    return Wanted.TEXT


def _insist_on_distinct(items: object, document: Document, *place: str | int) -> None:
    seen: dict[str, int] = {}
    for index, item in enumerate(items if isinstance(items, list) else ()):
        name = item.get("name") if isinstance(item, dict) else item
        if isinstance(name, str) and (first := seen.setdefault(name, index)) != index:
            line, earlier = (document.line((*place, each)) for each in (index, first))
            raise Mistake(line, f"'{name:.64}' is also on line {earlier}; list it once")
