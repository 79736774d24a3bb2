"""Amounts as people and spreadsheets write them.

>>> [parse_amount(text).value for text in ("$1,234.50", "1.234,5 €", "(19.99)", "5-", "$ -")]
[1234.5, 1234.5, -19.99, -5.0, 0.0]

`1,234` and `1.234` read two ways, so they wait for the rest of the file to show its decimal mark.
"""

import re
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from policies.arrays import Floats
from simulator.inputs.spreadsheet import (
    Column,
    Row,
    SheetError,
    parse_number,
    shown,
    typed_plainly,
)

MAX_AMOUNT = 1e15  # past this a float has no cents, and the cell is more likely an id
DOUBTS = ("", ".", ",")  # the mark, if any, that may stand for either decimals or thousands
NOT_AN_AMOUNT = "is not an amount"

# Words are listed, since "1.5k" and "3 pcs" are not amounts.
_CURRENCY = re.compile(
    r"[A-Z]{0,3}[$¢-¥֏฿\u20a0-\u20bf＄￠￡￥￦]|[円元원]|kr\.?|zł|Kč|Ft|lei|Rp|RM|Rs\.?|Fr\."
    "|AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|MXN|MYR"
    "|NGN|NOK|NZD|PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_POINT_CURRENCIES = ("$", "£", "¥", "￥", "円", "₹", "₩", "USD", "GBP", "JPY")
_PLAIN = re.compile(r"-?\d+(\.(?!\d{3}$)\d+)?", re.ASCII)
_REFUND = re.compile(r"\((.+)\)|[-–](.+)|(.+)-")
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
# Groups of two are India's.
_GROUPED = re.compile(
    r"([1-9]\d{0,2}(?:(?:,\d\d)+(?=,))?([,. '’])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?", re.ASCII
)


class Written(NamedTuple):
    value: float  # with a mark that is in doubt taken for the decimal mark
    currency: str = ""
    decimal_mark: str = ""  # if the cell proves one
    doubt: str = ""


def parse_amount(text: str) -> Written | None:
    if plain := _PLAIN.fullmatch(text):
        return Written(float(text), "", "." if plain[1] else "")
    text, currency = typed_plainly(text), ""
    if found := _CURRENCY.search(text):
        before, currency, after = text[: found.start()], found[0], text[found.end() :]
        if any(map(str.isdigit, before)) and any(map(str.isdigit, after)):
            return None
        text = before.strip() + after.strip()
        if text in ("-", "–"):  # zero, in a spreadsheet's accounting format
            return Written(0.0, currency)
    sign = 1
    if refund := _REFUND.fullmatch(text := text.strip()):
        sign, text = -1, "".join(refund.groups("")).strip()
        if text.startswith(("-", "+")):
            return None
    text = text.removeprefix("+")
    mark = doubt = ""
    if two_ways := _TWO_WAYS.fullmatch(text):
        doubt = two_ways[1]
    elif grouped := _GROUPED.fullmatch(text):
        whole, between, mark, fraction = grouped.groups("")
        mark = mark or {",": ".", ".": ","}.get(between, "")
        text = f"{whole.replace(between, '')}.{fraction}"
    else:
        mark = "." if "." in text else "," if "," in text else ""
    value = None if text.isalpha() else parse_number(text)
    return None if value is None else Written(sign * value, currency, mark, doubt)


class Money:
    """The amounts of one file, which must agree on their currency and their decimal mark."""

    def __init__(self, name: str, delimiter: str = ",") -> None:
        self.currency, self.delimiter = "", delimiter
        self._name, self._commas = name, delimiter == ","
        self._marks: set[str] = set()
        self._doubted: dict[str, tuple[int, str]] = {}  # the first line and cell with each mark

    def read(self, text: str, line: int) -> tuple[float, int]:
        """A value and its doubt, for `settle`. The ValueError says what the cell is."""
        if (written := parse_amount(text)) is None:
            raise ValueError(NOT_AN_AMOUNT)
        value, currency, mark, doubt = written
        if abs(value) > MAX_AMOUNT:
            raise ValueError("is too large for an amount")
        if currency and currency != self.currency:
            if self.currency:
                raise ValueError(f"is not in {self.currency}, as those above are; use one currency")
            self.currency = currency
        if mark:
            self._marks.add(mark)
        if doubt:
            self._doubted.setdefault(doubt, (line, text))
        return value, DOUBTS.index(doubt)

    def settle(self, values: ArrayLike, doubts: ArrayLike) -> Floats:
        """The true amounts, once the whole file is read. A SheetError if it leaves a doubt."""
        thousands = np.array([each in self._doubted and self._groups(each) for each in DOUBTS])
        read = np.asarray(values, dtype=np.float64)
        return np.where(thousands[np.asarray(doubts, dtype=np.int8)], np.round(1000 * read), read)

    def _groups(self, mark: str) -> bool:
        if len(self._marks) == 1:
            return mark not in self._marks
        if not self._marks and len(self._doubted) == 1:
            if mark == "," and (self._commas or self.currency in _POINT_CURRENCIES):
                return True
            if mark == "." and self._commas and not self.currency:
                return False
        line, text = self._doubted[mark]
        raise SheetError(
            f"{self._name}, line {line}: {shown(text)} is ambiguous, as {mark!r} may mark decimals "
            "or thousands; save the amounts with two or four decimals, or with no thousands mark"
        )


class Cells:
    """The amounts of a sheet that is small enough to hold, in the order that they are added."""

    def __init__(self, name: str, delimiter: str) -> None:
        self._money = Money(name, delimiter)
        self._values, self._doubts = array("d"), array("b")

    def add(self, row: Row, column: Column) -> None:
        try:
            value, doubt = self._money.read(row.text(column), row.line)
        except ValueError as error:
            fix = "; write 0 if nothing was paid" if str(error) == NOT_AN_AMOUNT else ""
            raise row.refuse(column, f"{error}{fix}") from None
        self._values.append(value)
        self._doubts.append(doubt)

    def amounts(self) -> Floats:
        return self._money.settle(self._values, self._doubts)


def is_total(last: float, total: float, nonzero: int) -> bool:
    """Whether the last of some amounts, which add up to `total`, is the sum of the others.

    Among a few, that may be chance.
    """
    return nonzero > 4 and last != 0 and abs(total - 2 * last) <= 1e-4 * abs(last)
