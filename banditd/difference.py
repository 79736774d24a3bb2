"""What it takes to make an experiment match its entry in a file. Nothing here changes one."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from agent.experiments.lifecycle import FIXED, patched
from agent.experiments.revising import with_arms
from agent.http.body import MIB, parse_json
from agent.http.limits import MOST_BODY_BYTES
from agent.model.errors import ApiError, invalid_request
from agent.model.settings import Arm, Settings
from agent.schemas.settings import Patch
from banditd.experiment_file import Entry, Fields, arm_fields, fields_of, settings_in, settings_of
from banditd.yaml_file import Mistake

LEFT_UNLESS_NAMED = ("finished", "pinned")
LONGEST_VALUE = 100
# A create needs an arm. This one has expired, so the agent removes it at once.
NO_ARM = {"name": "none", "expires_at": "2000-01-01T00:00:00Z"}


@dataclass
class Difference:
    name: str
    is_new: bool
    etag: str | None = None
    request: Fields = field(default_factory=dict)  # empty if it matches already
    changes: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # where it will still differ, and why


def difference(
    entry: Entry, state: Mapping[str, Any] | None, removed: Callable[[], Collection[str]], now: int
) -> Difference:
    """`removed` gives the arms that it once had, and `now` is in milliseconds. Raises `Mistake`."""
    try:
        wanted = settings_of(entry.fields)
        found = _change(entry, wanted, state, removed, now) if state else _creation(wanted, now)
        body = json.dumps(found.request).encode()
        parse_json(body)  # for its limits on depth and width
        if len(body) > MOST_BODY_BYTES:
            raise ValueError(f"arms: over {MOST_BODY_BYTES // MIB} MiB; add fewer at a time")
    except ValidationError as error:
        problem = error.errors()[0]
        line, message = entry.line(*problem["loc"]), str(invalid_request([problem]))
        message = message.replace("must be a JSON object", "must be a mapping")
        if problem["type"] in ("int_type", "float_type", "bool_type"):
            message += f", not {_shown(problem['input'])}"
    except (ApiError, ValueError) as error:
        line, message = _line_of(entry, str(error)), str(error)
    else:
        return found
    raise Mistake(line, f"{entry.fields['name']:.64}: {message}")


def _creation(wanted: Settings, now: int) -> Difference:
    wanted.check()
    request = fields_of(wanted)
    found = Difference(wanted.name, True, request=request | {"arms": request["arms"] or [NO_ARM]})
    settings = {key: value for key, value in request.items() if key not in ("name", "arms")}
    found.changes += [f"+ {key}: {_shown(value)}" for key, value in settings.items()]
    for arm in wanted.arms:
        if arm.has_expired(now):
            found.kept.append(f"arm '{arm.name}' has expired, so it is not added")
        else:
            found.changes.append(_added(arm))
    return found


def _change(
    entry: Entry,
    wanted: Settings,
    state: Mapping[str, Any],
    removed: Callable[[], Collection[str]],
    now: int,
) -> Difference:
    live, found = settings_in(state), Difference(wanted.name, False, state.get("etag"))
    for name in FIXED:
        if (value := getattr(live, name)) != getattr(wanted, name):
            raise ValueError(
                f"{name}: it is fixed at {_shown(value)}; write that, or give the experiment a "
                "new name"
            )
    arms = _arms(entry, wanted, live, removed, now, found)
    gone = {arm.name for arm in wanted.arms} - {arm.name for arm in [*arms, *live.arms]}
    wanted = _with_what_stays(entry, wanted, live, gone, found)

    old, new = (fields_of(replace(each, arms=[])) for each in (live, wanted))
    for key, line in _differing(old, new):
        found.request[key] = new.get(key)
        found.changes.append(f"~ {line}")
    if "policy" in found.request:  # it may be set, though the state cannot tell
        found.request["warm_start"] = new.get("warm_start")

    is_reopened = bool(live.finished and not wanted.finished)
    paused = {arm["name"] for arm in entry.arms if arm.get("active") is False}
    if patches := list(_arm_patches(arms, live, paused if is_reopened else (), found)):
        found.request["arms"] = patches
    if found.request:
        patch = Patch.model_validate(found.request)
        changed = patched(live, patch, now)
        dropped = [k for k, arm in enumerate(state["arms"]) if "dropped_by" in arm]
        back = [k for k in dropped if is_reopened and live.arms[k].name not in paused]
        with_arms(changed, back, active=True).check()
        found.changes += [f"~ arm '{live.arms[k].name}': comes back, in a new test" for k in back]
        for k in back:
            if (note := _stays_paused(live.arms[k].name)) in found.kept:
                found.kept.remove(note)
    return found


def _arms(
    entry: Entry,
    wanted: Settings,
    live: Settings,
    removed: Callable[[], Collection[str]],
    now: int,
    found: Difference,
) -> list[Arm]:
    """The file's arms as they are to be, less those that are left alone."""
    present, arms = {arm.name: arm for arm in live.arms}, []
    for arm, given in zip(wanted.arms, entry.arms, strict=True):
        old, about = present.pop(arm.name, None), f"arm '{arm.name}'"
        if arm.has_expired(now) and old:
            found.kept.append(f"{about} stays as it is, though its expires_at in the file is past")
        elif arm.has_expired(now):
            found.kept.append(f"{about} has expired, so it is not added")
        elif not old and not given.get("active") and arm.name in removed():
            found.kept.append(f"{about} was removed; `active: true` adds it again")
        elif old and not old.active and "active" not in given:
            found.kept.append(_stays_paused(arm.name))
            arms.append(replace(arm, active=False))
        else:
            arms.append(arm)
    found.kept += [f"arm '{name}' is not in the file, and stays" for name in present]
    return arms


def _stays_paused(name: str) -> str:
    return f"arm '{name}' stays paused or dropped; `active: true` resumes it"


def _with_what_stays(
    entry: Entry, wanted: Settings, live: Settings, gone: Collection[str], found: Difference
) -> Settings:
    for key in LEFT_UNLESS_NAMED:
        if key not in entry.fields or getattr(wanted, key) in gone:
            wanted = replace(wanted, **{key: (arm := getattr(live, key))})
            if arm:
                found.kept.append(f"{key} stays '{arm}'; `{key}: null` clears it")
    if live.context:
        features = wanted.context or {}
        left_out = [name for name in live.context if name not in features]
        found.kept += [f"feature '{name}' is not in the file, and stays" for name in left_out]
        wanted = replace(wanted, context=live.context | features)
    return wanted


def _arm_patches(
    arms: list[Arm], live: Settings, held: Collection[str], found: Difference
) -> Iterator[Fields]:
    """A reopening brings a dropped arm back unless it is paused by name, as those `held` are."""
    present = {arm.name: arm for arm in live.arms}
    for arm in arms:
        new = arm_fields(arm)
        if arm.name not in present:
            found.changes.append(_added(arm))
            yield new
            continue
        patch: Fields = {"active": False} if arm.name in held else {}
        for key, line in _differing(arm_fields(present[arm.name]), new):
            patch[key] = new.get(key)
            found.changes.append(f"~ arm '{arm.name}': {line}")
        if patch:
            yield {"name": arm.name, **patch}


def _differing(old: Fields, new: Fields) -> Iterator[tuple[str, str]]:
    for key in new | old:
        # As text, since to Python a payload of 1 equals one of true.
        if json.dumps(old.get(key)) != json.dumps(new.get(key)):
            was, now = _contrasted(*(_worded(key, each) for each in (old, new)))
            yield key, f"{key}: {was} -> {now}"


def _worded(key: str, fields: Fields) -> str:
    if key in fields:
        return json.dumps(fields[key], ensure_ascii=False)
    default = True if key == "active" else getattr(Settings, key, None)
    return "default" if default is None else json.dumps(default)


def _contrasted(was: str, now: str) -> tuple[str, str]:
    """Long texts are shown from a little before where they part."""
    if max(len(was), len(now)) > LONGEST_VALUE:
        alike = next((k for k, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), 0)
        if (start := alike - LONGEST_VALUE // 4) > 0:
            was, now = f"...{was[start:]}", f"...{now[start:]}"
    return _cut(was), _cut(now)


def _added(arm: Arm) -> str:
    fields = {key: value for key, value in arm_fields(arm).items() if key != "name"}
    return f"+ arm '{arm.name}'" + (f": {_shown(fields)}" if fields else "")


def _shown(value: object) -> str:
    return _cut(json.dumps(value, ensure_ascii=False))


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}..."


def _line_of(entry: Entry, message: str) -> int:
    """The agent's message starts with a setting, or with a field that some arm has."""
    key = message.partition(":")[0]
    if key not in ("prior", "imported", "expires_at"):
        return entry.line(key)
    having = [k for k, arm in enumerate(entry.arms) if arm.get(key)]
    named = [k for k in having if f"'{entry.arms[k]['name']}'" in message]
    return entry.line("arms", *(named or having)[:1], key)
