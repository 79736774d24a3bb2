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
        if self._unparsed or not direct or self.timeout_keep_alive_task is not IDLE:
            self._parse_late()
            return super().data_received(data)
        if before.scope is not self.scope or self.deadline < math.inf:  # mid-head, or retired
            return super().data_received(data)
        head, _, body = data.partition(b"\r\n\r\n")
        path, length = direct.heads.get(head, ("", -1))
        if len(body) == length:
            self._unparsed, self._idle_seconds = data, 0
            if direct.serve(self, path, body):
                return None
            self._unparsed = None
        super().data_received(data)
        # If all that follows the head is a new request's body, then it is that request's head.
        cycle = self.cycle
        is_whole = cycle is not before and cycle is self._served and cycle.body == body
        if is_whole and cycle.keep_alive and len(head) <= LONGEST_KEPT:
            if len(direct.heads) == MOST_HEADS:
                direct.heads.clear()
            direct.heads[head] = cycle.scope["path"], len(body)
        return None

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
