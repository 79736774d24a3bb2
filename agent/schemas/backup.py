"""An experiment as it travels: a head, then pages of pieces of its keys. Bytes are base64."""

from base64 import b64decode, b64encode
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainSerializer

from agent.schemas.fields import Strict

MOST_ITEMS = 4000  # in a piece; even, so that no pair is split


def _decoded(value: object) -> object:
    return b64decode(value, validate=True) if isinstance(value, str) else value


Binary = Annotated[
    bytes, BeforeValidator(_decoded), PlainSerializer(lambda value: b64encode(value).decode())
]
Count = Annotated[int, Field(ge=0, lt=2**40)]


class Head(Strict):
    record: Binary
    state: dict[str, str]
    keys: Count  # besides these two


class Piece(Strict):
    """A string's value, some rows of a list, or some pairs of a hash or a sorted set."""

    key: Annotated[str, Field(max_length=64)]
    size: Count  # the whole key's rows or pairs, or 1 for a string
    at: Count = 0  # in a list, the index of the first row
    items: Annotated[list[Binary], Field(min_length=1, max_length=MOST_ITEMS)]


class Pieces(Strict):
    pieces: list[Piece]


class Page(Pieces):
    next_cursor: str | None


class Names(Strict):
    names: list[str]
    next_cursor: str | None
