"""Deadlines for work that nearly always ends at once. A timer for each would cost more than it."""

import asyncio

SOON_SECONDS = 0.05  # far less than any of them allows


class Deadlines:
    """Only what is still running at the next look gets its timer."""

    def __init__(self) -> None:
        self._unset: dict[asyncio.Timeout, float] = {}
        self._is_looking = False

    def start(self, timeout: asyncio.Timeout, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        self._unset[timeout] = loop.time() + seconds
        if not self._is_looking:
            self._is_looking = True
            loop.call_later(SOON_SECONDS, self._look)

    def end(self, timeout: asyncio.Timeout) -> None:
        self._unset.pop(timeout, None)

    def _look(self) -> None:
        for timeout, deadline in self._unset.items():
            timeout.reschedule(deadline)
        self._unset, self._is_looking = {}, False
