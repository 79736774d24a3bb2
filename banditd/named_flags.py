"""Flags that name an arm, a feature, a field, a guardrail or a tag."""

from collections.abc import Container, Iterable
from typing import Any

from banditd.terminal import BAD_INPUT, fail


def name_and_value(text: str, names: Iterable[str], complaint: str) -> tuple[str, str]:
    """Read NAME=VALUE. Either part may hold "=", so the longest of `names` that fits is taken."""
    matches = [name for name in names if text.startswith(f"{name}=")]
    if not matches:
        fail(complaint, BAD_INPUT)
    name = max(matches, key=len)
    return name, text[len(name) + 1 :]


def set_once(given: dict[str, Any], name: str, value: object, flag: str) -> None:
    """A repeat is refused only if its value differs."""
    if given.setdefault(name, value) != value:
        fail(f"{flag}: '{name}' is given twice; give it once", BAD_INPUT)


def check_cleared(
    kind: str, cleared: Iterable[str], flagged: Container[str], present: Container[str]
) -> None:
    """What `--clear NAME=KIND` removes must be there, and no other flag may give it."""
    for name in cleared:
        if name in flagged:
            fail(f"--clear: '{name}' is also given as a {kind}; do one or the other", BAD_INPUT)
        if name not in present:
            fail(f"--clear: there is no {kind} '{name}'", BAD_INPUT)
