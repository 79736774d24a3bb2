"""One connection to one Redis, shared by all of a worker's requests."""

import asyncio
import time
from typing import Any

from hiredis import pack_command
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ReadOnlyError, RedisError, ResponseError

from agent.store.redis.causes import REPLICA, NotReplicated, cause_of

Argument = bytes | str | int | float
MOST_PER_TRIP = 256
REPLICA_WAIT_MS = 500
# A demoted master still answers reads, from data that may be stale. It refuses this script, which
# says that it may write, and which needs no right that the others do not.
MASTER_CHECK = (b"EVAL", b"#!lua flags=allow-oom\nreturn 1", b"0")
MASTER_CHECK_SECONDS = 0.1


class Pipe:
    """While one round trip is in flight the next one forms, so callers share trips and fsyncs.

    The pipe never resends. A command's future gets its reply, or the error as a value: the
    caller may have stopped waiting by then.

    If the server turns out to be a replica, the pipe hangs up, since its name may lead to the new
    master by now, and the whole trip gets a ReadOnlyError.
    """

    def __init__(
        self,
        connection: AbstractConnection,
        timeout: float,
        replicas: int = 0,
        check_master: bool = False,
    ) -> None:
        self._connection = connection
        self._timeout = timeout
        self._replicas = replicas
        self._check_master = check_master
        self._check_due = 0.0
        self._waiting: list[tuple[tuple[Argument, ...], asyncio.Future[Any], bool]] = []
        self._sender: asyncio.Task[None] | None = None

    def send(self, *command: Argument, confirm: bool = False) -> asyncio.Future[Any]:
        """With `confirm`, the reply stands only if the replicas have what the command wrote."""
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((command, future, confirm))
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
                commands = [command for command, _, _ in trip]
                if waits := any(confirm for _, _, confirm in trip):
                    commands.append((b"WAIT", self._replicas, REPLICA_WAIT_MS))
                replies = await self._round_trip(commands) if trip else []
                doubt = self._doubt(replies.pop()) if waits else None
                for (_, future, confirm), reply in zip(trip, replies, strict=True):
                    if not future.done():
                        doubted = doubt and confirm and not isinstance(reply, Exception)
                        future.set_result(doubt if doubted else reply)
        finally:
            self._sender = None

    def _doubt(self, confirmed: int | Exception) -> Exception | None:
        if isinstance(confirmed, int) and confirmed >= self._replicas:
            return None
        if isinstance(confirmed, ResponseError):
            return confirmed
        return NotReplicated(f"WAIT {self._replicas} gave {confirmed!r}")

    async def _round_trip(self, commands: list[tuple[Argument, ...]]) -> list[Any]:
        connection = self._connection
        replies: list[Any] = []
        wanted = len(commands)
        if self._check_master and (now := time.monotonic()) >= self._check_due:
            commands, self._check_due = [*commands, MASTER_CHECK], now + MASTER_CHECK_SECONDS
        try:
            async with asyncio.timeout(self._timeout):
                # Not `connection.pack_commands`, which takes each argument through Python first.
                packed = b"".join(map(pack_command, commands))  # type: ignore[arg-type]
                await connection.send_packed_command(packed, check_health=False)
                for _ in commands:
                    try:
                        replies.append(await connection.read_response())
                    except ResponseError as refusal:
                        if cause_of(refusal) == REPLICA:
                            await self._hang_up()
                            demoted = ReadOnlyError(str(refusal), status_code="READONLY")
                            # An error stands: a script that failed halfway must not be resent.
                            replies = [r if isinstance(r, Exception) else demoted for r in replies]
                            return replies + [demoted] * (wanted - len(replies))
                        replies.append(refusal)
        except (RedisError, OSError) as error:  # a timeout is an OSError too
            await self._hang_up()
            replies += [error] * (wanted - len(replies))
        return replies[:wanted]

    async def _hang_up(self) -> None:
        self._check_due = 0.0
        await self._connection.disconnect(nowait=True)
