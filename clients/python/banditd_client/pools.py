"""Connections kept for reuse, each lent to one request until that request's deadline.

A slot is an httpcore pool that holds at most one connection and reopens it when needed. A failed
request closes its own slot, so no timeout or cancellation can leave a connection half used.
"""

import asyncio
import queue
import time
from typing import Any

import httpcore

from banditd_client.core import Outcome, Request
from banditd_client.endpoint import NETWORK_ERRORS, Endpoint, answer
from banditd_client.sockets import DeadlineNetwork, Resolver
from banditd_client.streams import AsyncioNetwork

ALL_BUSY = "timed out waiting for a free connection"


class Progress:
    """Hears from httpcore whether any of the request may have left."""

    sent = False

    def trace(self, event: str, _: Any) -> None:
        self.sent |= event.endswith("send_request_headers.started")

    async def async_trace(self, event: str, details: Any) -> None:
        self.trace(event, details)


class Pool:
    def __init__(self, endpoint: Endpoint, size: int) -> None:
        self._endpoint = endpoint
        resolver = Resolver()
        self._slots = [
            (httpcore.ConnectionPool(network_backend=each, **endpoint.connection_options), each)
            for each in (DeadlineNetwork(resolver) for _ in range(size))
        ]
        # Last in, first out: the connection used last is the likeliest to be open.
        self._idle = queue.LifoQueue[tuple[httpcore.ConnectionPool, DeadlineNetwork]]()
        for slot in self._slots:
            self._idle.put(slot)

    def send(self, request: Request) -> Outcome:
        try:
            slot, network = self._idle.get(timeout=max(0, request.deadline - time.monotonic()))
        except queue.Empty:
            return self._endpoint.failure(TimeoutError(ALL_BUSY), sent=False)
        network.deadline = request.deadline
        progress = Progress()
        try:
            arguments = self._endpoint.arguments(request)
            return answer(slot.request(**arguments, extensions={"trace": progress.trace}))
        except NETWORK_ERRORS as cause:
            slot.close()
            return self._endpoint.failure(cause, progress.sent)
        finally:
            self._idle.put((slot, network))

    def close(self) -> None:
        for slot, _ in self._slots:
            slot.close()


class AsyncPool:
    def __init__(self, endpoint: Endpoint, size: int) -> None:
        self._endpoint = endpoint
        network = AsyncioNetwork()
        self._slots = [
            httpcore.AsyncConnectionPool(network_backend=network, **endpoint.connection_options)
            for _ in range(size)
        ]
        self._idle = asyncio.LifoQueue[httpcore.AsyncConnectionPool]()
        for slot in self._slots:
            self._idle.put_nowait(slot)

    async def send(self, request: Request) -> Outcome:
        progress = Progress()
        try:
            async with asyncio.timeout(request.deadline - time.monotonic()):
                return await self._exchange(request, progress)
        except NETWORK_ERRORS as cause:
            return self._endpoint.failure(cause, progress.sent)

    async def _exchange(self, request: Request, progress: Progress) -> Outcome:
        arguments = self._endpoint.arguments(request)
        slot = await self._idle.get()
        try:
            response = await slot.request(**arguments, extensions={"trace": progress.async_trace})
            return answer(response)
        except BaseException:
            await slot.aclose()
            raise
        finally:
            self._idle.put_nowait(slot)

    async def close(self) -> None:
        for slot in self._slots:
            await slot.aclose()
