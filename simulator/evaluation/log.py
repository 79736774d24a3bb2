"""The rows that can be evaluated, kept on disk, and an account of those that cannot."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from struct import Struct
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from simulator.evaluation.rows import Columns, Logged, read_rows
from simulator.inputs.spreadsheet import SheetError, open_lines

MAX_ARMS = 10_000
MAX_NAME = 1_000
CHUNK = 16_384

_PACKED = Struct("<idb")
_RECORD = np.dtype([("arm", "<i4"), ("propensity", "<f8"), ("reward", "i1")])


class Log:
    def __init__(self, spool: IO[bytes]) -> None:
        self.arms: dict[str, int] = {}
        self.rows = 0
        self.used = 0
        self.left_out: Counter[str] = Counter()
        self.expired_after_pending = 0
        self._spool = spool
        self._settled: int | None = None  # usable rows above the first pending one
        self._failure_statuses: set[str | None] = set()

    def add(self, row: Logged) -> None:
        self.rows += 1
        arm = self.arms.setdefault(row.arm, len(self.arms))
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

    def close_window(self) -> None:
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
            yield np.frombuffer(self._spool.read(size), _RECORD)


@contextmanager
def open_log(
    path: Path, columns: Columns, on_line: Callable[[int], None] = lambda _: None
) -> Iterator[Log]:
    """Read the file once, so that it may be a pipe."""
    with TemporaryFile() as spool:
        log = Log(spool)
        with open_lines(path) as lines:
            for row in read_rows(str(path), lines, columns):
                log.add(row)
                if len(log.arms) > MAX_ARMS or len(row.arm) > MAX_NAME:
                    raise SheetError(
                        f"{path}, line {row.line}: over {MAX_ARMS:,} arms, or a name over "
                        f"{MAX_NAME:,} characters; does column {columns.arm!r} hold the arm?"
                    )
                if log.rows % CHUNK == 0:
                    on_line(row.line)
        log.close_window()
        if not log.used:
            raise SheetError(f"{path}: {_why_empty(log)}")
        yield log


def _why_empty(log: Log) -> str:
    if not log.rows:
        return "no decisions under the header"
    counts = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in log.left_out.items())
    wait = "; export again once their window has closed" if "pending" in log.left_out else ""
    return f"none of its rows can be evaluated ({counts}){wait}"
