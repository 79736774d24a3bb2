"""A file of past tests: a row for each arm of each test, with its impressions and clicks."""

from pathlib import Path
from unicodedata import normalize

from policies.arrays import MAX_ARMS
from simulator.inputs.means import PastTests
from simulator.inputs.spreadsheet import open_sheet, shown

COLUMNS = ("test_id", "arm", "impressions", "clicks")
MAX_ROWS = 1_000_000


def read_past_tests(path: Path | str) -> PastTests:
    """An arm's click rate becomes its true mean. A ValueError names the line and the cause."""
    tests: dict[str, dict[str, float]] = {}
    first_lines: dict[str, int] = {}
    with open_sheet(path, COLUMNS) as sheet:
        for number, row in enumerate(sheet, 1):
            if number > MAX_ROWS:
                raise row.error(f"the file is over the limit of {MAX_ROWS:,} rows")
            for column in ("test_id", "arm"):
                if not row.text(column):
                    raise row.refuse(column, f"does not say which {column} the row is for")
            test, arm = (normalize("NFC", row.text(column)) for column in ("test_id", "arm"))
            impressions, clicks = row.count("impressions"), row.count("clicks")
            if impressions == 0:
                raise row.refuse("impressions", "gives no rate; remove the row")
            if clicks > impressions:
                raise row.refuse("clicks", f"is more than the {impressions:,} impressions")
            rates = tests.setdefault(test, {})
            first_lines.setdefault(test, row.line)
            if arm in rates:
                raise row.error(f"test {shown(test)} already has a row for arm {shown(arm)}")
            if len(rates) == MAX_ARMS:
                raise row.error(f"test {shown(test)} is over the limit of {MAX_ARMS:,} arms")
            rates[arm] = clicks / impressions
        if not tests:
            raise sheet.error(sheet.header_line, "no tests follow the header")
        for test, rates in tests.items():
            # Most likely a mistyped id or a row of totals, and its regret of 0 would flatter.
            if len(rates) < 2:
                raise sheet.error(first_lines[test], f"test {shown(test)} has only this one arm")
    return PastTests([tuple(rates.values()) for rates in tests.values()])
