"""A file of past tests: a row for each arm of each test, with its impressions and clicks."""

import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from policies.arrays import MAX_ARMS
from simulator.inputs.means import PastTests
from simulator.inputs.spellings import alike, spelling_warning
from simulator.inputs.spreadsheet import Row, Sheet, open_sheet, shown

# Each column, and what the summaries of A/B tools call it.
COLUMNS = {
    "test_id": ("test", "test_name", "experiment", "experiment_id", "experiment_name"),
    "arm": ("variant", "variation", "version", "group"),
    "impressions": ("visitors", "users", "sessions", "views", "trials"),
    "clicks": ("conversions", "successes"),
}
MAX_ROWS = 1_000_000

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)


class Counts(NamedTuple):
    line: int
    impressions: int
    clicks: int


Test = dict[str, Counts]  # by arm


def read_past_tests(path: Path | str, warn: Callable[[str], None] = lambda _: None) -> PastTests:
    """An arm's click rate becomes its true mean. A ValueError names the line and the cause."""
    tests: dict[str, Test] = {}
    with open_sheet(path, optional=[*COLUMNS, *chain(*COLUMNS.values())]) as sheet:
        columns = _columns(sheet)
        for number, row in enumerate(sheet, 1):
            if number > MAX_ROWS:
                raise row.error(f"the file is over the limit of {MAX_ROWS:,} rows")
            _add(row, columns, tests)
    if not tests:
        raise sheet.error(sheet.header_line, "no tests follow the header")

    lines = {name: next(iter(test.values())).line for name, test in tests.items()}
    arms = (alike({arm: counts.line for arm, counts in test.items()}) for test in tests.values())
    for kind, pairs in (("tests", alike(lines)), ("arms", chain.from_iterable(arms))):
        if message := spelling_warning(kind, pairs):
            warn(message)
    for name, test in tests.items():
        _drop_total(sheet, test, warn)
        # Most likely a mistyped id or a row of totals, and its regret of 0 would flatter.
        if len(test) < 2:
            raise sheet.error(
                lines[name], f"{_called(name)} has only this one arm; add another, or remove it"
            )
    if "test_id" not in columns and len(list(filter(None, sheet.header))) > len(columns):
        warn("Read as one test. If a column tells several tests apart, name it test_id.")
    return PastTests(
        [tuple(arm.clicks / arm.impressions for arm in test.values()) for test in tests.values()]
    )


def _columns(sheet: Sheet) -> dict[str, str]:
    """The file's name for each column. A summary of one test needs no test_id."""
    if all(column in sheet for column in COLUMNS):
        return {column: column for column in COLUMNS}
    columns = {}
    for column, others in COLUMNS.items():
        found = [name for name in (column, *others) if name in sheet]
        if len(found) > 1:
            raise sheet.error(
                sheet.header_line,
                f"both {found[0]!r} and {found[1]!r} could be the {column}; remove or rename one",
            )
        if found:
            columns[column] = found[0]
        elif column != "test_id":
            raise sheet.missing(column, f"it may also be named {', '.join(others)}")
    return columns


def _add(row: Row, columns: dict[str, str], tests: dict[str, Test]) -> None:
    def name(column: str) -> str:
        if not (text := row.text(columns[column])):
            raise row.refuse(
                columns[column],
                f"does not say which {column} the row is for; fill it in, or remove the row",
            )
        return normalize("NFC", text)

    test_id, arm = name("test_id") if "test_id" in columns else "", name("arm")
    impressions, clicks = row.count(columns["impressions"]), row.count(columns["clicks"])
    if impressions == 0:
        raise row.refuse(columns["impressions"], "gives no rate; remove the row")
    if clicks > impressions:
        raise row.refuse(
            columns["clicks"], f"is more than the {impressions:,} {columns['impressions']}"
        )
    test = tests.setdefault(test_id, {})
    if arm in test:
        raise row.error(
            f"{_called(test_id)} already has a row for arm {shown(arm)}, on line {test[arm].line}; "
            "add the two up, or give each its own test_id"
        )
    if len(test) == MAX_ARMS:
        raise row.error(f"{_called(test_id)} is over the limit of {MAX_ARMS:,} arms")
    test[arm] = Counts(row.line, impressions, clicks)


def _drop_total(sheet: Sheet, test: Test, warn: Callable[[str], None]) -> None:
    """A total has the shape of an arm. Only its name and its sums together prove it one."""
    _, impressions, clicks = map(sum, zip(*test.values(), strict=True))
    for arm, counts in list(test.items()):
        adds_up = (2 * counts.impressions, 2 * counts.clicks) == (impressions, clicks)
        if _TOTAL.fullmatch(arm):
            if not adds_up:
                raise sheet.error(
                    counts.line,
                    f"{shown(arm)} is not the sum of the other arms; "
                    "remove the row, or rename it if it is an arm",
                )
            del test[arm]
        elif adds_up and len(test) > 2:
            warn(
                f"Read {shown(arm)} (line {counts.line}) as an arm, though it is the sum of the "
                "others. If it is a total, remove it."
            )


def _called(test_id: str) -> str:
    return f"test {shown(test_id)}" if test_id else "the test"
