"""One connection to one Redis, shared by all of a worker's requests."""

import asyncio
import time
from itertools import chain
from typing import Any

from hiredis import pack_command
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ReadOnlyError, RedisError, ResponseError

from agent.store.redis.causes import REPLICA, NotReplicated, cause_of
from agent.store.redis.joining import Argument as Argument
from agent.store.redis.joining import Command, grouped, joined, parted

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
        self._waiting: list[tuple[Command, asyncio.Future[Any], bool, Argument | None]] = []
        self._sender: asyncio.Task[None] | None = None

    def send(
        self, *command: Argument, confirm: bool = False, joins: bool = False
    ) -> asyncio.Future[Any]:
        """With `confirm`, the reply stands only if the replicas have what the command wrote.

        With `joins`, it is a script on one key that may share its call with others.
        """
        if self._sender is None:
            self._sender = asyncio.create_task(self._drain())
        future = self._sender.get_loop().create_future()
        self._waiting.append((command, future, confirm, command[1] if joins else None))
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
                groups = [[trip[k] for k in group] for group in grouped([call[3] for call in trip])]
                commands = [[call[0] for call in group] for group in groups]
                if waits := any(call[2] for call in trip):
                    commands.append([(b"WAIT", self._replicas, REPLICA_WAIT_MS)])
                replies = await self._round_trip(commands) if trip else []
                doubt = self._doubt(replies.pop()) if waits else None
                for (_, future, confirm, _), reply in zip(chain(*groups), replies, strict=True):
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

    async def _round_trip(self, groups: list[list[Command]]) -> list[Any]:
        """A reply for each command. A group of several goes as one."""
        connection = self._connection
        replies: list[Any] = []
        wanted = sum(map(len, groups))
        if self._check_master and (now := time.monotonic()) >= self._check_due:
            groups, self._check_due = [*groups, [MASTER_CHECK]], now + MASTER_CHECK_SECONDS
        try:
            async with asyncio.timeout(self._timeout):
                # Not `connection.pack_commands`, which takes each argument through Python first.
                packed = b"".join(map(pack_command, map(joined, groups)))  # type: ignore[arg-type]
                await connection.send_packed_command(packed, check_health=False)
                for group in groups:
                    try:
                        some = parted(await connection.read_response(), len(group))
                    except ResponseError as refusal:
                        some = [refusal] * len(group)
                    replies += some
                    if demoted := _demotion(some):
                        await self._hang_up()
                        # An error stands: a script that failed halfway must not be resent.
                        replies = [r if _is_failure(r) else demoted for r in replies[:wanted]]
                        return replies + [demoted] * (wanted - len(replies))
        except (RedisError, OSError) as error:  # a timeout is an OSError too
            await self._hang_up()
            replies += [error] * (wanted - len(replies))
        return replies[:wanted]

    async def _hang_up(self) -> None:
        self._check_due = 0.0
        await self._connection.disconnect(nowait=True)


def _demotion(replies: list[Any]) -> ReadOnlyError | None:
    for reply in replies:
        if isinstance(reply, ResponseError) and cause_of(reply) == REPLICA:
            return ReadOnlyError(str(reply), status_code="READONLY")
    return None


def _is_failure(reply: Any) -> bool:
    return isinstance(reply, Exception) and cause_of(reply) != REPLICA
