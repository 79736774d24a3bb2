"""A column of dates and times as spreadsheets write them. The whole column decides how to read it.

>>> times = Times("orders.csv", zone=UTC)
>>> times.see("01/02/2026 9:30 PM", line=2), times.see("13/02/2026 10:00", line=3), times.settle()
(None, None, None)
>>> times.read("01/02/2026 9:30 PM").isoformat()
'2026-02-01T21:30:00+00:00'
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from unicodedata import normalize
from zoneinfo import ZoneInfo

from simulator.inputs.spreadsheet import SheetError, shown

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
NOT_A_TIME = "is not a date and time, such as 2026-03-01 14:30"

_SERIAL_ZERO = datetime(1899, 12, 30)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_OFFSET = r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?"
_CLOCK = re.compile(
    r"(?P<date>.+?)(?:t|,? |,? at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?:(?P<half>[ap])\.?m\.?)? ?"
    rf"(?P<zone>z|utc|gmt|{_OFFSET})?"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_DATE = re.compile(r"(\d{1,4}|[a-z]{3,9})[-/., 年]+(\d\d?|[a-z]{3,9})[-/., 月]+(\d{1,4})[.日]?")
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_UNIX = re.compile(r"(\d{10})(?:\.(\d+)|(\d{3}))?")


class Written(NamedTuple):
    days: dict[str, date]  # in each order that gives a real day
    clock: time | None
    zone: tzinfo | None


def parse_zone(text: str) -> tzinfo:
    """A name such as Europe/Berlin, or an offset. Otherwise a ValueError."""
    if text.lower() in ("z", "utc", "gmt"):
        return UTC
    if offset := re.fullmatch(_OFFSET, text.lower()):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        return ZoneInfo(text)
    except (KeyError, OSError) as error:
        raise ValueError(text) from error


class Times:
    """Every cell is seen, then the column is settled, and then any cell can be read."""

    def __init__(self, name: str, order: str | None = None, zone: tzinfo | None = None) -> None:
        self.has_bare_dates = False
        self._name, self._order, self._zone = name, order, zone
        self._first: dict[str, tuple[int, str]] = {}  # the first line and cell of each kind

    def see(self, text: str, line: int) -> None:
        with suppress(ValueError):  # `read` refuses that cell alone
            days, clock, zone = _parse(text)
            if len(days) == 1:
                self._first.setdefault(next(iter(days)), (line, text))
            elif days[DAY_FIRST] != days[MONTH_FIRST]:
                self._first.setdefault("two ways", (line, text))
            if zone is None:
                self._first.setdefault("local", (line, text))
            self.has_bare_dates |= clock is None

    def settle(self) -> None:
        """A SheetError if the column leaves a doubt that no flag has answered."""
        proven = [order for order in (DAY_FIRST, MONTH_FIRST) if order in self._first]
        if len(proven) == 2:
            line, text = self._first[DAY_FIRST]
            cause = f"has the month first, but {shown(text)} on line {line} the day"
            raise self._error(MONTH_FIRST, f"{cause}; write all dates one way")
        if proven and self._order not in (None, *proven):
            raise self._error(proven[0], f"does not fit --date-order {self._order}")
        if not (proven or self._order) and "two ways" in self._first:
            fix = "give --date-order dmy if the day is first, or mdy if the month is"
            raise self._error("two ways", f"reads two ways; {fix}")
        if self._zone is None and "local" in self._first:
            raise self._error("local", "has no time zone; give --timezone, as UTC or Europe/Berlin")
        self._order = proven[0] if proven else self._order

    def read(self, text: str) -> datetime:
        """A bare date is the last moment of it so far. The ValueError says what the cell is."""
        try:
            days, clock, zone = _parse(text)
            day, zone = days[self._order or DAY_FIRST], zone or self._zone
            moment = datetime.combine(day, time(23, 59, 59) if clock is None else clock, zone)
            in_utc = moment.astimezone(UTC)
        except (ValueError, KeyError, OverflowError):
            raise ValueError(NOT_A_TIME) from None
        if clock is None:
            return datetime.now(UTC) if day == datetime.now(zone).date() else in_utc
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(f"falls where the clocks change in {zone}; write its offset after it")
        return in_utc

    def _error(self, kind: str, cause: str) -> SheetError:
        line, text = self._first[kind]
        return SheetError(f"{self._name}, line {line}: {shown(text)} {cause}")


def _parse(text: str) -> Written:
    text = " ".join(normalize("NFKC", text).lower().split())
    if len(text) > 80:
        raise ValueError(text)
    if unix := _UNIX.fullmatch(text):
        seconds = float(f"{unix[1]}.{unix[2] or unix[3] or 0}")
        moment = datetime.fromtimestamp(seconds, UTC)
        return Written(_either(moment.date()), moment.time(), UTC)
    if serial := _SERIAL.fullmatch(text):
        moment = _SERIAL_ZERO + timedelta(seconds=round(86_400 * float(text.replace(",", "."))))
        return Written(_either(moment.date()), moment.time() if serial[1] else None, None)
    if not (found := _CLOCK.fullmatch(text)):
        return Written(_days(text), None, None)
    hour = int(found["hour"])
    if found["half"]:
        if hour > 12:
            raise ValueError(text)
        hour = hour % 12 + 12 * (found["half"] == "p")
    microsecond = int((found["fraction"] or "")[:6].ljust(6, "0"))
    clock = time(hour, int(found["minute"]), int(found["second"] or 0), microsecond)
    zone = parse_zone(found["zone"]) if found["zone"] else None
    return Written(_days(found["date"]), clock, zone)


def _days(text: str) -> dict[str, date]:
    if not (found := _DATE.fullmatch(_WEEKDAY.sub("", text))):
        raise ValueError(text)
    first, second, last = found.groups()
    if first.isalpha():
        return _either(_day(last, first, second))
    if len(first) == 4:
        return _either(_day(first, second, last))
    if second.isalpha():
        return _either(_day(last, second, first))
    days = {}
    for order, month, day in ((DAY_FIRST, second, first), (MONTH_FIRST, first, second)):
        with suppress(ValueError):
            days[order] = _day(last, month, day)
    if not days:
        raise ValueError(text)
    return days


def _day(year: str, month: str, day: str) -> date:
    if len(year) not in (2, 4):
        raise ValueError(year)
    named = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)]
    return date(int(year) + 2000 * (len(year) == 2), named[0] if named else int(month), int(day))


def _either(day: date) -> dict[str, date]:
    return {DAY_FIRST: day, MONTH_FIRST: day}
