"""The decision log's rows, as CSV and as JSON Lines."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

_NEEDS_QUOTES = re.compile(r'[",;|\s]')
_TRUTH = ("false", "true")


class Row(NamedTuple):
    decision: str
    time: str
    arm: str
    propensity: float
    reward: float | None
    status: str
    holdout: bool
    restricted: bool
    more: Mapping[str, Any] = {}  # the columns that only some experiments have


COLUMNS = Row._fields[:-1]


def csv_header(more: Iterable[str] = ()) -> str:
    return ",".join([*COLUMNS, *more]) + "\n"


def as_csv(rows: Iterable[Row]) -> str:
    return "".join(
        f"{decision},{at},{_arm_cell(arm)},{propensity!r},{'' if reward is None else reward},"
        f"{status},{_TRUTH[holdout]},{_TRUTH[restricted]}{_more_cells(more) if more else ''}\n"
        for decision, at, arm, propensity, reward, status, holdout, restricted, more in rows
    )


def as_json_lines(rows: Iterable[Row]) -> str:
    # A template takes a quarter of the time of `json.dumps`, and only the arm needs quoting.
    return "".join(
        f'{{"decision":"{decision}","time":"{at}","arm":{_string(arm)},'
        f'"propensity":{propensity!r},"reward":{"null" if reward is None else reward},'
        f'"status":"{status}","holdout":{_TRUTH[holdout]},"restricted":{_TRUTH[restricted]}'
        f"{_more_fields(more) if more else ''}}}\n"
        for decision, at, arm, propensity, reward, status, holdout, restricted, more in rows
    )


def _more_cells(more: Mapping[str, Any]) -> str:
    return "".join(f",{_more_cell(value)}" for value in more.values())


def _more_cell(value: Any) -> str:
    if isinstance(value, str):
        return _cell(value)
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return '"' + text.replace('"', '""') + '"'


def _more_fields(more: Mapping[str, Any]) -> str:
    return "," + json.dumps(more, separators=(",", ":"))[1:-1]


@lru_cache(maxsize=2048)
def _string(arm: str) -> str:
    return json.dumps(arm)


def _cell(text: str) -> str:
    """Never a formula. An apostrophe is escaped too, so that one can always be taken off."""
    if text.startswith(tuple("=+-@\t\r'")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


_arm_cell = lru_cache(maxsize=2048)(_cell)
