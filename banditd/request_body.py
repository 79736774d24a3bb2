"""The request body that the flags of `create` and `update` make."""

import inspect
import json
import sys
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from agent.model.settings import SETTINGS
from banditd.named_flags import check_cleared, name_and_value
from banditd.terminal import BAD_INPUT, fail

CHANGEABLE = tuple(each for each in SETTINGS if not each.fixed)
# A feature cannot be removed.
CLEARABLE = ("policy", *(each.name for each in CHANGEABLE if each.name != "context"))
CLEARABLE_IN_ARM = ("prior", "payload", "imported", "expires_at")


def from_flags(body: str | None, policy: str | None, settings: dict[str, Any]) -> dict[str, Any]:
    """The fields of `--body`, overridden by the flags that were given."""
    fields = {} if body is None else _read_body(body)
    if policy is not None:
        from policies.registry import parse_policy

        try:
            fields["policy"] = parse_policy(policy).model_dump()
        except ValueError as error:
            fail(f"--policy: {error}", BAD_INPUT)
    return fields | {name: value for name, value in settings.items() if value is not None}


class ArmChanges:
    """Puts the arms' flags into a body. Only `--arm` adds one, so that a misspelling is refused."""

    def __init__(
        self,
        fields: dict[str, Any],
        names: Sequence[str] | None,
        existing: Callable[[], Collection[str]] = tuple,
    ) -> None:
        given = fields.get("arms", [])
        if not isinstance(given, list):
            fail("--body: arms must be a list", BAD_INPUT)
        self._fields, self._existing = fields, existing
        self._set: dict[tuple[str, str], object] = {}
        self._arms = [a if isinstance(a, dict) else {"name": a} for a in [*given, *(names or [])]]
        if self._arms:
            fields["arms"] = self._arms

    def describe(
        self,
        priors: Sequence[str] | None,
        payloads: Sequence[str] | None,
        imported: Sequence[str] | None,
        expiries: Sequence[str] | None,
    ) -> None:
        for field, texts, parse in [
            ("prior", priors, _prior),
            ("payload", payloads, _json),
            ("imported", imported, _counts),
            ("expires_at", expiries, _time),
        ]:
            flag = f"--{field.replace('_', '-')}"
            for text in texts or []:
                complaint = f"{flag} {text}: start with an arm's name and '='; --arm adds an arm"
                name, value = name_and_value(text, self._names(), complaint)
                self.set(flag, name, field, parse(value, f"{flag} for {name}"))

    def set(self, flag: str, name: str, field: str, value: object) -> None:
        if name not in self._names():
            fail(f"{flag}: there is no arm '{name}'; --arm adds an arm", BAD_INPUT)
        if self._set.setdefault((name, field), value) != value:
            fail(f"{flag}: another flag also sets {field} for {name}; give only one", BAD_INPUT)
        arm = next((arm for arm in self._arms if arm.get("name") == name), None)
        if arm is None:
            self._arms.append(arm := {"name": name})
            self._fields["arms"] = self._arms
        arm[field] = value

    def remove(self, name: str) -> None:
        """Call it last, to catch a flag that expects the arm to stay."""
        if any(arm.get("name") == name for arm in self._arms):
            fail(f"--remove: another flag adds or changes '{name}'; give only one", BAD_INPUT)
        if name not in self._existing():
            fail(f"--remove: there is no arm '{name}'", BAD_INPUT)
        self.set("--remove", name, "removed", True)

    def _names(self) -> list[str]:
        return [*(str(arm.get("name")) for arm in self._arms), *self._existing()]


def removals(clears: Sequence[str], kind: str) -> tuple[list[str], list[str]]:
    """From the values of `--clear`: the guardrails or tags to remove, and what else to clear."""
    names, others = [], []
    for text in clears:
        name, _, field = text.rpartition("=")
        if name and field == kind:
            names.append(name)
        else:
            others.append(f"{kind}s" if text == kind else text)
    return names, others


def clear(fields: dict[str, Any], arms: ArmChanges, text: str) -> None:
    """Apply one `--clear`: a setting by its flag's or its field's name, or `ARM=FIELD`."""
    arm, _, field = text.rpartition("=")
    field = field.replace("-", "_")
    if field not in (CLEARABLE_IN_ARM if arm else CLEARABLE):
        choices = [*CLEARABLE, *(f"ARM={each}" for each in CLEARABLE_IN_ARM), "NAME=guardrail"]
        choices.append("NAME=tag")
        fail(f"--clear {text}: give one of {', '.join(choices).replace('_', '-')}", BAD_INPUT)
    if arm:
        arms.set("--clear", arm, field, None)
    elif fields.setdefault(field, None) is not None:
        fail(f"--clear {text}: it is also given a value; do one or the other", BAD_INPUT)


def change_tags(fields: dict[str, Any], added: Sequence[str], removed: Sequence[str] = ()) -> None:
    """Edit a request's tags, and keep those that no flag names."""
    given = fields.get("tags") or []
    if not isinstance(given, list):
        fail('--body: tags must be a list, as in ["checkout"]', BAD_INPUT)
    check_cleared("tag", removed, added, given)
    new = [tag for tag in dict.fromkeys(added) if tag not in given]
    fields["tags"] = [tag for tag in [*given, *new] if tag not in removed]


def _prior(text: str, source: str) -> dict[str, float]:
    try:
        alpha, beta = map(float, text.split(","))
    except ValueError:
        fail(f"{source} must be two numbers, as in 2,8, not {text!r}", BAD_INPUT)
    return {"alpha": alpha, "beta": beta}


def _counts(text: str, source: str) -> dict[str, int]:
    try:
        successes, failures = map(int, text.split(","))
    except ValueError:
        fail(f"{source} must be two whole numbers, as in 30,970, not {text!r}", BAD_INPUT)
    return {"successes": successes, "failures": failures}


def _time(text: str, source: str) -> str:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = None
    if not (time and time.tzinfo):
        example = "2030-01-31T18:00:00Z"
        fail(f"{source} must be a time with its offset, as in {example}, not {text!r}", BAD_INPUT)
    return time.isoformat()


def _json(text: str | bytes, source: str) -> Any:
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        fail(f"{source} is not JSON: {error}", BAD_INPUT)


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"it has no {word}; give a number or null")


def _read_body(body: str) -> dict[str, Any]:
    text: str | bytes = body
    if body.startswith("@"):
        try:
            text = sys.stdin.buffer.read() if body == "@-" else Path(body[1:]).read_bytes()
        except OSError as error:
            fail(f"--body: cannot read {body[1:]}: {error.strerror}", BAD_INPUT)
    fields = _json(text, "--body")
    if not isinstance(fields, dict):
        fail("--body must be a JSON object", BAD_INPUT)
    if taken := _client_keywords().intersection(fields):
        fail(f"--body: {min(taken)}: unknown field; check its spelling or leave it out", BAD_INPUT)
    return fields


def _client_keywords() -> set[str]:
    """The fields are passed as keywords, and these would never reach the agent to be refused."""
    from banditd_client import Client

    return {
        each.name
        for method in (Client.create_experiment, Client.update_experiment)
        for each in inspect.signature(method).parameters.values()
        if each.kind is each.KEYWORD_ONLY
    }
