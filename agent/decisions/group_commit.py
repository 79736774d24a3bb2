"""Group commit, with no timer: while one group is with Redis, the next one forms."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

from agent.decisions.deadlines import Deadlines
from agent.model.capacity import Capacity
from agent.model.errors import ApiError
from agent.schemas.fields import MAX_BATCH
from agent.store.redis.link import Link, Sent

log = logging.getLogger("banditd")

MOST_WAITING = 100_000  # chooses and observes, over all of a worker's queues
# The share of its time that a request may spend queueing. Without a reserve, every group from a
# long queue would reach Redis only to be given up on, and nothing would be served at all.
QUEUEING_SHARE = 0.8
# After a group, the queue is quiet only once as many requests have come alone, or this many. In a
# busy one, a request that went ahead alone would only keep the others waiting.
MOST_CROWD = 16
FULL = "too many requests are waiting; try again, or add workers"
LATE = "the request waited too long for its turn; try again, or add workers"

Request = TypeVar("Request")
Answer = TypeVar("Answer")
Answer_co = TypeVar("Answer_co", covariant=True)


class Attempt(Protocol[Answer_co]):
    """A lone request that has been sent to the store."""

    sent: Sent

    def answer(self) -> Answer_co | None:
        """Once the reply is here, and if it is the usual one."""

    def resume(self, seconds: float) -> Awaitable[Sequence[Answer_co | ApiError]]:
        """Go on as its commit would have."""


class Ahead(NamedTuple, Generic[Answer]):
    attempt: Attempt[Answer]
    future: asyncio.Future[Sequence[Answer | ApiError]]
    began: float


class GroupCommit(Generic[Request, Answer]):
    """Runs `commit` on up to MAX_BATCH waiting requests at a time, in their order of arrival.

    `commit` is also told how many seconds it has. While requests come one at a time, each is first
    offered to `start`, which saves a task. One takes over if that is slow, fails or gets company.
    """

    __slots__ = (
        "_ahead",
        "_commit",
        "_crowd",
        "_deadlines",
        "_held",
        "_link",
        "_loop",
        "_on_idle",
        "_outage",
        "_room",
        "_start",
        "_waiting",
        "_worker",
    )

    def __init__(
        self,
        commit: Callable[[list[Request], float], Awaitable[Sequence[Answer | ApiError]]],
        link: Link,
        room: Capacity,
        deadlines: Deadlines,
        on_idle: Callable[[], None],
        start: Callable[[Request], Attempt[Answer] | None] = lambda _: None,
    ) -> None:
        self._commit, self._start = commit, start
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
        self._loop = asyncio.get_running_loop()  # asking for it takes a system call
        self._crowd = 1  # how many more requests must come alone before the queue counts as quiet
        self._ahead: Ahead[Answer] | None = None

    def submit(self, requests: list[Request]) -> asyncio.Future[Sequence[Answer | ApiError]]:
        future: asyncio.Future[Sequence[Answer | ApiError]] = self._loop.create_future()
        is_quiet = not (self._crowd or self._worker or self._ahead or self._outage)
        if is_quiet and len(requests) == 1:
            try:
                attempt = self._start(requests[0])
            except Exception:  # nothing was sent. The task meets it again, and knows what to answer
                attempt = None
            if attempt:
                self._ahead = Ahead(attempt, future, now := time.monotonic())
                self._deadlines.watch(self, now)
                attempt.sent.add_done_callback(self._replied)
                return future
        if self._room.take(len(requests), self._held):
            self._held += len(requests)
            self._waiting.append((requests, future, time.monotonic()))
        else:
            future.set_result([ApiError("overloaded", FULL)] * len(requests))
        self.hurry()
        return future

    def hurry(self) -> None:
        """See that a task is at work on all that is unanswered."""
        if self._worker is None:
            self._worker = self._loop.create_task(self._drain())

    def _replied(self, sent: Sent) -> None:
        ahead = self._ahead
        if self._worker or not ahead or ahead.attempt.sent is not sent:
            return  # a task has taken over
        try:
            answer = ahead.attempt.answer()
        except Exception:  # as above
            answer = None
        if answer is None:
            self.hurry()
            return
        self._ahead = None
        self._deadlines.unwatch(self)
        if not ahead.future.done():
            ahead.future.set_result([answer])

    async def _resume(self, ahead: Ahead[Answer]) -> None:
        self._ahead = None
        self._deadlines.unwatch(self)
        spent = time.monotonic() - ahead.began
        answers = await self._answer(ahead.attempt.resume, 1, spent=spent, queued=0.0)
        if not ahead.future.done():
            ahead.future.set_result(answers)

    async def _drain(self) -> None:
        waiting = self._waiting
        try:
            if self._ahead:
                await self._resume(self._ahead)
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
                size = len(group)
                self._crowd = max(self._crowd - 1, min(size - 1, MOST_CROWD))
                commit = partial(self._commit, group)
                answers = await self._answer(commit, size, spent=waited, queued=waited)
                self._release(size)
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

    async def _answer(
        self,
        commit: Callable[[float], Awaitable[Sequence[Answer | ApiError]]],
        size: int,
        spent: float,
        queued: float,
    ) -> Sequence[Answer | ApiError]:
        """Of the seconds that the group has `spent`, it was `queued` for some or all."""
        was_healthy, self._outage = self._outage is None, None
        seconds, task = self._link.patience - spent, self._worker
        assert task
        self._deadlines.start(task, time.monotonic() + seconds)
        try:
            return await commit(seconds)
        except (asyncio.CancelledError, TimeoutError) as stop:
            if not (isinstance(stop, TimeoutError) or self._deadlines.has_passed(task)):
                raise
            outage = self._link.timed_out()
            if was_healthy and queued > self._link.patience / 2:
                # The queue had more of its time than Redis did.
                return [ApiError("overloaded", LATE)] * size
            self._outage = outage
            return [outage] * size
        except ApiError as error:
            if error.code == "store_unavailable":
                self._outage = error
            return [error.with_traceback(None)] * size
        except Exception:
            log.exception("A group of requests failed")
            return [ApiError("internal_error", "the agent failed; see its log")] * size
        finally:
            self._deadlines.end(task)
