import doctest
from datetime import UTC, datetime

import pytest

from simulator.inputs import ids, times
from simulator.inputs.spreadsheet import SheetError
from simulator.inputs.times import Times, parse_zone


def read(*cells, order=None, zone="Europe/Berlin"):
    column = Times("in.csv", order, zone and parse_zone(zone))
    for line, cell in enumerate(cells, 2):
        column.see(cell, line)
    column.settle()
    return column.read(cells[0])


@pytest.mark.parametrize("module", [ids, times])
def test_the_examples(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-03-01T13:30:00Z"],
        ["2026-03-01 14:30"],
        ["2026-03-01 08:00:00.000 -0530"],
        ["2026-03-01 13:30:00+00"],
        ["2026-03-01 13:30:00 UTC"],
        ["2026/3/1 15:30 GMT+2"],
        ["2026年3月1日 14:30"],
        ["01.03.26 14:30", "13.03.26 09:00"],
        ["3/1/2026 2:30\u202fPM", "soon", "3/13/2026"],
        ["1-Mar-26 14:30"],
        ["Sunday, March 1, 2026 at 2:30 p.m."],
        ["46082,6041666667"],
        ["1772371800"],
        ["1772371800000"],
    ],
    ids=lambda cells: ascii(cells[0]),
)
def test_one_moment_however_it_is_written(cells):
    assert read(*cells) == datetime(2026, 3, 1, 13, 30, tzinfo=UTC)


def test_flags_midnight_and_bare_dates():
    assert str(read("1/3/26 12:05 AM", order="mdy", zone="-03:30")) == "2026-01-03 03:35:00+00:00"
    assert str(read("1/3/26 12:05 PM", order="dmy", zone="UTC")) == "2026-03-01 12:05:00+00:00"
    assert str(read("3/3/2020")) == "2020-03-03 22:59:59+00:00"
    assert read(f"{datetime.now(UTC):%Y-%m-%d}", zone="UTC") <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("cells", "flags", "message"),
    [
        (["3/3/2026", "1/3/2026"], {}, "line 3: '1/3/2026' reads two ways; give --date-order"),
        (["13/3/2026", "3/13/2026"], {"order": "dmy"}, "line 3: .* month first, but .* line 2"),
        (["1/3/2026", "13/3/2026"], {"order": "mdy"}, "line 3: .* does not fit --date-order mdy"),
        (["2026-03-01T13:30Z", "2026-03-01 14:30"], {"zone": None}, "line 3: .*--timezone"),
    ],
)
def test_a_doubt_refuses_the_column(cells, flags, message):
    with pytest.raises(SheetError, match=message):
        read(*cells, **flags)


@pytest.mark.parametrize(
    "cell",
    [
        *["31/02/2026", "2026-03-01 14:30 EST", "2026-03-01 13:00 PM", "30:00.0", "####"],
        *["0001-01-01 00:00", "2026-10-25 02:30", "2026-03-29 02:30", "2026-03-01 14:30+99"],
    ],
)
def test_what_is_not_one_moment_is_refused(cell):
    with pytest.raises(ValueError, match=r"^is not a date|^falls where the clocks change"):
        read(cell)
