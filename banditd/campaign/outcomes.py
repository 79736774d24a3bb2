"""The rows of `banditd observe`, read as observes."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from banditd.campaign.cells import Numbers, decision_of, truth
from banditd.campaign.source import Source
from banditd.terminal import notify
from banditd_client import Experiment, Observe
from simulator.inputs.ids import read_id, unguarded
from simulator.inputs.spreadsheet import Row, SheetError, shown
from simulator.inputs.times import Times

FIELDS = (
    *("unit", "decision_id", "reward", "cancel", "arm"),
    *("event_id", "occurred_at", "refund_of", "guardrail", "experiment"),
)


class Outcomes:
    """Making one reads the whole file. A SheetError then means that it cannot be read."""

    def __init__(
        self, state: Experiment, path: Path, encoding: str, flags: Sequence[str], times: Times
    ) -> None:
        self._name, self._has_amounts = state["name"], state["reward_type"] == "amount"
        arms = [arm["name"] for arm in state["arms"]]
        self._arms = {name.strip(): name for name in arms} | {name: name for name in arms}
        self._source = source = Source(path, encoding, FIELDS, flags)
        source.check(
            [field for field in FIELDS if field != "experiment" or field in source.flagged]
        )
        source.require("unit", "decision_id")
        source.require("reward", "cancel")
        self._times, self._amounts = times, Numbers(str(path), source.sheet.delimiter)
        self.rows = self._refunds = self.unnamed_amounts = 0
        self._survey()
        if unread := source.unread():
            notify(f"columns that are not read: {shown(', '.join(unread), 300)}")
        if times.has_bare_dates:
            notify("a date with no time of day is read as the end of that day, or today as now")

    def in_order(self) -> Iterator[Row]:
        """Refunds come last, since each needs its sale to be known."""
        source = self._source
        yield from (row for row in source.rows() if not source.text(row, "refund_of"))
        if self._refunds:
            yield from (row for row in source.rows() if source.text(row, "refund_of"))

    def request(self, row: Row) -> Observe | None:
        """None if the row has nothing to report. A SheetError refuses this row alone."""
        source = self._source
        reward = source.read(row, "reward", self._amounts.read if self._is_amount(row) else truth)
        cancel = bool(source.read(row, "cancel", truth))
        if reward is None and not cancel:
            for field in ("event_id", "refund_of"):
                if source.text(row, field):
                    raise source.refuse(row, field, "has no reward beside it")
            return None
        if source.text(row, "experiment") not in ("", self._name):
            raise source.refuse(row, "experiment", f"is not '{self._name}'")
        decision, unit = self._subject(row)
        arm = unguarded(source.cell(row, "arm"))
        return Observe(
            decision,
            reward,
            experiment=None if decision else self._name,
            unit=unit,
            arm=self._arms.get(arm, arm) or None,
            cancel=cancel,
            event_id=source.read(row, "event_id", read_id),
            occurred_at=source.read(row, "occurred_at", self._times.read),
            refund_of=source.read(row, "refund_of", read_id),
            guardrail=source.read(row, "guardrail", unguarded),
        )

    def _is_amount(self, row: Row) -> bool:
        return self._has_amounts or bool(self._source.text(row, "guardrail"))

    def _subject(self, row: Row) -> tuple[str | None, str | None]:
        """The decision's id if there is one, since a spreadsheet leaves that whole, or the unit."""
        source = self._source
        if decision := source.read(row, "decision_id", partial(decision_of, self._name)):
            return decision, None
        if unit := source.read(row, "unit", read_id):
            return None, unit
        raise row.error("it has neither a unit nor a decision_id")

    def _survey(self) -> None:
        source = self._source
        # A database with no name is on disk, and goes when it is closed.
        with closing(sqlite3.connect("")) as seen:
            seen.execute("CREATE TABLE unnamed (key TEXT PRIMARY KEY, line INTEGER) WITHOUT ROWID")
            for row in source.rows():
                self.rows += 1
                self._refunds += bool(source.text(row, "refund_of"))
                if time := source.text(row, "occurred_at"):
                    self._times.see(time, row.line)
                if source.text(row, "reward") and self._is_amount(row):
                    self._amounts.see(row, source.places["reward"])
                    if not source.text(row, "event_id"):
                        self._check_only_amount(row, seen)
        self._amounts.settle()
        self._times.settle()

    def _check_only_amount(self, row: Row, seen: sqlite3.Connection) -> None:
        """A second would pass for a resend. Were any sent, adding ids later would double it."""
        subject = None
        with suppress(SheetError):  # `request` refuses that row alone
            subject = self._subject(row)
        if subject is None or self._source.text(row, "experiment") not in ("", self._name):
            return
        self.unnamed_amounts += 1
        key = ascii((subject, self._source.text(row, "guardrail")))
        if not seen.execute(
            "INSERT OR IGNORE INTO unnamed VALUES (?, ?)", (key, row.line)
        ).rowcount:
            (first,) = seen.execute("SELECT line FROM unnamed WHERE key = ?", (key,)).fetchone()
            raise row.error(
                f"this {'decision' if subject[0] else 'unit'} has an amount on line {first} too, "
                "and neither has an event_id; name the order numbers with "
                "--column event_id=COLUMN, or add them up in one row"
            )
