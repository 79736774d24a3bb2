"""A file of real amounts: a shop's orders, or a past test's visitors with the arm that each saw."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from policies.arrays import MAX_ARMS, Floats
from simulator.amounts.money import Cells, Money, is_total, parse_amount
from simulator.evaluation.log import spooled
from simulator.evaluation.rows import Columns, sheet_rows
from simulator.inputs.past_tests import COLUMNS
from simulator.inputs.spellings import alike, spelling_warning
from simulator.inputs.spreadsheet import Sheet, open_sheet, shown

AMOUNT_NAMES = (
    *("amount", "revenue", "spend", "sales", "value", "total"),
    *("order_value", "order_total", "score", "reward"),
)
ARM_NAMES = ("arm", *COLUMNS["arm"], "segment", "treatment")
OWN_LOG = ("propensity", "status", "restricted")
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
        if all(name in sheet for name in OWN_LOG):
            columns = Columns(arm_column or "arm", amount_column or "reward")
            return _from_own_log(sheet, columns, warn)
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


def _from_own_log(sheet: Sheet, columns: Columns, warn: Callable[[str], None]) -> PastAmounts:
    """The rows that `evaluate` would use: an open window holds the sales but not yet the zeros."""
    money = Money(sheet.name, sheet.delimiter)
    rows = sheet_rows(sheet, columns, money)
    with spooled(sheet.name, rows, money, columns, {}) as log:
        if log.used > MAX_ROWS:
            raise ValueError(f"{sheet.name} is over the limit of {MAX_ROWS:,} rows")
        used = np.concatenate(list(log.chunks()))
    if not used["reward"].any():
        raise sheet.error(sheet.header_line, f"no amount above 0 under {shown(columns.reward)}")
    if log.left_out:
        warn(f"Left out {log.rows - log.used:,} of {log.rows:,} rows: {log.why_left_out()}.")
    if log.contexts:
        warn(
            "The arms were chosen by context, so each arm's rows are of the visitors that it "
            "suits, and flatter it. For each arm's mean over everyone, use banditd evaluate."
        )
    by_arm = {name: used["reward"][used["arm"] == log.arms[name]] for name in sorted(log.arms)}
    # To 12 places of a cap, so that an amount at the cap does not come back just over it.
    places = 12 - math.ceil(math.log10(log.cap))
    amounts = {name: (own * log.cap).round(places) for name, own in by_arm.items() if len(own)}
    return PastAmounts(columns.arm, amounts)


def _amount_position(sheet: Sheet) -> int:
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
