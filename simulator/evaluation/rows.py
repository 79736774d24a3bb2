"""The rows of a decision log, in CSV or JSON Lines, checked one at a time."""

import json
import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from simulator.amounts.money import MAX_AMOUNT, NOT_AN_AMOUNT, Money
from simulator.context.cells import READ_UNASKED
from simulator.inputs.spreadsheet import HEAD_LINES, Sheet, SheetError, parse_number, shown

STATUSES = ("pending", "observed", "expired", "cancelled")
CONTEXT = "context"
LEAST_PROPENSITY = 1e-50  # squared weights must stay well within a float

# The export guards a name that a spreadsheet would run as a formula.
_GUARDED = re.compile(r"'[=+\-@\t\r']")
_JSON_ARRAY = re.compile(r"\[\s*\{")
# PostgreSQL exports t and f.
_WORDS = {"1": 1, "0": 0, "true": 1, "false": 0, "yes": 1, "no": 0, "t": 1, "f": 0}


class Columns(NamedTuple):
    """Where a log keeps each thing. One that was served under a stated split has no propensity."""

    arm: str = "arm"
    reward: str = "reward"
    propensity: str | None = "propensity"
    costs: bool = False  # whether the reward's column holds costs
    context: Sequence[str] = ()  # if none is named, the column `context` is read, if it is there

    @property
    def names(self) -> list[str]:
        return [name for name in (self.arm, self.reward, self.propensity) if name is not None]


class Logged(NamedTuple):
    """One decision. Another system's has no status, and is never restricted."""

    line: int
    arm: str
    propensity: float  # NaN under a stated split
    reward: float | None  # or the cost
    doubt: int  # about the reward's decimal mark, for `Money.settle`
    status: str | None
    restricted: bool
    has_total: bool  # as the rows of an experiment of amounts have
    context: Mapping[str, object]  # its cells, by column
    position: int | None = None  # in banditd's own log of a ranking


def read_rows(name: str, lines: Iterator[str], columns: Columns) -> tuple[Iterator[Logged], Money]:
    """The rows, and what their rewards have shown, so far, of how amounts are written."""
    for column in set(columns.context).intersection(columns.names):
        raise SheetError(_NOT_CONTEXT.format(shown(column)))
    head = list(islice(lines, HEAD_LINES))
    start = "".join(head).lstrip()
    if _JSON_ARRAY.match(start):
        raise SheetError(f"{name}: a JSON array; write one object a line, as jq -c '.[]' does")
    if start.startswith("{"):
        money = Money(name)
        return _from_json_lines(name, chain(head, lines), columns, money), money
    sheet = Sheet(name, chain(head, lines), (), optional=columns.names)
    for column in columns.names:
        if column not in sheet:
            raise sheet.missing(column, _how_to_name(columns, sheet))
    if columns.propensity is None and "propensity" in sheet:
        raise sheet.error(sheet.header_line, _HAS_PROPENSITIES)
    money = Money(name, sheet.delimiter)
    return sheet_rows(sheet, columns, money), money


def _how_to_name(columns: Columns, present: Container[str]) -> str:
    """Every flag that this file needs, so that one more try is enough."""
    flags = zip(
        ("--arm-column", "--reward-column", "--propensity-column"), columns.names, strict=False
    )
    fix = "name yours with " + ", ".join(flag for flag, name in flags if name not in present)
    if columns.propensity is not None and columns.propensity not in present:
        fix += ". An A/B test needs no propensity: state its split, as in --split even"
    return fix


def _outcome(cell: object, costs: bool, money: Money, line: int) -> tuple[float | None, int]:
    """A reward or a cost, and its doubt. The ValueError says what the cell is not."""
    if cell is None or cell == "":
        return None, 0
    if costs:
        if (cost := _number(cell)) not in (-1, 0, 1):
            raise ValueError("is not a cost of -1, 0 or 1")
        return cost, 0
    if isinstance(cell, str):
        word = _WORDS.get(cell.lower())
        return money.read(cell.strip(), line) if word is None else (word, 0)
    if not isinstance(cell, int | float) or not abs(cell) <= MAX_AMOUNT:
        raise ValueError(NOT_AN_AMOUNT)
    return cell, 0


def _with_fix(error: ValueError) -> str:
    if str(error) != NOT_AN_AMOUNT:
        return str(error)
    return "is not 0, 1 or an amount; write 0 if nothing was paid, or leave it blank if unknown"


def _yes_or_no(cell: object) -> float | None:
    value = _WORDS.get(cell.lower(), _number(cell)) if isinstance(cell, str) else _number(cell)
    return value if value in (0, 1) else None


def _number(cell: object) -> float | None:
    if isinstance(cell, str):
        return int(cell) if cell in ("0", "1") else parse_number(cell.strip())
    return cell if isinstance(cell, int | float) else None


_HAS_PROPENSITIES = "the log has its own propensities; leave out --split"
_NOT_A_PROPENSITY = "is not a probability above 0 and up to 1"
_NOT_CONTEXT = "column {} is not known before the choice, so it cannot be context"
_NOT_A_POSITION = "is not a position, which is a whole number from 1"
_NOT_A_STATUS = f"is none of {', '.join(STATUSES)}"


def _position(cell: object) -> int | None:
    if cell is None or cell == "":
        return None
    number = _number(cell) or 0
    if not 1 <= number < math.inf or number % 1:
        raise ValueError(_NOT_A_POSITION)
    return int(number)


def _context_places(sheet: Sheet, columns: Columns) -> dict[str, int]:
    headings = [heading.casefold() for heading in sheet.header]
    unnamed = {CONTEXT: headings.index(CONTEXT)} if CONTEXT in headings else {}
    for name in columns.context:
        if name not in sheet:
            raise sheet.missing(name, READ_UNASKED if unnamed else "")
        if sheet.position(name) in map(sheet.position, columns.names):
            raise SheetError(_NOT_CONTEXT.format(shown(name)))
    return {name: sheet.position(name) for name in columns.context} or unnamed


def sheet_rows(sheet: Sheet, columns: Columns, money: Money) -> Iterator[Logged]:
    ours = "status" in sheet and "restricted" in sheet
    has_total = ours and "total" in sheet
    ranked = ours and "position" in sheet
    about = _context_places(sheet, columns)
    for row in sheet:
        arm, cell, propensity = row.text(columns.arm), row.text(columns.reward), math.nan
        if not arm:
            raise row.refuse(columns.arm, "names no arm; fill it in, or remove the row")
        if columns.propensity is not None:
            propensity = row.number(columns.propensity)
            if not LEAST_PROPENSITY <= propensity <= 1:
                raise row.refuse(columns.propensity, _NOT_A_PROPENSITY)
        try:
            reward, doubt = _outcome(cell, columns.costs, money, row.line)
        except ValueError as error:
            raise row.refuse(columns.reward, _with_fix(error)) from None
        status, restricted = None, False
        if ours:
            if (status := row.text("status").lower()) not in STATUSES:
                raise row.refuse("status", _NOT_A_STATUS)
            restricted = row.text("restricted") != "false" and bool(row.binary("restricted"))
            if _GUARDED.match(arm):
                arm = arm[1:]
        try:
            position = _position(row.text("position")) if ranked else None
        except ValueError as error:
            raise row.refuse("position", str(error)) from None
        context = {name: row.cells[place] for name, place in about.items()}
        yield Logged(
            row.line,
            arm,
            propensity,
            reward,
            doubt,
            status,
            restricted,
            has_total,
            context,
            position,
        )


def _from_json_lines(
    name: str, lines: Iterator[str], columns: Columns, money: Money
) -> Iterator[Logged]:
    for line, text in enumerate(lines, 1):
        if text.isspace():
            continue
        try:
            yield _from_object(line, json.loads(text), columns, money)
        except (json.JSONDecodeError, RecursionError):
            raise SheetError(f"{name}, line {line}: not one whole JSON object") from None
        except ValueError as error:
            raise SheetError(f"{name}, line {line}: {error}") from None


def _from_object(line: int, record: object, columns: Columns, money: Money) -> Logged:
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")

    def refuse(field: str, cause: str) -> ValueError:
        return ValueError(f"in field {field!r}, {shown(json.dumps(record[field]))} {cause}")

    for field in columns.names:
        if field not in record:
            raise ValueError(f"no field {field!r}; {_how_to_name(columns, record)}")
    arm, propensity = record[columns.arm], math.nan
    if not isinstance(arm, str | int) or arm == "":
        raise refuse(columns.arm, "names no arm")
    if columns.propensity is not None:
        propensity = _number(record[columns.propensity]) or 0
        if not LEAST_PROPENSITY <= propensity <= 1:
            raise refuse(columns.propensity, _NOT_A_PROPENSITY)
    elif "propensity" in record:
        raise ValueError(_HAS_PROPENSITIES)
    try:
        reward, doubt = _outcome(record[columns.reward], columns.costs, money, line)
    except ValueError as error:
        raise refuse(columns.reward, _with_fix(error)) from None
    status, restricted = None, False
    if "status" in record and "restricted" in record:
        if (status := record["status"]) not in STATUSES:
            raise refuse("status", _NOT_A_STATUS)
        if (flag := _yes_or_no(record["restricted"])) is None:
            raise refuse("restricted", "is not 0 or 1")
        restricted = bool(flag)
    try:
        position = _position(record.get("position")) if status else None
    except ValueError as error:
        raise refuse("position", str(error)) from None
    has_total = status is not None and "total" in record
    context = {name: record.get(name) for name in columns.context or [CONTEXT]}
    return Logged(
        line, str(arm), propensity, reward, doubt, status, restricted, has_total, context, position
    )
