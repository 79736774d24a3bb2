"""What a search looks at. An experiment's key `about` has it, and names.lua reads it."""

import unicodedata
from typing import NamedTuple

from agent.model.settings import Settings

_BETWEEN_TAGS, _AFTER_TAGS = "\x01", "\x00"  # neither a tag nor a description can have these


class Wanted(NamedTuple):
    """Which names a list is to have. names.lua explains each field."""

    text: str = ""
    tags: str = ""
    with_units: int = 0

    @classmethod
    def of(cls, search: str, tags: list[str]) -> "Wanted":
        return cls(_folded(search), _AFTER_TAGS.join(_joined([tag]) for tag in tags))


EVERY_NAME = Wanted()


def about(settings: Settings) -> str:
    """Empty for an experiment that is found by its name alone."""
    if not (settings.tags or settings.description):
        return ""
    return _joined(list(settings.tags)) + _AFTER_TAGS + _folded(settings.description)


def _joined(tags: list[str]) -> str:
    return _BETWEEN_TAGS.join(["", *(unicodedata.normalize("NFC", tag) for tag in tags), ""])


def _folded(text: str) -> str:
    """The same in any case or width, and wherever its lines break."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
