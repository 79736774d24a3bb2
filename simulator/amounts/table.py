"""The cells of a table of amounts, where any number could pass for a reward."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from policies.arrays import Floats
from simulator.amounts.cap import about_holding, figure, suggest_cap
from simulator.amounts.money import Cells, is_total, parse_amount
from simulator.inputs.problem import Table
from simulator.inputs.spreadsheet import Row, shown

RISING_ROWS = 10  # amounts rise so many times running about once in four million tables
_LABEL = re.compile(r"(.*[\s_-])?(id|index|date|time|timestamp)|totals?|sum", re.IGNORECASE)


def read_cells(
    rows: Iterable[Row],
    first: Row,
    arms: Mapping[str, int],
    cap: float,
    named: bool,
    warn: Callable[[str], None],
) -> Table:
    """The amounts that count. `named` says that the user chose the arms' columns."""
    cells = Cells(first.sheet.name, first.sheet.delimiter)
    for row in rows:
        for place in arms.values():
            cells.add(row, place)
    table = cells.amounts().reshape(-1, len(arms))
    if is_total(table[-1].sum(), table.sum(), int(table.any(axis=1).sum())):
        raise row.error("this is the sum of the rows above; remove the row of totals")
    if not named:
        _check_columns(first, list(arms), table, warn)
    counts = ((table > 0).sum(), (table > cap).sum(), (table < 0).sum())
    for _, message in about_holding(cap, *map(int, counts)):
        warn(message)
    held: Table = (np.clip(table, 0, cap) + 0.0).tolist()  # adding zero turns -0.0 into 0.0
    return held


def how_to_cap(rows: Iterable[Row], places: Sequence[int]) -> str:
    """The fix for a table that has no cap, from the rest of its rows."""
    written = (parse_amount(row.cells[place]) for row in rows for place in places)
    sales = np.array([each.value for each in written if each and each.value > 0])
    like = f", such as {figure(suggest_cap(sales)).replace(',', '')}" if len(sales) else ""
    return f"if rewards are amounts, give --reward-cap{like}"


def _check_columns(
    first: Row, names: Sequence[str], table: Floats, warn: Callable[[str], None]
) -> None:
    sheet = first.sheet
    for name, steps in zip(names, np.diff(table, axis=0).T, strict=True):
        counts_up = len(steps) > 1 and (steps == 1).all()
        if _LABEL.fullmatch(name) or counts_up or (len(steps) >= RISING_ROWS and (steps > 0).all()):
            raise sheet.error(
                sheet.header_line,
                f"column {shown(name)} does not look like an arm's amounts; "
                "name the columns that are with --arm-column",
            )
    if all(parse_amount(name) for name in names):
        warn(
            f"Read line {sheet.header_line} as the arms' names. "
            "If it holds amounts, add a header above it."
        )
