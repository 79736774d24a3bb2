"""A user's own table of potential rewards: a column per arm and a row per round."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from policies.arrays import MAX_ARMS
from simulator.inputs.problem import MAX_CELLS, ReplayProblem, Table
from simulator.inputs.spreadsheet import Sheet, SheetError, open_sheet, parse_number, shown

MAX_NAME = 200
ROUND_COLUMN = "round"


@dataclass(frozen=True)
class RewardTable:
    arms: tuple[str, ...]
    rows: Table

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
        played = RewardTable(rewards.arms, rewards.rows[:horizon])
        return cls(played.means, len(played.rows), seeds, played)

    @property
    def arms(self) -> tuple[str, ...]:
        return self.rewards.arms

    def table(self, seed: int) -> Table:
        return self.rewards.rows


def read_table(path: Path | str) -> RewardTable:
    """Raises `SheetError`, a ValueError that names the line and the cause."""
    with open_sheet(path) as sheet:
        arms = _arms(sheet)
        unnamed = [place for place, name in enumerate(sheet.header) if not name]
        rows: Table = []
        for row in sheet:
            for place in unnamed:
                if row.cells[place]:
                    raise row.error(f"column {place + 1} has a value but no name in the header")
            if (len(rows) + 1) * len(arms) > MAX_CELLS:
                raise row.error(f"the table is over the limit of {MAX_CELLS:,} cells")
            try:
                rows.append([row.binary(place) for place in arms.values()])
            except SheetError as error:
                hint = "" if rows else "; every column is read as an arm, so remove any that is not"
                raise SheetError(f"{error}{hint}") from None
        if not rows:
            raise sheet.error(sheet.header_line, "no rows of rewards follow the header")
    return RewardTable(tuple(arms), rows)


def _arms(sheet: Sheet) -> dict[str, int]:
    """Each arm's name, and the position of its column."""
    line = sheet.header_line
    arms: dict[str, int] = {}
    if all(parse_number(cell) in (0, 1) for cell in sheet.header if cell):
        raise sheet.error(line, "this looks like rewards; add a header above that names the arms")
    for place, cell in enumerate(sheet.header):
        name = " ".join(cell.split())  # a heading may be wrapped within its cell
        if not name or name.casefold() == ROUND_COLUMN:
            continue
        if name in arms:
            raise sheet.error(line, f"two columns are named {shown(name)}")
        # The joiners hold emoji and some scripts together.
        if (
            len(name) > MAX_NAME
            or not name.replace("\u200c", "").replace("\u200d", "").isprintable()
        ):
            raise sheet.error(
                line, f"an arm's name is up to {MAX_NAME} printable characters, not {shown(name)}"
            )
        arms[name] = place
    if not 2 <= len(arms) <= MAX_ARMS:
        raise sheet.error(
            line, f"a table has 2 to {MAX_ARMS:,} arms, a column each; found {len(arms):,}"
        )
    return arms
