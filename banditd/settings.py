"""The flags that `create` and `update` share, and the request body that they make."""

import json
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from banditd.terminal import BAD_INPUT, fail

Arms = Annotated[
    list[str] | None, typer.Option("--arm", metavar="NAME", help="An arm to add. Repeatable.")
]
Priors = Annotated[
    list[str] | None,
    typer.Option("--prior", metavar="ARM=ALPHA,BETA", help="An arm's Beta prior. Repeatable."),
]
Payloads = Annotated[
    list[str] | None,
    typer.Option("--payload", metavar="ARM=JSON", help="Returned with the arm. Repeatable."),
]
Policy = Annotated[
    str | None,
    typer.Option("--policy", metavar="POLICY", help="As in ucb1, or epsilon_greedy:epsilon=0.2."),
]
WarmStart = Annotated[
    bool | None,
    typer.Option("--warm-start/--no-warm-start", help="Issue every arm once, in order, first."),
]
Body = Annotated[
    str | None,
    typer.Option(
        "--body",
        metavar="JSON|@FILE",
        help="The request's JSON, or @FILE, or @- for standard input. Other flags override it.",
    ),
]


def request_body(body: str | None, *, policy: str | None, **settings: object) -> dict[str, Any]:
    """The fields of `--body`, overridden by the flags that were given."""
    fields = {} if body is None else _read_body(body)
    if policy is not None:
        from policies.registry import parse_policy

        try:
            fields["policy"] = parse_policy(policy).model_dump()
        except ValueError as error:
            fail(f"--policy: {error}", BAD_INPUT)
    return fields | {name: value for name, value in settings.items() if value is not None}


def add_arms(
    fields: dict[str, Any],
    names: list[str] | None,
    priors: list[str] | None,
    payloads: list[str] | None,
    existing: Callable[[], Collection[str]] = tuple,
) -> None:
    """Put the arms' flags into `fields`. Only `--arm` adds an arm, as none can be removed."""
    given = fields.get("arms", [])
    if not isinstance(given, list):
        fail("--body: arms must be a list", BAD_INPUT)
    arms = [arm if isinstance(arm, dict) else {"name": arm} for arm in [*given, *(names or [])]]
    for field, texts, parse in [("prior", priors, _prior), ("payload", payloads, _json)]:
        for text in texts or []:
            known = [str(arm.get("name")) for arm in arms]
            # An arm's name may itself hold "=", so match whole names instead of splitting.
            matches = [name for name in [*known, *existing()] if text.startswith(f"{name}=")]
            if not matches:
                fail(
                    f"--{field} {text}: start with an arm's name and '='; --arm adds an arm",
                    BAD_INPUT,
                )
            name = max(matches, key=len)
            value = parse(text[len(name) + 1 :], f"--{field} for {name}")
            if name in known:
                arms[known.index(name)][field] = value
            else:
                arms.append({"name": name, field: value})
    if arms:
        fields["arms"] = arms


def _prior(text: str, source: str) -> dict[str, float]:
    try:
        alpha, beta = map(float, text.split(","))
    except ValueError:
        fail(f"{source} must be two numbers, as in 2,8, not {text!r}", BAD_INPUT)
    return {"alpha": alpha, "beta": beta}


def _json(text: str | bytes, source: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        fail(f"{source} is not JSON: {error}", BAD_INPUT)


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
    return fields
