"""Where a log's row keeps its context: in named columns, or as a JSON object in one."""

import json
from collections.abc import Mapping
from contextlib import suppress

from simulator.context.columns import Cell
from simulator.inputs.spreadsheet import shown

READ_UNASKED = (
    "the features inside a column named context need no --context, "
    "and --type FEATURE=skip leaves one out"
)


class Typed(str):
    """The name of a field of a JSON object, whose values carry their types."""


def context_of(cells: Mapping[str, Cell], named: bool) -> Mapping[str, Cell]:
    """Only a column that the user `named` is a feature itself. A bad cell is a ValueError."""
    context: dict[str, Cell] = {}
    for name, cell in cells.items():
        value = _object(name, cell) if isinstance(cell, str) and cell.startswith("{") else cell
        if isinstance(value, dict):
            context.update(zip(map(Typed, value), value.values(), strict=True))
        elif named and value not in (None, ""):
            context[name] = value
    return context


def _object(name: str, text: str) -> Cell:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    raise ValueError(f"in column {shown(name)}, {shown(text)} is not a whole JSON object")
