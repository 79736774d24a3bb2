"""Reading CSV as spreadsheets save it, a row at a time, with errors that name the line.

with open_sheet(path, ["arm", "clicks"]) as sheet:
    for row in sheet:
        row.text("arm"), row.count("clicks")
"""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

DELIMITERS = ",;\t|"
HEAD_LINES = 50  # the header must be among these
MAX_LINE = 1_000_000
NOT_UTF8 = 'not UTF-8 text; save it as "CSV UTF-8"'

Column = str | int  # a name in the header, or a position
Record = tuple[int, list[str]]  # the line that a row starts on, and its cells
IsReward = Callable[[str], bool]  # for a table whose rewards are not 0 and 1

_DECLARED = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*\s*', re.IGNORECASE)
_NUMBER = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s?(%?)", re.I | re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]0+)?", re.ASCII)
_TYPOGRAPHY = str.maketrans("\u00a0\u202f−０１２３４５６７８９．，％＋－", "  -0123456789.,%+-")
_TRUTH = {"true": 1.0, "false": 0.0}


class SheetError(ValueError):
    """The file cannot be read. The message names the place and the cause."""


class Sheet:
    """A header, and one pass over the rows under it that are not blank."""

    def __init__(
        self,
        name: str,
        lines: Iterator[str],
        columns: Sequence[str],
        optional: Sequence[str] = (),
        is_reward: IsReward | None = None,
    ) -> None:
        self.name = name
        head = list(islice(lines, HEAD_LINES))
        head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
        delimiters = DELIMITERS
        if head and (declared := _DECLARED.fullmatch(head[0])):
            delimiters, head[0] = declared[1], "\n"
        readings = {delimiter: self._preview(head, delimiter) for delimiter in delimiters}
        if not any(readings.values()):
            list(self._records(head, delimiters[0]))  # a broken first row speaks for itself
            raise SheetError(f"{name}: no header in the first {HEAD_LINES} lines; is it empty?")
        names = [*columns, *optional]
        self.delimiter, (self.header_line, self.header) = (
            _header_naming(names, readings) if names else _header_over_numbers(readings, is_reward)
        )
        # Under a lone heading, "|" only stands for no delimiter at all.
        self.is_delimited = len(self.header) > 1 or self.delimiter != "|" or len(delimiters) == 1
        self._keys = [column_key(cell) for cell in self.header]
        self._positions: dict[Column, int] = {place: place for place in range(len(self.header))}
        self._rest = self._records(chain(head, lines), self.delimiter)
        for column in columns:
            self.position(column)

    def __contains__(self, column: object) -> bool:
        return column_key(str(column)) in self._keys

    def __iter__(self) -> Iterator["Row"]:
        width = len(self.header)
        for line, cells in self._rest:
            # Files joined end to end repeat their header.
            if line <= self.header_line or cells == self.header:
                continue
            if len(cells) > width:
                raise self.error(
                    line,
                    f"{len(cells)} cells, but the header on line {self.header_line} has {width}",
                )
            yield Row(self, line, cells + [""] * (width - len(cells)))

    def position(self, column: Column) -> int:
        """Find a column, whatever its case and whether it has spaces, hyphens or underscores."""
        if column not in self._positions:
            key = column_key(str(column))
            if key not in self._keys:
                raise self.missing(str(column))
            if self._keys.count(key) > 1:
                raise self.error(self.header_line, f"more than one column is named {column!r}")
            self._positions[column] = self._keys.index(key)
        return self._positions[column]

    def error(self, line: int, cause: str) -> SheetError:
        return SheetError(f"{self.name}, line {line}: {cause}")

    def missing(self, column: str, fix: str = "") -> SheetError:
        cause = f"no column {column!r} in the header {shown(', '.join(self.header), 120)}"
        return self.error(self.header_line, f"{cause}; {fix}" if fix else cause)

    def _preview(self, head: list[str], delimiter: str) -> list[Record]:
        records: list[Record] = []
        # The head may end inside a quoted cell. A real fault is met again in the full pass.
        with suppress(SheetError):
            records.extend(self._records(head, delimiter))
        return records

    def _records(self, lines: Iterable[str], delimiter: str) -> Iterator[Record]:
        ended = False

        def watched() -> Iterator[str]:
            nonlocal ended
            yield from lines
            ended = True

        # Strict mode would catch an open quote too, but refuses padding after a closed one.
        reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=delimiter != " ")
        line = 1
        try:
            for raw in reader:
                if ended:
                    raise self.error(line, "a quote is opened and never closed")
                cells = [cell.strip() for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; is a quote left open?") from None


@dataclass(slots=True)
class Row:
    sheet: Sheet
    line: int
    cells: list[str]

    def text(self, column: Column) -> str:
        return self.cells[self.sheet.position(column)]

    def number(self, column: Column) -> float:
        """A finite number, with a decimal point or comma; also a percentage, TRUE or FALSE."""
        text = typed_plainly(self.text(column))
        if self.sheet.delimiter == "," and "," in text and _GROUPED.fullmatch(text):
            raise self.refuse(column, "is ambiguous; use a decimal point and no thousands mark")
        if (value := parse_number(text)) is None:
            raise self.refuse(column, "is not a number")
        return value

    def count(self, column: Column) -> int:
        """A whole number from 0 up, perhaps with its thousands marked."""
        text = typed_plainly(self.text(column))
        if text.endswith("%"):
            raise self.refuse(column, "is a rate; give the count")
        value = parse_number(text)
        if grouped := _GROUPED.fullmatch(text):
            mark, commas = grouped[1], self.sheet.delimiter == ","
            if value is not None and value.is_integer() and not commas:
                raise self.refuse(column, "is ambiguous; write it with digits alone")
            if value is None or (mark, commas) != (".", True):
                value = parse_number(text.replace(mark, ""))
        if value is None or value < 0 or not value.is_integer():
            raise self.refuse(column, "is not a whole number from 0 up")
        return int(value)

    def binary(self, column: Column) -> int:
        """0 or 1, however it is written."""
        text = self.text(column)
        if text in ("0", "1"):
            return int(text)
        if (value := parse_number(text)) not in (0, 1):
            raise self.refuse(column, "is not 0 or 1")
        return int(value == 1)

    def error(self, cause: str) -> SheetError:
        return self.sheet.error(self.line, cause)

    def refuse(self, column: Column, cause: str) -> SheetError:
        """The error for one cell: its column and its text, then the cause."""
        place = self.sheet.position(column)
        cell = shown(self.cells[place]) if self.cells[place] else "an empty cell"
        return self.error(f"in column {shown(self.sheet.header[place])}, {cell} {cause}")


@contextmanager
def open_sheet(
    path: Path | str,
    columns: Sequence[str] = (),
    optional: Sequence[str] = (),
    is_reward: IsReward | None = None,
) -> Iterator[Sheet]:
    """The header is the row with most of these names or, given none, the row above the numbers."""
    with open_lines(path) as lines:
        yield Sheet(str(path), lines, columns, optional, is_reward)


@contextmanager
def open_lines(
    path: Path | str, encoding: str = "utf-8-sig", undecodable: str = NOT_UTF8
) -> Iterator[Iterator[str]]:
    """The lines of a text file, each of bounded length. One named *.gz is unpacked."""
    opener = gzip.open if Path(path).suffix == ".gz" else open
    try:
        file = opener(path, "rt", encoding=encoding, newline="")
    except OSError as error:
        raise SheetError(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield _lines(str(path), file, undecodable)


def parse_number(text: str) -> float | None:
    """
    >>> [parse_number(text) for text in ("0,5", "5%", "TRUE", "1e-3", "nan")]
    [0.5, 0.05, 1.0, 0.001, None]
    """
    match = _NUMBER.fullmatch(typed_plainly(text))
    if not match:
        return _TRUTH.get(text.lower())
    value = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    return value if math.isfinite(value) else None


def shown(text: str, limit: int = 40) -> str:
    return repr(text if len(text) <= limit else text[:limit] + "…")


def _lines(name: str, file: TextIO, undecodable: str) -> Iterator[str]:
    number = 1
    try:
        while line := file.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise SheetError(f"{name}, line {number}: over {MAX_LINE:,} characters long")
            yield line
            number += 1
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object[: error.start].count(b"\n")
        raise SheetError(f"{name}, line {number}: {undecodable}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SheetError(f"cannot unpack {name}: {error}") from None


def typed_plainly(number: str) -> str:
    return number if number.isascii() else number.translate(_TYPOGRAPHY)


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", normalize("NFKC", name)).casefold()


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _header_naming(columns: Sequence[str], readings: dict[str, list[Record]]) -> tuple[str, Record]:
    """The first row with the most of these names, so that an error can say which is missing."""
    wanted = {column_key(column) for column in columns}

    def fit(candidate: tuple[str, Record]) -> tuple[int, bool, int, bool]:
        delimiter, (line, cells) = candidate
        # A cell that starts with a digit is no heading, though a decimal comma may split it in two.
        wide = _filled(cells) > 1 and not cells[-1][0].isdigit()
        # Under a lone heading, a comma is part of a number.
        lone = len(cells) == 1 and delimiter == "|"
        return len(wanted.intersection(map(column_key, cells))), wide, -line, lone

    return max(((mark, row) for mark, rows in readings.items() for row in rows), key=fit)


def _header_over_numbers(
    readings: dict[str, list[Record]], is_reward: IsReward | None
) -> tuple[str, Record]:
    """Titles are narrower than the first row of numbers, or set off by a blank line.

    Of several full rows in one block the first is taken, so that the others are refused as
    data rather than dropped unseen.
    """
    if is_reward:
        # The search knows rewards as 0 and 1, so it is shown a 0 for each.
        zeroed = {
            delimiter: [(line, ["0" if is_reward(c) else c for c in cells]) for line, cells in rows]
            for delimiter, rows in readings.items()
        }
        delimiter, (line, _) = _header_over_numbers(zeroed, None)
        return delimiter, (line, dict(readings[delimiter])[line])
    for is_data in (_all_numbers, _rewards_beside_text):
        found = []
        for delimiter, records in readings.items():
            for place, (_, cells) in enumerate(records):
                if is_data(cells):
                    header = _header_above(records, place)
                    numbers = sum(parse_number(cell) is not None for cell in cells)
                    found.append(((numbers, header != records[place]), delimiter, header))
                    break
        if found:
            return max(found, key=lambda each: each[0])[1:]
    rows = ((delimiter, record) for delimiter, records in readings.items() for record in records)
    return max(rows, key=lambda each: _filled(each[1][1]))


def _header_above(records: list[Record], place: int) -> Record:
    cells = records[place][1]
    full = [record for record in records[:place] if _heads(record[1], cells)]
    if not full and _rewards(cells) == _filled(cells):
        # Rewards under too narrow a header: let the error be about that.
        full = [record for record in records[:place] if _filled(record[1]) > 1][-1:]
    header = full.pop() if full else records[place]
    while full and (full[-1][0] == header[0] - 1 or _rewards(header[1])):
        header = full.pop()
    return header


def _heads(names: list[str], cells: list[str]) -> bool:
    """Whether there are names enough for these cells. An index, on the left, needs none."""
    index = next(place for place, name in enumerate(names) if name)
    return _filled(names) >= max(2, _filled(cells[index:]))


def _all_numbers(cells: list[str]) -> bool:
    return _filled(cells) > 1 and all(parse_number(cell) is not None for cell in cells if cell)


def _rewards_beside_text(cells: list[str]) -> bool:
    return _rewards(cells) > 1


def _rewards(cells: list[str]) -> int:
    return sum(parse_number(cell) in (0, 1) for cell in cells)
