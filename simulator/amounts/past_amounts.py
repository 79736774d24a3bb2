"""A file of real amounts: a shop's orders, or a past test's visitors with the arm that each saw."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from policies.arrays import MAX_ARMS, Floats
from simulator.amounts.money import Cells, is_total, parse_amount
from simulator.inputs.past_tests import COLUMNS
from simulator.inputs.spellings import alike, spelling_warning
from simulator.inputs.spreadsheet import Sheet, open_sheet, shown

AMOUNT_NAMES = (
    *("amount", "revenue", "spend", "sales", "value", "total"),
    *("order_value", "order_total", "score", "reward"),
)
ARM_NAMES = ("arm", *COLUMNS["arm"], "segment", "treatment")
MAX_ROWS = 10_000_000


@dataclass(frozen=True)
class PastAmounts:
    arm_column: str | None
    by_arm: dict[str, Floats]  # in the order of their names; a file with no arms has one, ""


def read_amounts(
    path: Path | str,
    amount_column: str | None = None,
    arm_column: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> PastAmounts:
    """A column that is not named is looked for by its usual names.

    Raises `SheetError`, a ValueError that names the line and the cause.
    """
    named = [name for name in (amount_column, arm_column) if name is not None]
    with open_sheet(path, named, optional=[*AMOUNT_NAMES, *ARM_NAMES]) as sheet:
        amount = _amount_position(sheet) if amount_column is None else sheet.position(amount_column)
        if arm_column is None:
            arm = _find(sheet, ARM_NAMES, "arm", "--arm-column")
        else:
            arm = sheet.position(arm_column)
        if arm == amount:
            raise ValueError("the arm and the amount need a column each")
        cells, owners = Cells(sheet.name, sheet.delimiter), array("h")
        numbers: dict[str, int] = {}
        lines: dict[str, int | None] = {}
        for row in sheet:
            if len(owners) == MAX_ROWS:
                raise row.error(f"the file is over the limit of {MAX_ROWS:,} rows")
            name = "" if arm is None else row.cells[arm]
            if name not in numbers:
                if arm is not None and not name:
                    raise row.refuse(arm, "names no arm; fill it in, or remove the row")
                if len(numbers) == MAX_ARMS:
                    raise row.error(f"over {MAX_ARMS:,} arms; name their column with --arm-column")
                numbers[name], lines[name] = len(numbers), row.line
            cells.add(row, amount)
            owners.append(numbers[name])

    amounts = cells.amounts()
    if not (amounts > 0).any():
        raise sheet.error(
            sheet.header_line, f"no amount above 0 under {shown(sheet.header[amount])}"
        )
    if is_total(amounts[-1], amounts.sum(), int(np.count_nonzero(amounts))):
        raise row.refuse(amount, "is the sum of the others; remove the row of totals")
    if message := spelling_warning("arms", alike(lines)):
        warn(message)
    owner = np.asarray(owners)
    return PastAmounts(
        None if arm is None else sheet.header[arm],
        {name: amounts[owner == numbers[name]] for name in sorted(numbers)},
    )


def _amount_position(sheet: Sheet) -> int:
    if all(name in sheet for name in ("propensity", "reward", "total")):  # an agent's own log
        return sheet.position("reward")
    if (found := _find(sheet, AMOUNT_NAMES, "amount", "--reward-column")) is not None:
        return found
    if all(parse_amount(cell) for cell in sheet.header):
        raise sheet.error(sheet.header_line, "this looks like an amount; add a header, 'amount'")
    if len(sheet.header) > 1:
        raise sheet.missing("amount", "name yours with --reward-column")
    return 0


def _find(sheet: Sheet, names: Sequence[str], kind: str, flag: str) -> int | None:
    found = [name for name in names if name in sheet]
    if len(found) > 1 and kind not in found:
        raise sheet.error(
            sheet.header_line,
            f"both {found[0]!r} and {found[1]!r} could be the {kind}; name one with {flag}",
        )
    return sheet.position(found[0]) if found else None
