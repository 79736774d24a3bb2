"""`--feature` declares a feature, and `--explain` gives one a value."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from banditd.named_flags import name_and_value, set_once
from banditd.number_flags import finite
from banditd.terminal import BAD_INPUT, fail

TYPES = "category, number or vector:SIZE"

Features = Annotated[
    list[str] | None,
    typer.Option(
        "--feature",
        metavar="NAME=TYPE",
        help=f"A feature of the context: {TYPES}. Repeatable.",
        rich_help_panel="Context",
    ),
]


def declare(fields: dict[str, Any], texts: Sequence[str]) -> None:
    """Add to a request's features. The agent judges their names, sizes and changes."""
    given = fields.get("context") or {}
    if not isinstance(given, dict):
        fail("--body: context must be an object", BAD_INPUT)
    flagged: dict[str, Any] = {}
    for text in texts:
        name, _, kind = text.rpartition("=")  # a name may itself hold "="
        set_once(flagged, name, _declaration(name, kind, text), "--feature")
    fields["context"] = given | flagged


def context_of(texts: Sequence[str], declared: Mapping[str, Any]) -> dict[str, Any]:
    """Each value is read as its feature's type, and an empty one is missing."""
    context: dict[str, Any] = {}
    for text in texts:
        complaint = f"--explain {text}: give FEATURE=VALUE; the features are {', '.join(declared)}"
        name, value = name_and_value(text, declared, complaint)
        set_once(context, name, _value(name, declared[name], value) if value else None, "--explain")
    return context


def _declaration(name: str, kind: str, text: str) -> str | dict[str, Any]:
    match = re.fullmatch(r"category|number|vector:([0-9]{1,9})", kind.strip())
    if not (name and match):
        fail(f"--feature {text}: give NAME=TYPE, where TYPE is {TYPES}", BAD_INPUT)
    return {"type": "vector", "size": int(match[1])} if match[1] else match[0]


def _value(name: str, kind: object, text: str) -> Any:
    if kind == "category":
        return text
    wanted = f"--explain: {name} takes numbers, as in 42.5"
    if kind == "number":
        return finite(text, wanted)
    return [finite(each, wanted) for each in text.strip().strip("[]").split(",")]
