"""Flags that name an arm, a feature, a field, a guardrail or a tag."""

from collections.abc import Iterable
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
