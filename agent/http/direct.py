"""The short way through a worker, for a small and sound request to a hot route.

It needs no task of its own, and its answer leaves in one write where ASGI takes two. Whatever is
refused, or comes from a browser, takes the long way through `Front`.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from agent.http.access import Access
from agent.http.connection import Connection
from agent.http.decisions import Route
from agent.http.meter import Meter
from agent.http.refusals import internal_error
from agent.model.errors import ApiError

log = logging.getLogger("banditd")

MOST_DIGITS = 4  # in the body's length, so that what waits for the rest of it stays small

Respond = Callable[[Send, str, object, float], Awaitable[None]]  # a path, its answer, its start


class Direct:
    def __init__(
        self, routes: dict[str, Route[Any]], access: Access, meter: Meter, respond: Respond
    ) -> None:
        self._routes, self._access, self._meter, self._respond = routes, access, meter, respond
        self.heads: dict[bytes, tuple[str, int]] = {}  # some that it took: the path and body's size

    def takes(self, scope: Scope) -> bool:
        """As far as its head can tell."""
        if scope["path"] not in self._routes or scope["method"] != "POST":
            return False
        headers = dict(scope["headers"])
        if b"origin" in headers or not 0 < len(headers.get(b"content-length", b"")) <= MOST_DIGITS:
            return False
        try:
            return self._access.check("POST", scope["path"], scope["http_version"], headers)
        except ApiError:
            return False

    def serve(self, connection: Connection, path: str, body: bytes | bytearray) -> bool:
        """False if the body is not wholly valid. Nothing has been done with it then."""
        start, route = perf_counter(), self._routes[path]
        try:
            answers = route.serve(route.parse(body))
        except ValidationError:
            return False
        except Exception:  # which the parser, our caller, would blame on the client
            self._answer_by_asgi(connection, path, start, _logged_failure())
            return True
        if not isinstance(answers, asyncio.Future):  # a batch over several experiments
            answers = asyncio.ensure_future(answers)
        # A shutdown waits for these, so the request is served even if its client leaves.
        connection.tasks.add(answers)  # type: ignore[arg-type]
        answers.add_done_callback(partial(self._finish, connection, path, start))
        return True

    def _finish(
        self,
        connection: Connection,
        path: str,
        start: float,
        answers: asyncio.Future[Sequence[Any]],
    ) -> None:
        connection.tasks.discard(answers)
        if answers.cancelled():  # the worker is stopping
            return None
        try:
            answer = self._routes[path].answer(answers.result())
            body = to_json(answer) if type(answer) is dict else None
        except Exception:  # nothing else would answer, or close the connection
            answer, body = _logged_failure(), None
        if body and connection.answer_in_one_write(body):
            return self._meter.timed_request(path, 200, perf_counter() - start)
        return self._answer_by_asgi(connection, path, start, answer)

    def _answer_by_asgi(
        self, connection: Connection, path: str, start: float, answer: object
    ) -> None:
        def app(_: Scope, __: Receive, send: Send) -> Awaitable[None]:
            return self._respond(send, path, answer, start)

        connection.answer_by(app)


def _logged_failure() -> ApiError:
    log.exception("A request failed")
    return internal_error()
