"""httpcore's network on asyncio's own transports. The caller's `asyncio.timeout` ends every wait.

httpcore's default goes through anyio, whose cancel scopes and checkpoints repeat that deadline's
work on each read and write.
"""

import asyncio
import selectors
import ssl
from typing import Any

import httpcore

from banditd_client.sockets import Resolver

HEAD_START_SECONDS = 0.25  # of each address over the next, as in RFC 8305

# `select` fails on a descriptor above 1,023, but Windows has nothing else.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class _Stream(asyncio.Protocol, httpcore.AsyncNetworkStream):
    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._unread = bytearray()
        self._ended = False
        self._error: Exception | None = None
        self._news = asyncio.Event()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._unread += data
        self._news.set()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, error: Exception | None) -> None:
        if not self._ended:
            self._ended, self._error = True, error
            self._news.set()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while not (self._unread or self._ended):
            self._news.clear()
            await self._news.wait()
        if self._error and not self._unread:
            raise httpcore.ReadError(self._error) from self._error
        data = bytes(self._unread[:max_bytes])
        del self._unread[:max_bytes]
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if self._transport.is_closing():
            raise httpcore.WriteError("the connection was closed")
        self._transport.write(buffer)  # the body is in memory anyway, so it may as well wait there

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.AsyncNetworkStream:
        try:
            if not self._transport.is_closing():
                secure = await asyncio.get_running_loop().start_tls(
                    self._transport, self, ssl_context, server_hostname=server_hostname
                )
                if secure:
                    self._transport = secure
                    return self
        except ConnectionError:
            pass  # it may have no text, which would read as a timeout
        raise httpcore.ConnectError("the connection was closed during the TLS handshake")

    def abort(self) -> None:
        self._transport.abort()

    async def aclose(self) -> None:
        self.abort()
        await asyncio.sleep(0)  # the loop closes the socket on its next turn

    def get_extra_info(self, info: str) -> Any:
        if info != "is_readable":
            return self._transport.get_extra_info(info)
        # An idle connection with anything to read is spent, whether or not the loop has seen it.
        if self._unread or self._transport.is_closing():
            return True
        with _Selector() as selector:
            selector.register(self._transport.get_extra_info("socket"), selectors.EVENT_READ)
            return bool(selector.select(0))


class AsyncioNetwork(httpcore.AsyncNetworkBackend):
    def __init__(self) -> None:
        self._resolver = Resolver()

    async def connect_tcp(
        self, host: str, port: int, *_: Any, **__: Any
    ) -> httpcore.AsyncNetworkStream:
        """The first of the host's addresses to answer. uvloop has no `happy_eyeballs_delay`."""
        untried = list(await asyncio.wrap_future(self._resolver.look_up(host)))
        attempts: list[asyncio.Task[_Stream]] = []
        pending: set[asyncio.Task[_Stream]] = set()
        try:
            while untried or pending:
                if untried:
                    attempts.append(asyncio.create_task(_connect(untried.pop(0), port)))
                    pending.add(attempts[-1])
                done, pending = await asyncio.wait(
                    pending,
                    timeout=HEAD_START_SECONDS if untried else None,
                    return_when=asyncio.FIRST_COMPLETED,
                )
                for attempt in done:
                    if not attempt.exception():
                        attempts.remove(attempt)
                        return attempt.result()
            return attempts[-1].result()  # raises
        finally:
            for attempt in attempts:
                attempt.cancel()
                attempt.add_done_callback(_discard)


async def _connect(address: str, port: int) -> _Stream:
    _, stream = await asyncio.get_running_loop().create_connection(_Stream, address, port)
    return stream


def _discard(attempt: asyncio.Task[_Stream]) -> None:
    if not attempt.cancelled() and not attempt.exception():
        attempt.result().abort()
