"""Getting a script to Redis and its reply back, in time or not at all."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from redis.asyncio import ConnectionPool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, OutOfMemoryError

from agent.errors import store_unavailable
from agent.store.pipe import Argument, Pipe
from agent.store.scripts import Script

log = logging.getLogger("banditd")

PATIENCE_SECONDS = 1.7  # leaves time to answer 503 within 2 s
PATIENCE_IN_MEMORY = 60.0  # this store may be slow, but it cannot be away
PAUSES = (0.0, 0.0, 0.02, 0.1, 0.2)  # between attempts


def connection_pool(url: str | None) -> ConnectionPool:
    """A source of connections that never resend or time out: `Link` decides both."""
    if url is None:
        from fakeredis import FakeAsyncRedis, FakeServer

        return FakeAsyncRedis(server=FakeServer(), protocol=2).connection_pool
    return ConnectionPool.from_url(
        url, protocol=2, retry=Retry(NoBackoff(), 0), socket_timeout=None, driver_info=None
    )


class Link:
    def __init__(self, url: str | None) -> None:
        self.in_memory = url is None
        self.patience = PATIENCE_SECONDS if url else PATIENCE_IN_MEMORY
        connection = connection_pool(url).make_connection()  # type: ignore[no-untyped-call]
        self._pipe = Pipe(connection, self.patience)
        self._failing = False

    async def run(self, script: Script, key: str, *arguments: Argument) -> list[Any]:
        """Every script is safe to run twice, so one whose reply was lost is simply sent again."""
        for pause in (*PAUSES, None):
            reply = await self._pipe.send(b"EVALSHA", script.sha, b"1", key, *arguments)
            if isinstance(reply, NoScriptError):
                reply = await self._pipe.send(b"EVAL", script.source, b"1", key, *arguments)
            if isinstance(reply, list):
                self._failing = False
                return reply
            if pause is None or isinstance(reply, OutOfMemoryError):
                break
            await asyncio.sleep(pause)
        if not self._failing:
            self._failing = True
            log.error("Redis failed: %r", reply)
        full = isinstance(reply, OutOfMemoryError)
        raise store_unavailable("Redis is full" if full else "Redis is not taking requests")

    async def ask(self, *command: Argument) -> Any:
        """One plain command, tried once. An error comes back as a value."""
        return await self._pipe.send(*command)

    @asynccontextmanager
    async def in_time(self, waited: float = 0.0) -> AsyncIterator[None]:
        """Give up on a block once its request, which has already `waited`, is out of time."""
        try:
            async with asyncio.timeout(self.patience - waited):
                yield
        except TimeoutError:
            raise store_unavailable("Redis did not answer in time") from None

    async def close(self) -> None:
        await self._pipe.close()
