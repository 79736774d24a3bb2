"""One connection to one Redis, shared by all of a worker's requests."""

import asyncio
from typing import Any

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import RedisError, ResponseError

Argument = bytes | str | int | float
MOST_PER_TRIP = 256


class Pipe:
    """While one round trip is in flight the next one forms, so callers share trips and fsyncs.

    The pipe never resends. A command's future gets its reply, or the error as a value: the
    caller may have stopped waiting by then.
    """

    def __init__(self, connection: AbstractConnection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout
        self._waiting: list[tuple[tuple[Argument, ...], asyncio.Future[Any]]] = []
        self._sender: asyncio.Task[None] | None = None

    def send(self, *command: Argument) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((command, future))
        if self._sender is None:
            self._sender = asyncio.create_task(self._drain())
        return future

    async def close(self) -> None:
        if self._sender is not None:
            await self._sender
        await self._connection.disconnect()

    async def _drain(self) -> None:
        try:
            while self._waiting:
                trip = [call for call in self._waiting[:MOST_PER_TRIP] if not call[1].done()]
                del self._waiting[:MOST_PER_TRIP]
                replies = await self._round_trip([command for command, _ in trip]) if trip else []
                for (_, future), reply in zip(trip, replies, strict=True):
                    if not future.done():
                        future.set_result(reply)
        finally:
            self._sender = None

    async def _round_trip(self, commands: list[tuple[Argument, ...]]) -> list[Any]:
        connection = self._connection
        replies: list[Any] = []
        try:
            async with asyncio.timeout(self._timeout):
                await connection.send_packed_command(connection.pack_commands(commands))
                for _ in commands:
                    try:
                        replies.append(await connection.read_response())
                    except ResponseError as refusal:
                        replies.append(refusal)
        except (RedisError, OSError) as error:
            await connection.disconnect(nowait=True)
            replies += [error] * (len(commands) - len(replies))
        return replies
