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
from simulator.evaluation.costs import Costs
from simulator.evaluation.rows import LEAST_PROPENSITY, Columns, Logged, read_rows
from simulator.inputs.spreadsheet import SheetError, open_lines, shown

MAX_ARMS = 10_000
MAX_NAME = 1_000
CHUNK = 16_384

_PACKED = Struct("<idb")
_RECORD = np.dtype([("arm", "<i4"), ("propensity", "<f8"), ("reward", "i1")])


class Log:
    def __init__(self, spool: IO[bytes], columns: Columns, split: Mapping[str, float]) -> None:
        self.columns = columns
        self.arms: dict[str, int] = {}
        self.first_lines: dict[str, int] = {}
        self.arm_rows: Counter[str] = Counter()
        self.shares: Floats | None = None  # by arm, if the split was stated
        self.rows = 0
        self.used = 0
        self.left_out: Counter[str] = Counter()
        self.expired_after_pending = 0
        self._spool = spool
        self._split = split
        self._costs = Costs()
        self._success = 1
        self._settled: int | None = None  # usable rows above the first pending one
        self._failure_statuses: set[str | None] = set()

    def add(self, row: Logged) -> None:
        """The ValueError says what is wrong with the row."""
        self.rows += 1
        arm = self.arms[row.arm] if row.arm in self.arms else self._add_arm(row)
        self.arm_rows[row.arm] += 1
        if self.columns.costs and row.reward is not None:
            if row.status:
                raise ValueError("banditd's own log holds rewards; leave out --costs")
            self._costs.add(row.reward)
        if row.reward == 0:
            self._failure_statuses.add(row.status)
        if self._settled is None:
            self._settled = self.used if row.status == "pending" else None
        elif row.status == "expired":
            self.expired_after_pending += 1
        if row.restricted:
            self.left_out["restricted"] += 1
        elif row.status in ("pending", "cancelled"):
            self.left_out[row.status] += 1
        elif row.reward is None:
            self.left_out["no_reward"] += 1
        else:
            self._spool.write(_PACKED.pack(arm, row.propensity, row.reward))
            self.used += 1

    def _add_arm(self, row: Logged) -> int:
        if len(self.arms) == MAX_ARMS or len(row.arm) > MAX_NAME:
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

    def finish(self) -> None:
        """Settle what only the whole log can say. The ValueError says why it is of no use."""
        self._close_window()
        if not self.used:
            raise ValueError(_why_empty(self))
        if self.columns.costs:
            self._success = self._costs.success()
        if self.columns.propensity is None:
            split = self._split or dict.fromkeys(self.arms, 1 / len(self.arms))
            for name in filter(split.get, split):
                self.arms.setdefault(name, len(self.arms))
            self.shares = np.array([split[name] for name in self.arms])
            if self.shares.min() < LEAST_PROPENSITY:
                raise ValueError(f"a share in --split is under {LEAST_PROPENSITY}")

    def _close_window(self) -> None:
        """Where silence is the failure, an open window holds only successes: leave it all out."""
        silent = "expired" in self._failure_statuses or "observed" not in self._failure_statuses
        if silent and self._settled is not None and self.used > self._settled:
            self.left_out["window_open"] = self.used - self._settled
            self.used = self._settled

    def chunks(self) -> Iterator[NDArray[np.void]]:
        """The usable rows in order, with the fields arm, propensity and reward."""
        for start in range(0, self.used, CHUNK):
            self._spool.seek(start * _RECORD.itemsize)
            size = min(CHUNK, self.used - start) * _RECORD.itemsize
            chunk = np.frombuffer(self._spool.read(size), _RECORD).copy()
            chunk["reward"] = chunk["reward"] == self._success
            if self.shares is not None:
                chunk["propensity"] = self.shares[chunk["arm"]]
            yield chunk


@contextmanager
def open_log(
    path: Path,
    columns: Columns,
    split: Mapping[str, float],
    on_line: Callable[[int], None] = lambda _: None,
) -> Iterator[Log]:
    """Read the file once, so that it may be a pipe.

    Without a column of propensities, `split` gives each arm's share. If it is empty, they are even.
    """
    with TemporaryFile() as spool:
        log = Log(spool, columns, split)
        with open_lines(path) as lines:
            for row in read_rows(str(path), lines, columns):
                try:
                    log.add(row)
                except ValueError as error:
                    raise SheetError(f"{path}, line {row.line}: {error}") from None
                if log.rows % CHUNK == 0:
                    on_line(row.line)
        try:
            log.finish()
        except ValueError as error:
            raise SheetError(f"{path}: {error}") from None
        yield log


def _why_empty(log: Log) -> str:
    if not log.rows:
        return "no decisions under the header"
    counts = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in log.left_out.items())
    wait = "; export again once their window has closed" if "pending" in log.left_out else ""
    return f"none of its rows can be evaluated ({counts}){wait}"
