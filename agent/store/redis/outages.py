"""What the log says of a failing store: each cause once, and recovery once it is real."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent.store.redis.causes import REFUSED, UNEXPECTED, cause_of

log = logging.getLogger("banditd")

CALM_SECONDS = 1.0


@dataclass(eq=False)
class Failure:
    key: str
    script: bytes | None  # if the others may well work, the only one that can show recovery


class Outages:
    """A reply proves little: a Redis that is full, say, still runs a script that writes nothing.

    So an outage ends only when a reply is followed by a calm, and then by a test write beside
    the key that failed.
    """

    def __init__(self, takes_writes: Callable[[str], Awaitable[bool]]) -> None:
        self.open: dict[str, Failure] = {}  # the latest of each cause
        self._takes_writes = takes_writes
        self._check: asyncio.Task[None] | None = None

    def failed(self, script: bytes, key: str, error: Exception) -> str:
        """Gives the cause."""
        cause = cause_of(error)
        if cause not in self.open:
            log.error("Redis failed: %s (%s: %s)", cause, type(error).__name__, error)
        self.open[cause] = Failure(key, script if cause in (REFUSED, UNEXPECTED) else None)
        return cause

    def answered(self, script: bytes) -> None:
        if self._check is None or self._check.done():
            ending = {c: each for c, each in self.open.items() if each.script in (None, script)}
            if ending:
                self._check = asyncio.create_task(self._end(ending))

    def close(self) -> None:
        if self._check:
            self._check.cancel()

    async def _end(self, ending: dict[str, Failure]) -> None:
        await asyncio.sleep(CALM_SECONDS)
        for failure in ending.values():
            if not await self._takes_writes(failure.key):
                return
        if all(self.open[cause] is failure for cause, failure in ending.items()):
            for cause in ending:
                del self.open[cause]
            log.warning("Redis is taking requests again")
