"""Group commit, with no timer: while one group is with Redis, the next one forms."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from agent.decisions.deadlines import Deadlines
from agent.model.capacity import Capacity
from agent.model.errors import ApiError
from agent.schemas.fields import MAX_BATCH
from agent.store.redis.link import Link

log = logging.getLogger("banditd")

MOST_WAITING = 100_000  # chooses and observes, over all of a worker's queues
# The share of its time that a request may spend queueing. Without a reserve, every group from a
# long queue would reach Redis only to be given up on, and nothing would be served at all.
QUEUEING_SHARE = 0.8
FULL = "too many requests are waiting; try again, or add workers"
LATE = "the request waited too long for its turn; try again, or add workers"

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class GroupCommit(Generic[Request, Answer]):
    """Runs `commit` on up to MAX_BATCH waiting requests at a time, in their order of arrival.

    `commit` is also told how many seconds it has.
    """

    def __init__(
        self,
        commit: Callable[[list[Request], float], Awaitable[Sequence[Answer | ApiError]]],
        link: Link,
        room: Capacity,
        deadlines: Deadlines,
        on_idle: Callable[[], None],
    ) -> None:
        self._commit = commit
        self._link = link
        self._room = room
        self._deadlines = deadlines
        self._on_idle = on_idle
        self._waiting: deque[
            tuple[list[Request], asyncio.Future[Sequence[Answer | ApiError]], float]
        ] = deque()
        self._held = 0
        self._outage: ApiError | None = None  # how the store failed the last group, if it did
        self._worker: asyncio.Task[None] | None = None

    def submit(self, requests: list[Request]) -> asyncio.Future[Sequence[Answer | ApiError]]:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Sequence[Answer | ApiError]] = loop.create_future()
        if self._room.take(len(requests), self._held):
            self._held += len(requests)
            self._waiting.append((requests, future, time.monotonic()))
        else:
            future.set_result([ApiError("overloaded", FULL)] * len(requests))
        if self._worker is None:
            self._worker = loop.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        waiting = self._waiting
        try:
            while waiting:
                waited = time.monotonic() - waiting[0][2]
                if waited > self._link.patience * QUEUEING_SHARE:
                    self._shed_oldest()
                    continue
                group, future, _ = waiting.popleft()
                callers = [(future, 0, len(group))]
                group = group.copy() if waiting else group
                while waiting and len(group) + len(waiting[0][0]) <= MAX_BATCH:
                    requests, future, _ = waiting.popleft()
                    callers.append((future, len(group), len(group) + len(requests)))
                    group += requests
                answers = await self._answer(group, waited)
                self._release(len(group))
                for future, start, end in callers:
                    if not future.done():
                        future.set_result(answers[start:end])
        finally:
            self._worker = None
            self._on_idle()

    def _shed_oldest(self) -> None:
        requests, future, _ = self._waiting.popleft()
        self._release(len(requests))
        if not future.done():
            future.set_result([self._outage or ApiError("overloaded", LATE)] * len(requests))

    def _release(self, count: int) -> None:
        self._held -= count
        self._room.give_back(count)

    async def _answer(self, group: list[Request], waited: float) -> Sequence[Answer | ApiError]:
        was_healthy, self._outage = self._outage is None, None
        seconds, task = self._link.patience - waited, self._worker
        assert task
        self._deadlines.start(task, time.monotonic() + seconds)
        try:
            return await self._commit(group, seconds)
        except (asyncio.CancelledError, TimeoutError) as stop:
            if not (isinstance(stop, TimeoutError) or self._deadlines.has_passed(task)):
                raise
            outage = self._link.timed_out()
            if was_healthy and waited > self._link.patience / 2:
                # The queue had more of its time than Redis did.
                return [ApiError("overloaded", LATE)] * len(group)
            self._outage = outage
            return [outage] * len(group)
        except ApiError as error:
            if error.code == "store_unavailable":
                self._outage = error
            return [error.with_traceback(None)] * len(group)
        except Exception:
            log.exception("A group of requests failed")
            return [ApiError("internal_error", "the agent failed; see its log")] * len(group)
        finally:
            self._deadlines.end(task)
