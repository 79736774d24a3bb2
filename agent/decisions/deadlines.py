"""Deadlines for work that nearly always ends at once. `asyncio.timeout` would cost more than it."""

import asyncio
import time
from typing import Any, Protocol

SOON_SECONDS = 0.05  # far less than any of them allows


class Taskless(Protocol):
    def hurry(self) -> None:
        """Go on in a task, which can be given a deadline."""


class Deadlines:
    """Cancels a task at its deadline. Only one that still runs at the next look gets a timer."""

    def __init__(self) -> None:
        self._unset: dict[asyncio.Task[Any], float] = {}
        self._timers: dict[asyncio.Task[Any], asyncio.TimerHandle] = {}
        self._cancelled: set[asyncio.Task[Any]] = set()
        self._taskless: dict[Taskless, float] = {}  # and when each began
        self._is_looking = False

    def start(self, task: asyncio.Task[Any], deadline: float) -> None:
        """On the monotonic clock."""
        self._unset[task] = deadline
        if not self._is_looking:
            self._look_soon()

    def watch(self, work: Taskless, began: float) -> None:
        self._taskless[work] = began
        if not self._is_looking:
            self._look_soon()

    def unwatch(self, work: Taskless) -> None:
        del self._taskless[work]

    def has_passed(self, task: asyncio.Task[Any]) -> bool:
        """Whether the task was cancelled for its deadline alone. If so, it may go on."""
        return task in self._cancelled and task.uncancel() == 0

    def end(self, task: asyncio.Task[Any]) -> None:
        if self._unset.pop(task, None) is None:
            self._timers.pop(task).cancel()
            self._cancelled.discard(task)

    def _look_soon(self) -> None:
        self._is_looking = True
        asyncio.get_running_loop().call_later(SOON_SECONDS, self._look)

    def _look(self) -> None:
        for task, deadline in self._unset.items():
            wait = deadline - time.monotonic()
            self._timers[task] = task.get_loop().call_later(wait, self._cancel, task)
        self._unset, self._is_looking = {}, False
        for work, began in self._taskless.items():
            if time.monotonic() - began > SOON_SECONDS:
                work.hurry()
        if self._taskless:
            self._look_soon()

    def _cancel(self, task: asyncio.Task[Any]) -> None:
        self._cancelled.add(task)
        task.cancel()
