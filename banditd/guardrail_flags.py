"""`--guardrail` adds or changes a guardrail, and `--clear NAME=guardrail` removes one."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from agent.model.settings import FINISHING
from banditd.named_flags import check_cleared, set_once
from banditd.number_flags import finite
from banditd.terminal import BAD_INPUT, fail

FORM = "NAME, or as in latency:cap=5000,tolerance=0.2"
OPTIONS = ("cap", "tolerance")

Guardrails = Annotated[
    list[str] | None,
    typer.Option(
        "--guardrail",
        metavar="GUARDRAIL",
        help=f"A harm for which an arm is paused: {FORM}. Repeatable.",
        rich_help_panel=FINISHING,
    ),
]


def change(fields: dict[str, Any], texts: Sequence[str], removed: Sequence[str] = ()) -> None:
    """Edit a request's guardrails, and keep what no flag names. The agent judges the limits."""
    given = fields.get("guardrails") or []
    if not (isinstance(given, list) and all(isinstance(each, dict) for each in given)):
        fail('--body: guardrails must be a list, as in [{"name": "refund"}]', BAD_INPUT)
    names = [each.get("name") for each in given]
    flagged: dict[str, dict[str, float]] = {}
    for name, options in map(_parsed, texts):
        set_once(flagged, name, options, "--guardrail")
    check_cleared("guardrail", removed, flagged, names)
    added = [{"name": name} for name in flagged if name not in names]
    fields["guardrails"] = [
        each | flagged.get(str(each.get("name")), {})
        for each in [*given, *added]
        if each.get("name") not in removed
    ]


def _parsed(text: str) -> tuple[str, dict[str, float]]:
    name, listed = text.rsplit(":", 1) if ":" in text else (text, "")
    options: dict[str, float] = {}
    for option in listed.split(",") if listed else ():
        key, _, value = (part.strip() for part in option.partition("="))
        if key not in OPTIONS or key in options:
            fail(f"--guardrail {text}: give {FORM}; end a name that holds ':' with ':'", BAD_INPUT)
        options[key] = finite(value, f"--guardrail: {key} takes a number, as in 0.2")
    return name, options
