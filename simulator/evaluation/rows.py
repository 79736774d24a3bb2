"""The rows of a decision log, in CSV or JSON Lines, checked one at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from simulator.inputs.spreadsheet import HEAD_LINES, Sheet, SheetError, parse_number, shown

STATUSES = ("pending", "observed", "expired", "cancelled")
LEAST_PROPENSITY = 1e-50  # squared weights must stay well within a float

# The export guards a name that a spreadsheet would run as a formula.
_GUARDED = re.compile(r"'[=+\-@\t\r']")


class Columns(NamedTuple):
    arm: str = "arm"
    reward: str = "reward"
    propensity: str = "propensity"


class Logged(NamedTuple):
    """One decision. Another system's has no status, and is never restricted."""

    line: int
    arm: str
    propensity: float
    reward: int | None
    status: str | None
    restricted: bool


def read_rows(name: str, lines: Iterator[str], columns: Columns) -> Iterator[Logged]:
    head = list(islice(lines, HEAD_LINES))
    if "".join(head).lstrip().startswith("{"):
        return _from_json_lines(name, chain(head, lines), columns)
    try:
        return _from_sheet(Sheet(name, chain(head, lines), columns), columns)
    except SheetError as error:
        if "no column" in str(error):
            raise SheetError(f"{error}; {_NAME_THEM}") from None
        raise


_NAME_THEM = "name yours with --arm-column, --reward-column and --propensity-column"
_NOT_A_PROPENSITY = "is not a probability above 0 and up to 1"
_NOT_A_STATUS = f"is none of {', '.join(STATUSES)}"


def _from_sheet(sheet: Sheet, columns: Columns) -> Iterator[Logged]:
    ours = "status" in sheet and "restricted" in sheet
    for row in sheet:
        arm, propensity = row.text(columns.arm), row.number(columns.propensity)
        if not arm:
            raise row.refuse(columns.arm, "names no arm")
        if not LEAST_PROPENSITY <= propensity <= 1:
            raise row.refuse(columns.propensity, _NOT_A_PROPENSITY)
        reward = row.binary(columns.reward) if row.text(columns.reward) else None
        status, restricted = None, False
        if ours:
            if (status := row.text("status").lower()) not in STATUSES:
                raise row.refuse("status", _NOT_A_STATUS)
            restricted = row.text("restricted") != "false" and bool(row.binary("restricted"))
            if _GUARDED.match(arm):
                arm = arm[1:]
        yield Logged(row.line, arm, propensity, reward, status, restricted)


def _from_json_lines(name: str, lines: Iterator[str], columns: Columns) -> Iterator[Logged]:
    for line, text in enumerate(lines, 1):
        if text.isspace():
            continue
        try:
            yield _from_object(line, json.loads(text), columns)
        except (json.JSONDecodeError, RecursionError):
            raise SheetError(f"{name}, line {line}: not one whole JSON object") from None
        except ValueError as error:
            raise SheetError(f"{name}, line {line}: {error}") from None


def _from_object(line: int, record: object, columns: Columns) -> Logged:
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")

    def refuse(field: str, cause: str) -> ValueError:
        return ValueError(f"in field {field!r}, {shown(json.dumps(record[field]))} {cause}")

    def number(field: str) -> float | None:
        value = record[field]
        if isinstance(value, str):
            return parse_number(value)
        return value if isinstance(value, int | float) else None

    def binary(field: str) -> int:
        if (value := number(field)) not in (0, 1):
            raise refuse(field, "is not 0 or 1")
        return int(value == 1)

    for field in columns:
        if field not in record:
            raise ValueError(f"no field {field!r}; {_NAME_THEM}")
    arm, propensity = record[columns.arm], number(columns.propensity)
    if not isinstance(arm, str | int) or arm == "":
        raise refuse(columns.arm, "names no arm")
    if propensity is None or not LEAST_PROPENSITY <= propensity <= 1:
        raise refuse(columns.propensity, _NOT_A_PROPENSITY)
    reward = None if record[columns.reward] in (None, "") else binary(columns.reward)
    status, restricted = None, False
    if "status" in record and "restricted" in record:
        if (status := record["status"]) not in STATUSES:
            raise refuse("status", _NOT_A_STATUS)
        restricted = bool(binary("restricted"))
    return Logged(line, str(arm), propensity, reward, status, restricted)
