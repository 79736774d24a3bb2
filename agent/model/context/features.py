"""An experiment's features: checking a context, and the row of values that is stored for it.

A row is a list in the order of the features. It may be short, if features were added later.
"""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from types import NoneType
from typing import Any, Self

import numpy as np
from pydantic_core import from_json, to_json

from agent.model.context.declaration import size_of
from agent.model.errors import ApiError
from policies.arrays import Floats
from policies.context.inputs import Contexts, Feature, Values

LONGEST_CATEGORY = 256  # characters
LONGEST_ROW = 16_384  # bytes
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)

Row = list[Any]


class Features:
    def __init__(self, declared: Mapping[str, Any]) -> None:
        self.names = tuple(declared)
        self.kinds = tuple(
            Feature(kind if isinstance(kind, str) else "vector", size_of(kind))  # type: ignore[arg-type]
            for kind in declared.values()
        )
        self._places = {
            name: (index, _STORED[kind.type], kind.size)
            for index, (name, kind) in enumerate(zip(self.names, self.kinds, strict=True))
        }

    def __str__(self) -> str:
        """The types alone, as in `c.n.16`."""
        return ".".join(str(k.size) if k.type == "vector" else k.type[0] for k in self.kinds)

    @classmethod
    def of_types(cls, text: str) -> Self:
        plain = {"c": "category", "n": "number"}
        kinds = (plain.get(kind, {"size": kind}) for kind in text.split("."))
        return cls({str(index): kind for index, kind in enumerate(kinds)})

    def row(self, context: Mapping[str, Any] | None, *, lenient: bool = False) -> Row | ApiError:
        """With `lenient`, names that were not declared are passed over."""
        row: Row = [None] * len(self.names)
        for name, value in (context or {}).items():
            if place := self._places.get(name):
                if value is not None:
                    index, stored, size = place
                    try:
                        row[index] = stored(value, size)
                    except ValueError as error:
                        return ApiError("invalid_request", f"context.{name}: {error}")
            elif not lenient:
                message = "no such feature; check its spelling, or add it with PATCH"
                return ApiError("invalid_request", f"context.{name[:64]}: {message}")
        return row

    def context(self, row: Row) -> dict[str, Any]:
        """As it was sent, less the missing values."""
        return {
            name: list(map(float, map(str, _vector(value)))) if kind.type == "vector" else value
            for name, kind, value in zip(self.names, self.kinds, row, strict=False)
            if value is not None
        }

    def contexts(self, rows: Sequence[Row]) -> Contexts:
        return self.values(list(zip_longest(*rows)), len(rows))

    def values(self, columns: Sequence[Sequence[Any]], count: int) -> Contexts:
        """For the model, from the columns of `count` rows."""
        padded = [*columns, *[(None,) * count] * (len(self.kinds) - len(columns))]
        return [_values(kind, column) for kind, column in zip(self.kinds, padded, strict=True)]

    def could_store(self, row: Row) -> bool:
        """For a row from a file, which can hold anything."""
        try:
            again = self.row(self.context(row))
        except (ValueError, TypeError):
            return False
        return isinstance(again, list) and again[: len(row)] == row


def refuse_any(context: Mapping[str, Any]) -> ApiError:
    """For an experiment that has no features."""
    return ApiError(
        "invalid_request",
        f"context.{next(iter(context))[:64]}: this experiment has no features; "
        "leave the context out, or create one that declares them",
    )


def packed(row: Row) -> bytes | ApiError:
    text = to_json(row)[1:-1]
    if len(text) > LONGEST_ROW:
        return ApiError("invalid_request", f"context: its values take over {LONGEST_ROW:,} bytes")
    return text


def entry(seat: int, level: bytes, packed_row: bytes) -> bytes:
    """What Redis keeps for a decision: JSON with no brackets, which scripts put into lessons."""
    return b"%d,%b,%b" % (seat, level, packed_row)


def row_in(stored_entry: bytes) -> Row:
    row: Row = from_json(b"[%b]" % stored_entry)[2:]
    return row


def _category(value: Any, _: int) -> Any:
    kind = type(value)
    if kind is str:
        if len(value) > LONGEST_CATEGORY:
            raise ValueError(f"a category has at most {LONGEST_CATEGORY} characters")
    elif kind is not bool and (kind is not int or abs(value) >= 10**LONGEST_CATEGORY):
        raise ValueError("a category must be a string, an integer, true or false")
    return value


def _number(value: Any, _: int) -> Any:
    if type(value) not in (float, int) or not -_LARGEST <= value <= _LARGEST:
        raise ValueError("must be a finite number, or null")
    return value


def _packed_vector(value: Any, size: int) -> str:
    if type(value) is not list or len(value) != size:
        given = f", and this has {len(value)}" if type(value) is list else ""
        raise ValueError(f"must be a list of {size} numbers{given}")
    plain = set(map(type, value)) <= {float, int}
    if not (plain and all(abs(each) <= _LARGEST_FLOAT32 for each in value)):
        raise ValueError("must hold only finite numbers, under 3.4e38")
    return b64encode(np.array(value, "<f4").tobytes()).decode()


_LARGEST = math.nextafter(math.inf, 0)
_STORED: dict[str, Callable[[Any, int], Any]] = {
    "category": _category,
    "number": _number,
    "vector": _packed_vector,
}


def _vector(text: str) -> Floats:
    return np.frombuffer(b64decode(text), "<f4")


def _values(kind: Feature, column: Sequence[Any]) -> Values:
    if kind.type == "number":
        return np.array(column, np.float64)
    if kind.type == "vector":
        missing = np.full(kind.size, np.nan, "<f4").tobytes()
        joined = b"".join([missing if each is None else b64decode(each) for each in column])
        return np.frombuffer(joined, "<f4").reshape(len(column), kind.size).astype(np.float64)
    if set(map(type, column)) <= {str, NoneType}:
        return column
    return [each if each is None else category_text(each) for each in column]


def category_text(value: str | int) -> str:
    """So 1 and "1" are one value, and 1 and true are two."""
    if isinstance(value, bool):
        return json.dumps(value)
    return str(value)
