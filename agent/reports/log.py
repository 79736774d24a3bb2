"""The decision log: reading a stretch of it with no gap."""

import asyncio
import re
import time
import zlib
from collections import deque
from collections.abc import AsyncIterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

from agent.model.context.features import row_in
from agent.model.decision_id import unsigned
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import HOLDOUT, RESTRICTED, TICKET_SIZE, Outcome, issued_at, pick_of
from agent.reports.log_formats import Row
from agent.store.experiment import ExperimentStore

READ_ROWS = 500  # copied from the store at a time
AHEAD_ROWS = 128_000  # 4 MB. Copying is quick, so the cap seldom catches a reader this far ahead
AHEAD_BYTES = 8_000_000  # of contexts
SLICE_ROWS = 64  # worded at a time, while the worker's other requests wait
REST_SECONDS = 0.003

CONTEXT, POSITION = "context", "position"
_CURSOR = re.compile(r"([0-9a-f]{16})\.([0-9]{1,15})(?:\.([0-9a-f]{8}))?")
_ROLLED_BACK = "the store has rolled back during the download"


class Cursor(NamedTuple):
    """A place between two rows. The mark of the row before it exposes a store that rolled back."""

    incarnation: str
    position: int
    mark: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        if match := _CURSOR.fullmatch(text):
            return cls(match[1], int(match[2]), match[3] or "")
        raise _bad_cursor("it is not one that the log gave")

    def after(self, count: int, last_row: bytes) -> "Cursor":
        return Cursor(self.incarnation, self.position + count, _mark(last_row))

    def __str__(self) -> str:
        return f"{self.incarnation}.{self.position}.{self.mark}".removesuffix(".")


class Pace:
    """Turns for all of a worker's exports, so that together they take no more than one does."""

    def __init__(self) -> None:
        self._turn = 0.0

    async def rest(self) -> None:
        now = time.monotonic()
        self._turn = max(self._turn, now) + REST_SECONDS
        await asyncio.sleep(self._turn - now)


class Stretch(NamedTuple):
    """Consecutive stored rows, as they stood at one instant."""

    experiment: Experiment
    now: int
    start: Cursor
    packed: bytes
    log_end: int
    contexts: list[bytes]  # in an experiment with context, each row's entry
    names: Sequence[bytes]  # once arms have been removed: for each row of one, its name

    @property
    def size(self) -> int:
        return len(self.packed) // self.experiment.rewards.log_row_size

    @property
    def stop(self) -> Cursor:
        return (
            self.start.after(self.size, self._stored(self.size - 1)) if self.packed else self.start
        )

    def _stored(self, index: int) -> bytes:
        size = self.experiment.rewards.log_row_size
        return self.packed[index * size : (index + 1) * size]

    def row(self, index: int) -> Row:
        experiment, stored = self.experiment, self._stored(index)
        ticket, columns = stored[:TICKET_SIZE], experiment.rewards.log_columns
        _, flags, weight, propensity = pick_of(ticket)
        removed = self.names[index].decode() if self.names else ""
        issued = issued_at(ticket)
        status, has_reward = self._status(stored[TICKET_SIZE], issued)
        reward, *more = (
            experiment.rewards.logged(stored[TICKET_SIZE:])
            if has_reward
            else [None] * (1 + len(columns))
        )
        extra: dict[str, Any] = dict(zip(columns, more, strict=True))
        if experiment.settings.positions:
            extra[POSITION] = int(weight)
        if experiment.features:
            entry = self.contexts[index]
            extra[CONTEXT] = experiment.features.context(row_in(entry)) if entry else None
        return Row(
            unsigned(experiment.name, ticket),
            f"{_second(issued // 1000)}.{issued % 1000:03}Z",
            removed or experiment.arms[experiment.arm_of(ticket)].name,
            propensity,
            reward,
            status,
            bool(flags & HOLDOUT),
            bool(flags & RESTRICTED),
            extra,
        )

    def _status(self, outcome: int, issued: int) -> tuple[str, bool]:
        """And whether it has a reward."""
        if outcome != Outcome.OPEN:
            return ("cancelled", False) if outcome == Outcome.CANCELLED else ("observed", True)
        span, settings = self.experiment.span_ms, self.experiment.settings
        if (issued // span + 1) * span + 1000 * settings.window_seconds > self.now:
            return "pending", False
        return "expired", settings.feedback == "successes_only"


class Export:
    """The rows from `start` to `stop`, both fixed by `open`: all of them, or an `ApiError`."""

    start: Cursor
    stop: Cursor
    dropped: int  # between the place asked for and `start`
    remaining: int  # after `stop`
    more_columns: tuple[str, ...]

    def __init__(self, stored: ExperimentStore, pace: Pace) -> None:
        self._stored, self._pace = stored, pace
        self._ahead: deque[Stretch] = deque()

    @property
    def size(self) -> int:
        return self.stop.position - self.start.position

    async def open(self, cursor: Cursor | None, limit: int | None) -> None:
        """Copy ahead before anything is promised, while a failure can still be a plain refusal."""
        last = await self._read(cursor, min(READ_ROWS, limit or READ_ROWS))
        self._ahead.append(last)
        end, context_bytes = last.log_end, 0
        while True:
            self.start = self._ahead[0].start
            stop = max(self.start.position, min(end, self.start.position + (limit or end)))
            context_bytes += sum(map(len, last.contexts))
            is_far = last.stop.position >= min(stop, self.start.position + AHEAD_ROWS)
            if is_far or context_bytes > AHEAD_BYTES:
                break
            await self._pace.rest()
            expected = last.stop
            last = await self._read(expected, min(READ_ROWS, stop - expected.position))
            if last.start != expected:  # the cap got there first, so start again after the gap
                self._ahead.clear()
                context_bytes = 0
            elif not last.packed:
                raise _bad_cursor(_ROLLED_BACK)
            self._ahead.append(last)
        if last.stop.position < stop:
            last = await self._read(Cursor(self.start.incarnation, stop - 1), 1)
        self.stop, self.more_columns = last.stop, last.experiment.rewards.log_columns
        if last.experiment.settings.positions:
            self.more_columns += (POSITION,)
        if last.experiment.features:
            self.more_columns += (CONTEXT,)
        self.dropped = self.start.position - (cursor.position if cursor else 0)
        self.remaining = last.log_end - self.stop.position

    async def slices(self) -> AsyncIterator[list[Row]]:
        """When it fails, `reached` is the cursor after the rows given so far."""
        self.reached = self.start
        copied, failure = self._ahead[-1].stop, None
        while self._ahead:
            stretch = self._ahead.popleft()
            if not failure and (left := self.stop.position - copied.position):
                try:
                    self._ahead.append(await self._follow(copied, min(READ_ROWS, left)))
                    copied = self._ahead[-1].stop
                except ApiError as error:
                    failure = error  # the rows in hand may be the only copy left
            step = max(1, SLICE_ROWS // (1 + max(map(len, stretch.contexts), default=0) // 100))
            for first in range(0, stretch.size, step):
                await self._pace.rest()
                yield [stretch.row(i) for i in range(first, min(first + step, stretch.size))]
            self.reached = stretch.stop
        if failure:
            raise failure
        if self.reached != self.stop:
            raise _bad_cursor(_ROLLED_BACK)

    async def _follow(self, cursor: Cursor, count: int) -> Stretch:
        stretch = await self._read(cursor, count)
        if stretch.start != cursor:
            raise ApiError("overloaded", "log_size: the next rows were dropped unread; raise it")
        if not stretch.packed:
            raise _bad_cursor(_ROLLED_BACK)
        return stretch

    async def _read(self, cursor: Cursor | None, count: int) -> Stretch:
        """Up to `count` rows from the cursor on, or from the oldest if that is later."""
        position = cursor.position if cursor else 0
        overlap = 1 if cursor and cursor.mark and position else 0
        async with self._stored.link.in_time():
            view, page = await self._stored.read_log(position - overlap, count + overlap)
        start, rows = Cursor(view.experiment.record.incarnation, page.start), page.rows
        if cursor:
            if cursor.incarnation != start.incarnation:
                raise _bad_cursor(
                    f"it is from another experiment, or a deleted '{self._stored.name}'"
                )
            if position > page.end:
                raise _bad_cursor("it is past the end of the log, as after a rollback of the store")
            if page.start < position:
                if _mark(rows[0]) != cursor.mark:
                    raise _bad_cursor("the store has rolled back, and rows before it have changed")
                rows = rows[1:]
            if page.start <= position:
                start = cursor
        names = page.names[len(page.rows) - len(rows) :]
        # A view is kept for as long as it holds, so its own time can be long past.
        now = self._stored.now()
        size = view.experiment.rewards.log_row_size
        packed = b"".join([row[:size].ljust(size, b"\0") for row in rows[:count]])
        contexts = [row[size:] for row in rows[:count]] if view.experiment.features else []
        return Stretch(view.experiment, now, start, packed, page.end, contexts, names)


def _bad_cursor(cause: str) -> ApiError:
    return ApiError("invalid_request", f"cursor: {cause}; leave it out to start at the oldest row")


def _mark(row: bytes) -> str:
    return f"{zlib.crc32(row[:TICKET_SIZE]):08x}"


@lru_cache(maxsize=64)
def _second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
