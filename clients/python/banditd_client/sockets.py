"""Blocking sockets on which every wait ends by one deadline.

A socket's own timeout starts again with each byte, and does not cover looking up a name.
"""

import socket
import ssl
import threading
import time
from concurrent.futures import Future
from typing import Any

import httpcore

WRITE_BYTES = 16_384


class Resolver:
    """Looks a name up on another thread. Callers share a look-up, so a dead DNS costs one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, Future[list[str]]] = {}

    def look_up(self, host: str) -> Future[list[str]]:
        if host.replace(".", "").isdecimal() or ":" in host:
            literal = Future[list[str]]()
            literal.set_result([host])
            return literal
        with self._lock:
            lookup = self._latest.get(host)
            if lookup is None or lookup.done():
                lookup = Future()
                lookup.set_running_or_notify_cancel()  # no caller can now cancel it for the others
                threading.Thread(target=_look_up, args=(host, lookup), daemon=True).start()
                self._latest[host] = lookup
        return lookup


def _look_up(host: str, lookup: Future[list[str]]) -> None:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        lookup.set_result([str(address[0]) for *_, address in found])
    except Exception as error:
        lookup.set_exception(error)


class DeadlineNetwork(httpcore.NetworkBackend):
    """The network as one connection sees it. Set `deadline` before each request."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.deadline = 0.0

    def remaining(self) -> float:
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        *earlier, last = self._resolver.look_up(host).result(self.remaining())
        connect = httpcore.SyncBackend().connect_tcp
        for address in earlier:
            try:  # an address that stays silent must leave time for the next
                return _Stream(connect(address, port, self.remaining() / 2), self)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return _Stream(connect(last, port, self.remaining()), self)


class _Stream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, network: DeadlineNetwork) -> None:
        self._stream = stream
        self._network = network

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._network.remaining())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), WRITE_BYTES):
            self._stream.write(buffer[start : start + WRITE_BYTES], self._network.remaining())

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        secure = self._stream.start_tls(ssl_context, server_hostname, self._network.remaining())
        return _Stream(secure, self._network)

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
