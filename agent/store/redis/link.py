"""Getting a script to Redis and its reply back, in time or not at all."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from agent.model.errors import ApiError, store_unavailable
from agent.store.redis.causes import NotReplicated
from agent.store.redis.location import Location
from agent.store.redis.outages import Outages
from agent.store.redis.pipe import Argument, Pipe
from agent.store.redis.topology import Moving, Topology

PATIENCE_SECONDS = 1.7  # leaves time to answer 503 within 2 s
PATIENCE_IN_MEMORY = 60.0  # this store may be slow, but it cannot be away
PAUSES = (0.0, 0.0, 0.02, 0.1, 0.2)  # between attempts
_THEN_GIVE_UP = (*PAUSES, None)
# Any other refusal is final. A script that failed halfway would pass for a duplicate if resent.
PASSING = (
    OSError,
    NotReplicated,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.AskError,  # and MovedError
    exceptions.TryAgainError,
    exceptions.ClusterDownError,
)
# A few bytes would fit in the last block of a file on a full disk.
TEST_WRITE = "redis.call('SET', KEYS[1], string.rep('x', 16384)) return redis.call('DEL', KEYS[1])"

# How Redis words a script that tripped on what it read, as opposed to a store that cannot serve.
_BAD_DATA = re.compile(
    r"WRONGTYPE|value is not an? (integer|valid float|float)|attempt to |bad argument"
    r"|arguments must be strings or integers"
)

Sent = asyncio.Future[Any]  # one attempt at a script: its reply, or the error as a value


class Source(NamedTuple):
    text: bytes
    sha: bytes


class Script(NamedTuple):
    plain: Source
    confirmable: Source | None  # for --wait-replicas, if its answer promises a write
    joins: bool = False  # one call of it can serve several experiments


class BadData(ApiError):
    """A script failed on the keys that it was run on. Redis itself is fine."""

    def __init__(self, reply: Exception) -> None:
        super().__init__("store_unavailable", "a key in Redis holds something unexpected")
        self.reply = reply


def memory_connection() -> AbstractConnection:
    from fakeredis import FakeAsyncRedis, FakeServer

    pool = FakeAsyncRedis(server=FakeServer(), protocol=2).connection_pool
    connection: AbstractConnection = pool.make_connection()  # type: ignore[no-untyped-call]
    return connection


class Link:
    def __init__(self, url: str | None, wait_replicas: int = 0) -> None:
        self.in_memory = url is None
        self.patience = PATIENCE_SECONDS if url else PATIENCE_IN_MEMORY
        if url is None:
            self._topology = Topology(Pipe(memory_connection(), self.patience))
        else:
            self._topology = Moving(Location.parse(url), self.patience, wait_replicas)
        self._confirms = wait_replicas > 0
        self._outages = Outages(self._takes_writes)

    def start(self, script: Script, key: str, *arguments: Argument) -> Sent | None:
        """Make `run`'s first attempt now, if all is well. A reply that will do needs no `run`."""
        if self._outages.open or not self._topology.located:
            return None
        return self._send(script, key, arguments)

    async def run(
        self, script: Script, key: str, *arguments: Argument, sent: Sent | None = None
    ) -> list[Any]:
        """Every script is safe to run twice, so one whose reply was lost is simply sent again."""
        topology = self._topology
        source = (self._confirms and script.confirmable) or script.plain
        for pause in _THEN_GIVE_UP:
            reply: Any = None if sent or topology.located else await topology.locate()
            if reply is None:
                reply, sent = await (sent or self._send(script, key, arguments)), None
                if isinstance(reply, exceptions.NoScriptError):
                    reply = await self._send(script, key, arguments, in_full=True)
            if isinstance(reply, (list, bytes)):
                if self._outages.open:
                    self._outages.answered(source.sha)
                return reply if isinstance(reply, list) else [reply]
            if isinstance(reply, exceptions.ResponseError) and _BAD_DATA.search(str(reply)):
                raise BadData(reply)
            if pause is None or not isinstance(reply, PASSING):
                break
            await asyncio.sleep(pause)
            if topology.located:
                await topology.locate(reply)
        raise store_unavailable(self._outages.failed(source.sha, key, reply))

    async def ask_masters(self, *command: Argument) -> list[Any]:
        """One plain command to each master, tried once. An error comes back as a value."""
        if not self._topology.located and (failure := await self._topology.locate()):
            return [failure]
        return await asyncio.gather(*(pipe.send(*command) for pipe in self._topology.masters()))

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """Give up on a block once its request is out of time."""
        try:
            async with asyncio.timeout(self.patience):
                yield
        except TimeoutError:
            raise self.timed_out() from None

    def timed_out(self) -> ApiError:
        self._topology.suspect()
        return store_unavailable("Redis did not answer in time")

    async def close(self) -> None:
        self._outages.close()
        await self._topology.close()

    def _send(
        self, script: Script, key: str, arguments: Sequence[Argument], *, in_full: bool = False
    ) -> Sent:
        source = (self._confirms and script.confirmable) or script.plain
        confirm, topology = source is not script.plain, self._topology
        # Scripts use keys that they do not declare. While a slot moves, Redis refuses a command
        # with a missing key, so declaring one keeps them off half-moved state.
        keys = (b"2", key, f"{key}:absent") if topology.clustered else (b"1", key)
        if in_full:
            return topology.pipe(key).send(b"EVAL", source.text, *keys, *arguments, confirm=confirm)
        joins = script.joins and not (topology.clustered or self.in_memory)  # it stays in one slot
        return topology.pipe(key).send(
            b"EVALSHA", source.sha, *keys, *arguments, confirm=confirm, joins=joins
        )

    async def _takes_writes(self, key: str) -> bool:
        pipe = self._topology.pipe(key)
        reply = await pipe.send("EVAL", TEST_WRITE, 1, f"{key}:probe", confirm=self._confirms)
        if isinstance(reply, PASSING):
            await self._topology.locate(reply)
        return not isinstance(reply, Exception)
