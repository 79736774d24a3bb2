"""The rows that can be evaluated, kept on disk, and an account of those that cannot."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from struct import Struct
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from policies.arrays import Floats
from simulator.amounts.logged import Amounts, Survey
from simulator.amounts.money import Money
from simulator.context.logged import LoggedContexts
from simulator.context.reading import Wanted
from simulator.evaluation.costs import Costs
from simulator.evaluation.rows import LEAST_PROPENSITY, Columns, Logged, read_rows
from simulator.evaluation.turnover import Turnover
from simulator.inputs.spreadsheet import SheetError, open_lines, shown

MAX_ARMS = 10_000
MAX_OWN_ARMS = 100_000  # in banditd's own log, where they may have come and gone
MAX_NAME = 1_000
CHUNK = 16_384

_PACKED = Struct("<iddb")
_RECORD = np.dtype([("arm", "<i4"), ("propensity", "<f8"), ("reward", "<f8"), ("doubt", "i1")])


class Log:
    def __init__(
        self,
        spool: IO[bytes],
        columns: Columns,
        split: Mapping[str, float],
        money: Money,
        contexts: LoggedContexts,
    ) -> None:
        self.columns = columns
        self.contexts: LoggedContexts | None = contexts  # of the usable rows, if they have any
        self.context_unread: str | None = None  # why, if there are some that nobody asked for
        self.amounts: Amounts | None = None  # if the rewards are amounts
        self.about_amounts: list[tuple[str, str]] = []
        self.arms: dict[str, int] = {}
        self.first_lines: dict[str, int] = {}
        self.arm_rows: Counter[str] = Counter()
        self.shares: Floats | None = None  # by arm, if the split was stated
        self.rows = 0
        self.used = 0
        self.left_out: Counter[str] = Counter()
        self.expired_after_pending = 0
        self.ranked = False
        self.turnover = Turnover()
        self._spool = spool
        self._split = split
        self._costs = Costs()
        self._success = 1
        self._settled: int | None = None  # usable rows above the first pending one
        self._failures: Counter[str | None] = Counter()  # by status
        self._expired_blank = False
        self._money = money
        self._has_totals = False
        self._first_odd: Logged | None = None  # with a reward other than 0 and 1
        self._like_costs = True  # every such reward is -1

    def add(self, row: Logged) -> None:
        """The ValueError says what is wrong with the row."""
        self.rows += 1
        arm = self.arms[row.arm] if row.arm in self.arms else self._add_arm(row)
        self.arm_rows[row.arm] += 1
        self.ranked |= row.position is not None
        if row.status and not row.restricted:  # another system's rows may be sorted by arm
            self.turnover.add(row.arm, row.line)
        if self.columns.costs and row.reward is not None:
            if row.status:
                raise ValueError("banditd's own log holds rewards; leave out --costs")
            self._costs.add(int(row.reward))
        if row.reward == 0:
            self._failures[row.status] += 1
        elif row.reward is None:
            self._expired_blank |= row.status == "expired"
        elif row.reward != 1:
            self._first_odd = self._first_odd or row
            self._like_costs &= row.reward == -1
        self._has_totals |= row.has_total
        if self._settled is None:
            self._settled = self.used if row.status == "pending" else None
        elif row.status == "expired":
            self.expired_after_pending += 1
        if row.position and row.position > 1:
            # It is seen less, and the arms above it had no chance of being there.
            self.left_out["lower_position"] += 1
        elif row.restricted:
            self.left_out["restricted"] += 1
        elif row.status in ("pending", "cancelled"):
            self.left_out[row.status] += 1
        elif row.reward is None:
            self.left_out["no_reward"] += 1
        else:
            self._spool.write(_PACKED.pack(arm, row.propensity, row.reward, row.doubt))
            self.used += 1
            if self.contexts:
                try:
                    self.contexts.add(row.context, row.line)
                except ValueError as error:
                    self._do_without_context(error, f"line {row.line}: ")

    def _do_without_context(self, error: ValueError, place: str = "") -> None:
        if self.contexts and self.contexts.asked_for:
            raise error
        self.contexts, self.context_unread = None, f"{place}{error}"

    def _add_arm(self, row: Logged) -> int:
        if row.status and len(self.arms) >= MAX_OWN_ARMS:
            raise ValueError(f"over {MAX_OWN_ARMS:,} arms; evaluate a shorter stretch of the log")
        if (not row.status and len(self.arms) >= MAX_ARMS) or len(row.arm) > MAX_NAME:
            raise ValueError(
                f"over {MAX_ARMS:,} arms, or a name over {MAX_NAME:,} characters; "
                f"does column {self.columns.arm!r} hold the arm?"
            )
        if self._split and not self._split.get(row.arm):
            stated = shown(", ".join(self._split), 120)
            raise ValueError(
                f"arm {shown(row.arm)} has no share in --split, which names {stated}; "
                "give it one, or correct its spelling"
            )
        self.first_lines[row.arm] = row.line
        return self.arms.setdefault(row.arm, len(self.arms))

    def finish(self, cap: float | None) -> None:
        """Settle what only the whole log can say. The ValueError says why it is of no use."""
        stated = bool(cap or self._has_totals or self._money.currency)
        of_amounts = not self.columns.costs and (stated or self._first_odd is not None)
        self._close_window(of_amounts)
        if not self.used:
            raise ValueError(_why_empty(self))
        if self.columns.costs:
            self._success = self._costs.success()
        if of_amounts:
            self._survey(cap, None if stated else self._first_odd)
        if self.columns.propensity is None:
            split = self._split or dict.fromkeys(self.arms, 1 / len(self.arms))
            for name in filter(split.get, split):
                self.arms.setdefault(name, len(self.arms))
            self.shares = np.array([split[name] for name in self.arms])
            if self.shares.min() < LEAST_PROPENSITY:
                raise ValueError(f"a share in --split is under {LEAST_PROPENSITY}")
        if self.contexts and not (self.contexts.found or self.contexts.asked_for):
            self.contexts = None
        if self.contexts:
            try:
                self.contexts.finish(len(self.arms))
            except ValueError as error:
                self._do_without_context(error)

    def _survey(self, cap: float | None, odd: Logged | None) -> None:
        """`odd` is the first row that shows amounts, if nothing else does."""
        if odd and self._like_costs:
            raise ValueError(
                f"line {odd.line}: in column {self.columns.reward!r}, '-1' is not 0 or 1; if these "
                "are costs, where lower is better, give --costs, and if amounts, --reward-cap"
            )
        rewards = (self._money.settle(each["reward"], each["doubt"]) for each in self._spooled())
        survey = Survey(rewards, cap)
        self.amounts = survey.amounts()
        self.about_amounts = list(survey.warnings(odd.line if odd else None))

    def _close_window(self, of_amounts: bool) -> None:
        """Where silence is the failure, an open window holds only successes: leave it all out."""
        reported = self._failures["observed"] > 0
        if of_amounts:
            # A few zeros may be sales that were refunded, and scores may never be 0.
            reported = self._expired_blank or self._failures["observed"] > self.left_out["pending"]
        silent = self._failures["expired"] or not reported
        if silent and self._settled is not None and self.used > self._settled:
            self.left_out["window_open"] = self.used - self._settled
            self.used = self._settled

    def why_left_out(self) -> str:
        return ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in self.left_out.items())

    def chunks(self) -> Iterator[NDArray[np.void]]:
        """The usable rows in order, with the fields arm, propensity and reward, in caps."""
        for chunk in self._spooled():
            if self.amounts:
                rewards = self._money.settle(chunk["reward"], chunk["doubt"])
                chunk["reward"] = np.clip(rewards, 0, self.cap) / self.cap
            else:
                chunk["reward"] = chunk["reward"] == self._success
            if self.shares is not None:
                chunk["propensity"] = self.shares[chunk["arm"]]
            yield chunk

    @property
    def cap(self) -> float:
        """The most that a reward counts as."""
        return self.amounts.cap if self.amounts else 1.0

    def _spooled(self) -> Iterator[NDArray[np.void]]:
        for start in range(0, self.used, CHUNK):
            self._spool.seek(start * _RECORD.itemsize)
            size = min(CHUNK, self.used - start) * _RECORD.itemsize
            yield np.frombuffer(self._spool.read(size), _RECORD).copy()


@contextmanager
def open_log(
    path: Path,
    columns: Columns,
    split: Mapping[str, float],
    on_line: Callable[[int], None] = lambda _: None,
    cap: float | None = None,
    types: Mapping[str, str] | None = None,
) -> Iterator[Log]:
    """Read the file once, so that it may be a pipe.

    Without a column of propensities, `split` gives each arm's share. If it is empty, they are even.
    `types` are those that the user gave to features of the context.
    """
    with open_lines(path) as lines:
        rows, money = read_rows(str(path), lines, columns)
        with spooled(str(path), rows, money, columns, split, on_line, cap, types) as log:
            yield log


@contextmanager
def spooled(
    name: str,
    rows: Iterator[Logged],
    money: Money,
    columns: Columns,
    split: Mapping[str, float],
    on_line: Callable[[int], None] = lambda _: None,
    cap: float | None = None,
    types: Mapping[str, str] | None = None,
) -> Iterator[Log]:
    """As `open_log`, for a file that is open already."""
    with TemporaryFile() as spool, TemporaryFile() as cells, TemporaryFile() as numbers:
        wanted = Wanted(columns.context, types or {})
        contexts = LoggedContexts(cells, numbers, name, money.delimiter, wanted)
        log = Log(spool, columns, split, money, contexts)
        for row in rows:
            try:
                log.add(row)
            except ValueError as error:
                raise SheetError(f"{name}, line {row.line}: {error}") from None
            if log.rows % CHUNK == 0:
                on_line(row.line)
        try:
            log.finish(cap)
        except SheetError:
            raise
        except ValueError as error:
            raise SheetError(f"{name}: {error}") from None
        yield log


def _why_empty(log: Log) -> str:
    if not log.rows:
        return "no decisions under the header"
    wait = "; export again once their window has closed" if "pending" in log.left_out else ""
    return f"none of its rows can be evaluated ({log.why_left_out()}){wait}"
