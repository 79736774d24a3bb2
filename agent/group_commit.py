"""Group commit, with no timer: while one group is with Redis, the next one forms."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from agent.errors import ApiError
from agent.schemas.fields import MAX_BATCH
from agent.store.link import Link

log = logging.getLogger("banditd")

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class GroupCommit(Generic[Request, Answer]):
    """Runs `commit` on up to MAX_BATCH waiting requests at a time, in their order of arrival."""

    def __init__(
        self,
        commit: Callable[[list[Request]], Awaitable[Sequence[Answer | ApiError]]],
        link: Link,
        on_idle: Callable[[], None],
    ) -> None:
        self._commit = commit
        self._link = link
        self._on_idle = on_idle
        self._waiting: deque[
            tuple[list[Request], asyncio.Future[Sequence[Answer | ApiError]], float]
        ] = deque()
        self._worker: asyncio.Task[None] | None = None

    def submit(self, requests: list[Request]) -> asyncio.Future[Sequence[Answer | ApiError]]:
        future: asyncio.Future[Sequence[Answer | ApiError]] = asyncio.Future()
        self._waiting.append((requests, future, time.monotonic()))
        if self._worker is None:
            self._worker = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        waiting = self._waiting
        try:
            while waiting:
                waited = time.monotonic() - waiting[0][2]
                group: list[Request] = []
                callers = []
                while waiting and len(group) + len(waiting[0][0]) <= MAX_BATCH:
                    requests, future, _ = waiting.popleft()
                    callers.append((future, len(group), len(group) + len(requests)))
                    group += requests
                answers = await self._answer(group, waited)
                for future, start, end in callers:
                    if not future.done():
                        future.set_result(answers[start:end])
        finally:
            self._worker = None
            self._on_idle()

    async def _answer(self, group: list[Request], waited: float) -> Sequence[Answer | ApiError]:
        try:
            async with self._link.in_time(waited):
                return await self._commit(group)
        except ApiError as error:
            return [error.with_traceback(None)] * len(group)
        except Exception:
            log.exception("A group of requests failed")
            return [ApiError("internal_error", "the agent failed; see its log")] * len(group)
