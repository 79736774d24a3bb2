"""A user's own table of potential rewards: a column per arm and a row per round."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

from policies.arrays import MAX_ARMS
from simulator.amounts import table as of_amounts
from simulator.amounts.money import parse_amount
from simulator.inputs.problem import MAX_CELLS, ReplayProblem, Table
from simulator.inputs.spellings import alike, spelling_warning
from simulator.inputs.spreadsheet import Row, Sheet, SheetError, open_sheet, parse_number, shown

MAX_NAME = 200
ROUND_COLUMN = "round"

UNNAMED = re.compile(r"(Unnamed: [\d.]+)?")  # as pandas calls an index that it has read back
_NAME_THEM = "if that column is not an arm, name those that are with --arm-column"
_MEND = (
    f"correct or remove the row or, {_NAME_THEM}. "
    "A column that is known before choosing takes --context, and one of right answers --label"
)


@dataclass(frozen=True)
class RewardTable:
    arms: tuple[str, ...]
    rows: Table
    cap: float | None = None  # if the rewards are amounts, which are then held between 0 and it

    @property
    def means(self) -> tuple[float, ...]:
        return tuple(sum(column) / len(self.rows) for column in zip(*self.rows, strict=True))


@dataclass(frozen=True)
class TableProblem(ReplayProblem):
    """Every seed meets the same table, whose column averages stand in for true means."""

    rewards: RewardTable

    @classmethod
    def of(cls, rewards: RewardTable, horizon: int | None, seeds: int) -> Self:
        rows = len(rewards.rows)
        if horizon is not None and not 1 <= horizon <= rows:
            raise ValueError(
                f"the horizon must be from 1 to the table's {rows:,} rows, not {horizon}"
            )
        played = replace(rewards, rows=rewards.rows[:horizon])
        return cls(played.means, len(played.rows), seeds, played)

    @property
    def cap(self) -> float | None:
        return self.rewards.cap

    @property
    def arms(self) -> tuple[str, ...]:
        return self.rewards.arms

    def table(self, seed: int) -> Table:
        return self.rewards.rows


def read_table(
    path: Path | str,
    columns: Sequence[str] = (),
    warn: Callable[[str], None] = lambda _: None,
    cap: float | None = None,
) -> RewardTable:
    """The arms are `columns` or, given none, all but the index and the columns of text.

    With a cap, the rewards are amounts.
    Raises `SheetError`, a ValueError that names the line and the cause.
    """
    with open_sheet(path, columns, is_reward=_is_amount if cap else None) as sheet:
        return table_of(sheet, iter(sheet), columns, warn, cap)


def table_of(
    sheet: Sheet,
    rest: Iterator[Row],
    columns: Sequence[str],
    warn: Callable[[str], None],
    cap: float | None,
    besides: Sequence[int] = (),
) -> RewardTable:
    """From these rows of a sheet. The columns at the positions `besides` are not arms."""
    if (first := next(rest, None)) is None:
        raise sheet.error(sheet.header_line, "no rows of rewards follow the header")
    places = [sheet.position(column) for column in columns]
    others = None if columns else _OtherColumns(first, cap is not None, besides)
    arms = _arms(first, others.arms if others else places)
    checked = _checked_rows(chain([first], rest), len(arms), others)
    if cap:
        rows = of_amounts.read_cells(checked, first, arms, cap, bool(columns), warn)
    else:
        rows = [_binary(row, rest, list(arms.values()), bool(columns)) for row in checked]
    if others:
        others.finish(warn)
    if message := spelling_warning("arms", alike(dict.fromkeys(arms))):
        warn(message)
    return RewardTable(tuple(arms), rows, cap)


def _checked_rows(rows: Iterator[Row], arms: int, others: "_OtherColumns | None") -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        if number * arms > MAX_CELLS:
            raise row.error(f"the table is over the limit of {MAX_CELLS:,} cells")
        yield row
        if others:
            others.check(row)


def _binary(row: Row, rest: Iterator[Row], places: Sequence[int], named: bool) -> list[float]:
    try:
        return [row.binary(place) for place in places]
    except SheetError as error:
        fixes = [] if named else [_MEND]
        if all(_is_amount(row.cells[place]) for place in places):
            fixes.insert(0, of_amounts.how_to_cap(chain([row], rest), places))
        raise SheetError(
            f"{error}; {'. Otherwise '.join(fixes)}" if fixes else str(error)
        ) from None


def _is_amount(cell: str) -> bool:
    return parse_amount(cell) is not None


def _is_number(cell: str) -> bool:
    return parse_number(cell) is not None


class _OtherColumns:
    """The first row says which columns are not arms, and the rest must bear it out."""

    def __init__(self, first: Row, amounts: bool, besides: Sequence[int]) -> None:
        self._first, self._amounts = first, amounts
        self._is_number = _is_amount if amounts else _is_number
        header = first.sheet.header
        self._unnamed = [p for p, name in enumerate(header) if UNNAMED.fullmatch(name)]
        named = [
            place
            for place, name in enumerate(header)
            if place not in (*self._unnamed, *besides) and name.casefold() != ROUND_COLUMN
        ]
        self._text = [place for place in named if not self._is_number(first.cells[place])]
        if len(named) - len(self._text) < 2:
            self._text = []  # too few arms would be left, so let the cell be refused
        self.arms = [place for place in named if place not in self._text]
        self._empty = set(self._text)
        self._rewards: dict[int, Row] = {}  # unnamed columns that hold only rewards so far
        self._labels: set[int] = set()
        self._rows = 0

    def check(self, row: Row) -> None:
        self._rows += 1
        for place in self._text:
            if row.cells[place]:
                self._empty.discard(place)
                if self._is_number(row.cells[place]):
                    raise self._not_an_arm(place)
        for place in self._unnamed:
            if row.cells[place] and place not in self._labels:
                if self._like_reward(row.cells[place], place):
                    self._rewards.setdefault(place, row)
                else:
                    self._labels.add(place)

    def finish(self, warn: Callable[[str], None]) -> None:
        for place, row in self._rewards.items():
            # The index of two rows is 0 and 1, too.
            if place not in self._labels and (place > 0 or self._rows > 2):
                raise row.error(
                    f"column {place + 1} holds only {'amounts' if self._amounts else '0 and 1'}, "
                    f"but has no name in the header; name it or, {_NAME_THEM}"
                )
        if self._empty:
            raise self._not_an_arm(min(self._empty))
        if self._text:
            names = ", ".join(shown(self._first.sheet.header[place]) for place in self._text)
            warn(f"Skipped as text, not read as arms: {names}.")

    def _like_reward(self, cell: str, place: int) -> bool:
        if not self._amounts:
            return parse_number(cell) in (0, 1)
        # An index is on the left, and of whole numbers.
        return _is_amount(cell) and (place > min(self.arms) or not cell.isdigit())

    def _not_an_arm(self, place: int) -> SheetError:
        fault = "is not an amount" if self._amounts else "is not 0 or 1"
        if _is_amount(self._first.cells[place]):
            fault += "; if rewards are amounts, give --reward-cap"
        return self._first.refuse(place, f"{fault}; {_MEND}")


def _arms(first: Row, places: Sequence[int]) -> dict[str, int]:
    """Each arm's name, and the position of its column."""
    sheet, line = first.sheet, first.sheet.header_line
    # pandas numbers the columns that have no names, beside an index that has none either.
    indexed = not sheet.header[0] and first.cells[0]
    if places and not indexed and all(parse_number(sheet.header[p]) in (0, 1) for p in places):
        raise sheet.error(line, "this looks like rewards; add a header above that names the arms")
    arms: dict[str, int] = {}
    for place in places:
        name = arm_name(sheet, line, sheet.header[place])
        if arms.get(name) == place:
            raise ValueError(f"--arm-column names {shown(name)} twice")
        if name in arms:
            raise sheet.error(line, f"two columns are named {shown(name)}")
        arms[name] = place
    if not 2 <= len(arms) <= MAX_ARMS:
        raise sheet.error(
            line, f"a table has 2 to {MAX_ARMS:,} arms, a column each; found {len(arms):,}"
        )
    return arms


def arm_name(sheet: Sheet, line: int, cell: str) -> str:
    name = " ".join(cell.split())  # it may be wrapped within its cell
    # The joiners hold emoji and some scripts together.
    if len(name) > MAX_NAME or not name.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise sheet.error(
            line, f"an arm's name is up to {MAX_NAME} printable characters, not {shown(name)}"
        )
    return name
