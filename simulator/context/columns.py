"""A column of context, whose cells show whether it is a number, a category or a vector.

>>> basket = Column("basket")
>>> basket.add(["1,5", "NA", "20"], lines=[2, 3, 4])
>>> basket.settle(), basket.read(["1,5", "NA"]).tolist()
(Feature(type='number', size=1), [1.5, nan])
"""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from policies.context.inputs import Feature, Values
from simulator.amounts.money import MAX_AMOUNT, Money
from simulator.inputs.spreadsheet import SheetError, shown

Cell = Any  # text from a sheet, or any JSON value

MISSING = frozenset(("", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"))
NO_NUMBER = frozenset(("none", "-", "–", "."))  # missing among numbers, and a value among words
STRAYS = 0.05  # the share of a column of numbers that may be something else
SAMPLE = 10_000  # cells that are compared, to tell an id
FEW_CELLS = 20  # up to which all may differ, or rise, by chance
MOSTLY = 0.9

_ID = re.compile(r"(?i:(.*[\s_.-]|user|visitor|customer|session)?(uu)?id)|.*[a-z]I[dD]")
_CODE = re.compile(r"0\d+", re.ASCII)  # as a postcode is


class Number(NamedTuple):
    value: float
    doubt: int = 0  # about its decimal mark, for `Money.settle`


class Column:
    """Its memory is bounded. Every cell is added before the type is settled, and any is read.

    In a `typed` one, as in a JSON object, text is always a category.
    """

    def __init__(self, name: str, file: str = "", delimiter: str = ",", typed: bool = False):
        self.name = name
        self.feature = Feature("category")
        self.present = 0
        self.warning: str | None = None
        self._file, self._typed = file, typed
        self._money = Money(file, delimiter)
        self._numbers = self._dashes = 0
        self._sizes: dict[int, int] = {}  # of vectors, and the first line with each of two
        self._first_word: tuple[int, str] | None = None
        self._sample: set[int] = set()
        self._coded = False
        self._rising, self._last = True, -math.inf

    def add(self, cells: Sequence[Cell], lines: Sequence[int]) -> None:
        for cell, line in zip(cells, lines, strict=True):
            if (value := self._parse(cell, line)) is None:
                continue
            self.present += 1
            if self.present <= SAMPLE:
                self._sample.add(hash(str(cell)))
            if isinstance(value, Number):
                self._numbers += 1
                self._rising &= value.value > self._last and value.value.is_integer()
                self._last = value.value
                self._coded |= isinstance(cell, str) and bool(_CODE.fullmatch(cell))
            elif isinstance(value, list):
                if len(self._sizes) < 2:
                    self._sizes.setdefault(len(value), line)
            elif not self._typed and value.lower() in NO_NUMBER:
                self._dashes += 1
            else:
                self._first_word = self._first_word or (line, value)

    def useless(self) -> str | None:
        """Why it says nothing about a later row, if that is so."""
        if not self.present:
            return "empty"
        if self._rising and self._numbers == self.present > FEW_CELLS:
            return "only rises"
        distinct = len(self._sample) > MOSTLY * min(self.present, SAMPLE)
        if distinct and _ID.fullmatch(self.name):
            return "an id"
        if distinct and self.present > FEW_CELLS and self._inferred() == "category":
            return "nearly all different"
        return None

    def settle(self, stated: str | None = None) -> Feature:
        """The type is `stated`, or else inferred. A SheetError if the cells do not allow it."""
        kind = stated or self._inferred()
        if kind == "number":
            self._check_numbers()
            self.feature = Feature("number")
        elif kind == "vector":
            (size, _), *others = self._sizes.items()
            if others:
                raise SheetError(
                    f"{self._file}, line {others[0][1]}: {shown(self.name)} has "
                    f"{others[0][0]} numbers, but {size} above"
                )
            self.feature = Feature("vector", size)
        elif not stated:
            self._check_category()
        return self.feature

    def read(self, cells: Sequence[Cell]) -> Values:
        if self.feature.type == "category":
            return [None if self._missing(cell) else _text(cell) for cell in cells]
        values = [self._parse(cell, 0) for cell in cells]
        if self.feature.type == "vector":
            blank = [math.nan] * self.feature.size
            return np.array([each if isinstance(each, list) else blank for each in values])
        numbers = [each if isinstance(each, Number) else (math.nan, 0) for each in values]
        return self._money.settle(*zip(*numbers, strict=True))

    def _inferred(self) -> str:
        if self._sizes and not self._numbers and not self._first_word:
            return "vector"
        strays = self.present - self._dashes - self._numbers
        numeric = self._numbers and strays <= (0 if self._typed else STRAYS * self.present)
        return "number" if numeric and not (self._coded or _ID.fullmatch(self.name)) else "category"

    def _check_numbers(self) -> None:
        if not self._numbers:
            raise SheetError(f"{self._file}: {shown(self.name)} holds no number")
        self._money.settle([], [])
        if strays := self.present - self._dashes - self._numbers:
            like = ", such as {1!r:.40} on line {0}".format(*self._first_word or (0, ""))
            self.warning = (
                f"In {shown(self.name)}, read as missing: {strays:,} of {self.present:,} cells "
                f"that are not numbers{like if self._first_word else ''}."
            )

    def _check_category(self) -> None:
        """A quantity teaches little as a category, since few of its values ever come back."""
        ordered = not (self._coded or _ID.fullmatch(self.name))
        if ordered and self._first_word and self._numbers > self.present / 2:
            line, word = self._first_word
            self.warning = (
                f"Read {shown(self.name)} as a category, though {self._numbers:,} of its "
                f"{self.present:,} cells are numbers: line {line} has {shown(word)}. "
                f"If it is a quantity, give --type {shown(self.name + '=number', 200)}."
            )

    def _missing(self, cell: Cell) -> bool:
        if isinstance(cell, str):
            return not self._typed and cell.lower() in MISSING
        return cell is None or cell != cell

    def _parse(self, cell: Cell, line: int) -> Number | list[float] | str | None:
        if self._missing(cell):
            return None
        if isinstance(cell, str):
            if self._typed:
                return cell
            if cell.startswith("[") and cell.endswith("]"):
                return _vector(cell[1:-1].replace(",", " ").split()) or cell
            try:
                return Number(*self._money.read(cell, line))
            except ValueError:
                return cell
        if isinstance(cell, list):
            return _vector(cell) or _text(cell)
        is_number = type(cell) in (int, float) and abs(cell) <= MAX_AMOUNT**2
        return Number(float(cell)) if is_number else _text(cell)


def _text(cell: Cell) -> str:
    """As in the agent, 1 and "1" are one value, and so are true and "true"."""
    return cell if isinstance(cell, str) else json.dumps(cell)


def _vector(parts: Sequence[Cell]) -> list[float] | None:
    with suppress(ValueError, TypeError, OverflowError):
        numbers = [float(part) for part in parts]
        if all(abs(number) <= MAX_AMOUNT**2 for number in numbers):
            return numbers
    return None
