"""uvicorn's connection, with bounds on what one client can hold and a short way to answer.

It sets no timer of its own: a sweep looks at every connection once a second.
"""

import asyncio
import sys
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn._types import ASGI3Application
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.server import ServerState

from agent.http import open_files

if TYPE_CHECKING:
    from agent.http.direct import Direct

STALL_SECONDS = 30
LONGEST_HEAD = 64 * 1024
MOST_PIPELINED = 1024
LAST_CALL_SECONDS = 0.25
DRAIN_SECONDS = 10

# uvicorn's one default header is the date.
_PLAIN = (
    b"HTTP/1.1 200 OK\r\ndate: %b\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
)

_swept: WeakSet[ServerState] = WeakSet()


class _LeftToTheSweep:
    """In the place of uvicorn's idle timer, which is dear to set and cancel for every request."""

    def cancel(self) -> None:
        pass


IDLE: Any = _LeftToTheSweep()


class Connection(HttpToolsProtocol):
    _running: RequestResponseCycle | None = None
    _direct: "Direct | None" = None
    _served: RequestResponseCycle | None = None  # the latest that went the short way
    _is_held = False  # the running request is to go the short way, once its body is here
    _idle_seconds = 0
    _stall: object = None
    _stalled_seconds = 0
    _head_of: object = None
    _head_bytes = 0
    _upgrade_at: int | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._direct = getattr(self.app, "direct", None)
        open_files.report_if_none_left()
        if self.server_state not in _swept:
            _swept.add(self.server_state)
            _sweep_each_second(self.loop, self.server_state)

    def connection_lost(self, exc: Exception | None) -> None:
        # uvicorn tells only the last request of a pipeline, which is not the one that runs.
        if self._running and not self._running.response_complete:
            self._running.disconnected = True
            self._running.message_event.set()
        super().connection_lost(exc)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: ASGI3Application) -> None:
        self._running = cycle
        direct, scope = self._direct, cycle.scope
        if not direct or cycle.waiting_for_100_continue or not direct.takes(scope):  # type: ignore[arg-type]
            HttpToolsProtocol._start_asgi_task(self, cycle, app)
        elif cycle.more_body:
            self._is_held = True
        else:
            self._serve_directly()

    def on_message_complete(self) -> None:
        if self._is_held:
            self._is_held = self.cycle.more_body = False
            self.cycle.message_event.set()
            self._serve_directly()
        else:
            HttpToolsProtocol.on_message_complete(self)

    def _serve_directly(self) -> None:
        cycle, direct = self._running, self._direct
        if cycle and direct and direct.serve(self, cycle.scope["path"], cycle.body):
            self._served = cycle
        else:
            self.answer_by(self.app)

    def answer_by(self, app: Any) -> None:
        """Leave the running request to an ASGI application."""
        assert self._running
        HttpToolsProtocol._start_asgi_task(self, self._running, app)

    def answer_in_one_write(self, body: bytes) -> bool:
        """Send a 200 in one write. False if the connection needs more than that."""
        cycle = self._running
        if cycle is None or not cycle.keep_alive or cycle.disconnected:
            return False
        if not self._write_plainly(cycle.default_headers, body):
            return False
        cycle.response_started = cycle.response_complete = True
        cycle.on_response = lambda: None  # or it and this connection would keep each other alive
        if self.pipeline or self.flow.read_paused:
            self.on_response_complete()
        else:
            self.timeout_keep_alive_task, self._idle_seconds = IDLE, 0
        return True

    def _write_plainly(self, defaults: list[tuple[bytes, bytes]], body: bytes) -> bool:
        if self.flow.write_paused or len(defaults) != 1:
            return False
        self.transport.write(_PLAIN % (defaults[0][1], len(body), body))
        return True

    def data_received(self, data: bytes) -> None:
        HttpToolsProtocol.data_received(self, data)
        while self._upgrade_at is not None:
            data = self._plain_head() + data[self._upgrade_at :]
            self._upgrade_at, self.parser = None, HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
            HttpToolsProtocol.data_received(self, data)
        if self.pipeline and len(self.pipeline) > MOST_PIPELINED:
            self._drop()
        elif self.cycle is None or self.cycle.scope is not self.scope:
            if self._head_of is not self.scope:  # this read may hold earlier requests too
                self._head_of, self._head_bytes = self.scope, 0
                return
            self._head_bytes += len(data)
            if self._head_bytes > LONGEST_HEAD:
                self._drop()

    # Java's HttpClient offers an upgrade to HTTP/2 by default, and the parser then skips the body.
    # We decline: uvicorn is told to leave such a request alone, and gets it again with no offer.
    def _should_upgrade(self) -> bool:
        return any(name == b"upgrade" for name, _ in self.headers)

    def handle_websocket_upgrade(self) -> None:
        stop = sys.exception()
        assert isinstance(stop, HttpParserUpgrade)
        self._upgrade_at = stop.args[0]

    def _plain_head(self) -> bytes:
        version = self.scope["http_version"].encode()
        lines = [b"%b %b HTTP/%b" % (self.scope["method"].encode(), self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([*lines, b"", b""])

    def shutdown(self) -> None:
        """A request that is already on its way is answered, and told that it is the last."""
        self.retire(LAST_CALL_SECONDS)
        self.loop.call_later(LAST_CALL_SECONDS, super().shutdown)
        self.loop.call_later(DRAIN_SECONDS, self._drop)  # before uvicorn would send it a 500

    def tick(self) -> None:
        stall = self._awaited()
        self._stalled_seconds = self._stalled_seconds + 1 if stall and stall == self._stall else 0
        self._stall = stall
        if self._stalled_seconds >= STALL_SECONDS:
            self._drop()
        elif self.timeout_keep_alive_task is IDLE:
            self._idle_seconds += 1
            if self._idle_seconds > self.timeout_keep_alive:
                self.timeout_keep_alive_handler()

    def _awaited(self) -> object:
        """What the client owes, as a value that changes when it pays. None if nothing."""
        cycle = self.cycle
        if unread := self.transport.get_write_buffer_size():
            return "reading", cycle, unread
        if cycle is None or cycle.scope is not self.scope:
            return "head", cycle
        # Any byte after an answer, such as the rest of a refused body, stops the idle timer.
        if self.timeout_keep_alive_task is None if cycle.response_complete else cycle.more_body:
            return "body", cycle
        return None

    def _drop(self) -> None:
        self.pipeline.clear()
        self.transport.abort()


def sweep(state: ServerState) -> None:
    for connection in list(state.connections):
        if isinstance(connection, Connection):
            connection.tick()


def _sweep_each_second(loop: asyncio.AbstractEventLoop, state: ServerState) -> None:
    loop.call_later(1, _sweep_each_second, loop, state)
    sweep(state)
    open_files.report_if_none_left()  # the last may have gone to something else
