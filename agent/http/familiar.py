"""A client sends the same few heads again and again, so each is parsed and let in only once.

A request with a familiar head is served without uvicorn's knowing. If anything else happens on its
connection before it has a plain answer, uvicorn is given the request then, and all is as usual.
"""

import math
from typing import Any

from uvicorn._types import ASGI3Application
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

from agent.http.connection import IDLE, Connection

MOST_HEADS, LONGEST_KEPT = 1024, 2048  # in a worker, and in bytes


class FamiliarConnection(Connection):
    _unparsed: bytes | None = None  # the running request, while uvicorn does not know of it

    def data_received(self, data: bytes) -> None:
        direct, before = self._direct, self.cycle
        is_answered = self.timeout_keep_alive_task is IDLE and not self._unparsed
        # A new scope means that a head has begun, and a deadline that the worker is stopping.
        if direct and is_answered and before.scope is self.scope and self.deadline == math.inf:
            head, _, body = data.partition(b"\r\n\r\n")
            path, length = direct.heads.get(head, ("", -1))
            if len(body) == length:
                self._unparsed, self._idle_seconds = data, 0
                if direct.serve(self, path, body):
                    return
                self._unparsed = None
            super().data_received(data)
            if self.cycle is not before:
                self._remember(direct.heads, head, body)
        else:
            self._parse_late()
            super().data_received(data)

    def _remember(self, heads: dict[bytes, tuple[str, int]], head: bytes, rest: bytes) -> None:
        """If all that followed the head is the new request's body, it is that request's head."""
        cycle = self.cycle
        is_usual = cycle is self._served and cycle.keep_alive and len(head) <= LONGEST_KEPT
        if is_usual and cycle.body == rest:
            if len(heads) == MOST_HEADS:
                heads.clear()
            heads[head] = cycle.scope["path"], len(rest)

    def answer_in_one_write(self, body: bytes) -> bool:
        if self._unparsed and self._write_plainly(self.server_state.default_headers, body):
            self._unparsed = None
            return True
        self._parse_late()
        return super().answer_in_one_write(body)

    def answer_by(self, app: Any) -> None:
        self._parse_late()
        super().answer_by(app)

    def connection_lost(self, exc: Exception | None) -> None:
        self._parse_late()
        super().connection_lost(exc)

    def retire(self, within: float) -> None:
        self._parse_late()
        super().retire(within)

    def _parse_late(self) -> None:
        if self._unparsed:
            super().data_received(self._unparsed)
            self._unparsed = None

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: ASGI3Application) -> None:
        if self._unparsed:  # it is under way
            self._running = cycle
        else:
            super()._start_asgi_task(cycle, app)
