"""Which shards of one queue a worker has in hand, and when each is worth asking again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from agent.model.errors import ApiError

log = logging.getLogger("banditd")

TICK = 0.1  # seconds
AFTER_FAILURE = 1.0
FURTHEST = 150.0  # what is due later than this is left for the sweep to find again

# Works on what is due in a shard. The result is the seconds until more is, or None if it is empty.
Work = Callable[[int], Awaitable[float | None]]


class Agenda:
    def __init__(self, touched: set[int], pause: float) -> None:
        """A shard that is only touched is asked at most once a `pause`."""
        self._touched, self._pause = touched, pause
        self._due: dict[int, float] = {}  # on the monotonic clock
        self._asked: dict[int, float] = {}
        self._working: set[int] = set()

    @property
    def shards(self) -> set[int]:
        return {*self._due, *self._working, *self._touched}

    def expect(self, shard: int, wait: float) -> None:
        if wait <= FURTHEST:
            due = time.monotonic() + wait
            self._due[shard] = min(due, self._due.get(shard, due))

    async def work_through(self, work: Work) -> None:
        """For ever. Several of these may run, and each has a shard to itself."""
        while True:
            if (shard := self._next()) is None:
                await asyncio.sleep(TICK)
                continue
            self._working.add(shard)
            try:
                if (wait := await work(shard)) is not None:
                    self.expect(shard, wait)
            except Exception as error:
                if not isinstance(error, ApiError):  # the store is away, which has been logged
                    log.exception("The watcher failed, and will try again")
                self.expect(shard, AFTER_FAILURE)
                await asyncio.sleep(AFTER_FAILURE)
            finally:
                self._working.remove(shard)

    def _next(self) -> int | None:
        now = time.monotonic()
        while self._touched:
            shard = self._touched.pop()
            self.expect(shard, max(self._asked.get(shard, 0.0) + self._pause - now, 0.0))
        free = self._due.keys() - self._working
        first = min(free, key=self._due.__getitem__, default=None)
        if first is None or self._due[first] > time.monotonic():
            return None
        del self._due[first]
        self._asked[first] = now
        return first
