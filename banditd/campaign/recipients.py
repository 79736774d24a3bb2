"""The rows of `banditd assign`, read as chooses."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from banditd.campaign.cells import Numbers, decision_of, vector
from banditd.campaign.source import Source
from banditd.terminal import BAD_INPUT, fail, notify
from banditd_client import Choose, Experiment
from simulator.context.columns import NO_NUMBER
from simulator.inputs.ids import read_id, unguarded
from simulator.inputs.spreadsheet import Row, column_key

ADDED = ("arm", "decision_id")
TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal")


class Recipients:
    """Making one reads the whole file. A SheetError then means that it cannot be read."""

    def __init__(self, state: Experiment, path: Path, encoding: str, flags: Sequence[str]) -> None:
        self._name, features = state["name"], state.get("context") or {}
        self.source = source = Source(path, encoding, ["unit", *ADDED, *features], flags)
        source.check(["unit", *features])
        source.require("unit")
        self.headings: dict[int, str] = {}  # of the columns that the file lacks, by position
        self.places = [self._place(field) for field in ADDED]
        self._numbers: dict[str, Numbers] = {}
        self._readers = {
            name: self._reader(name, kind)
            for name, kind in features.items()
            if name in source.places
        }
        self._last_line = 0
        self.rows = self._survey()
        if absent := [name for name in features if name not in source.places]:
            notify(f"no column for these features, so they are missing: {', '.join(absent)}")

    def request(self, row: Row) -> Choose | None:
        """None if the row has its decision. A SheetError refuses this row alone."""
        source = self.source
        decision = source.read(row, "decision_id", partial(decision_of, self._name))
        if decision:
            return None
        if source.text(row, "arm"):
            fix = "empty it, or name a new column with --column arm=COLUMN"
            raise source.refuse(row, "arm", f"has no decision id beside it; {fix}")
        if not (unit := source.read(row, "unit", read_id)):
            raise source.refuse(row, "unit", "is not a unit")
        if row.line == self._last_line and unit.lower().rstrip(":") in TOTALS:
            raise source.refuse(row, "unit", "starts a row of totals; remove it")
        context = {name: read(row) for name, read in self._readers.items()}
        return Choose(self._name, unit=unit, context=context or None)

    def _place(self, field: str) -> int:
        names = self.source.names
        others = (name for each, name in names.items() if each != field)
        if not names[field] or column_key(names[field]) in map(column_key, others):
            fail(f"{field} needs a column of its own; give --column {field}=COLUMN", BAD_INPUT)
        if field in self.source.places:
            return self.source.places[field]
        place = len(self.source.sheet.header) + len(self.headings)
        self.headings[place] = names[field]
        return place

    def _reader(self, name: str, kind: str | Mapping[str, Any]) -> Callable[[Row], object]:
        source = self.source
        if isinstance(kind, Mapping) and kind["type"] == "vector":
            return lambda row: source.read(row, name, partial(vector, size=kind["size"]))
        if kind == "category":  # NA is a country, so only a blank is missing
            return lambda row: _category(source.cell(row, name))
        numbers = self._numbers[name] = Numbers(str(source.path), source.sheet.delimiter)
        return lambda row: source.read(
            row, name, lambda text: None if text.lower() in NO_NUMBER else numbers.read(text)
        )

    def _survey(self) -> int:
        rows = 0
        for row in self.source.rows():
            rows, self._last_line = rows + 1, row.line
            for name, numbers in self._numbers.items():
                numbers.see(row, self.source.places[name])
        for numbers in self._numbers.values():
            numbers.settle()
        return rows


def _category(cell: str) -> str | None:
    """A spreadsheet's TRUE is the value that an application sends as true."""
    return cell.lower() if cell in ("TRUE", "FALSE", "True", "False") else unguarded(cell) or None
