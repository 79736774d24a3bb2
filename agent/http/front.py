"""Where every request enters: check access, read the body, then answer it or pass it on."""

import gc
from collections.abc import Awaitable
from functools import partial
from time import perf_counter

from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.decisions.dispatcher import Dispatcher
from agent.http import ofrep
from agent.http.access import PREFLIGHT, Access, Headers
from agent.http.body import MIB, MOST_ARRIVING, parse_json, read_body
from agent.http.decisions import Handler, hot_routes
from agent.http.direct import Direct
from agent.http.keyless import keyless_routes
from agent.http.limits import MOST_BODY_BYTES
from agent.http.meter import Meter
from agent.http.refusals import internal_error
from agent.model.capacity import Capacity
from agent.model.errors import ApiError

FLAG_ROUTE = ofrep.FLAGS + "{name}"
LARGE_BODY = MIB // 4
UNROUTED = "other"  # a label must never come from a caller's path
JSON = (b"content-type", b"application/json")
ERROR_HEADERS: dict[int, Headers] = {
    401: [(b"www-authenticate", b"Bearer")],
    503: [(b"retry-after", b"1")],
}


class Front:
    def __init__(self, access: Access, dispatcher: Dispatcher, rest: ASGIApp, meter: Meter) -> None:
        self._access = access
        self.dispatcher = dispatcher
        self._hot = hot_routes(dispatcher)
        self._keyless = keyless_routes(dispatcher)
        self._rest = rest
        self._meter = meter
        self._room = Capacity(MOST_ARRIVING)
        self.direct = Direct(self._hot, access, meter, partial(self._answer, extra=[]))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._rest(scope, receive, send)
        start = perf_counter()
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        extra: Headers = []
        handler: Handler | None = None
        try:
            if origin := headers.get(b"origin"):
                extra = self._access.cors(origin, method, path, headers)
                if method == "OPTIONS":
                    self._meter.request(UNROUTED, 204)
                    return await _respond(send, 204, extra + PREFLIGHT, b"")
            trusted = self._access.check(method, path, scope["http_version"], headers)
            routes = self._hot if trusted else self._keyless
            handler = routes.get(path) if method == "POST" else None
            if handler is None and path.startswith(ofrep.PREFIX):
                handler = partial(ofrep.evaluate, self.dispatcher, method, path)
            limit = MIB if handler else MOST_BODY_BYTES
            body = await read_body(receive, headers.get(b"content-length"), limit, self._room)
            if handler is None:
                return await self._pass_on(scope, body, receive, send, extra)
            answer = await handler(body)
        except ApiError as error:
            answer = error.with_traceback(None)  # whose frames would keep the parsed body alive
        except ClientDisconnect:
            return None
        except Exception:
            if handler:  # FastAPI has answered for its own routes
                await self._answer(send, path, internal_error(), start, extra)
            raise
        return await self._answer(send, path, answer, start, extra)

    async def _pass_on(
        self, scope: Scope, body: bytes, receive: Receive, send: Send, extra: Headers
    ) -> None:
        """Hand FastAPI a body that is known to be sound JSON, whatever its Content-Type said."""
        if scope["method"] not in ("POST", "PUT", "PATCH"):
            body = b""  # no route reads it, and some need no key
        if body:
            parse_json(body)
        scope["headers"] = [JSON, *(pair for pair in scope["headers"] if pair[0] != JSON[0])]
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_extra(message: Message) -> None:
            if message["type"] == "http.response.start":
                status = message["status"]
                self._meter.request(getattr(scope.get("route"), "path", UNROUTED), status)
                standard = ERROR_HEADERS.get(status, [])
                message["headers"] = [*message["headers"], *standard, *extra]
            await send(message)

        await self._rest(scope, receive_again, send_with_extra)
        if len(body) > LARGE_BODY:  # the collector counts objects, not bytes, and runs seldom
            gc.collect(1)

    def _answer(
        self, send: Send, path: str, answer: object, start: float, extra: Headers
    ) -> Awaitable[None]:
        status = 200
        if isinstance(answer, ApiError):
            if answer.code == "store_unavailable":
                self._meter.store_error()
            extra = extra + ERROR_HEADERS.get(answer.status, [])
            if path.startswith(ofrep.PREFIX):
                status, answer = ofrep.failure(path, answer)
            else:
                status, answer = answer.status, answer.body
        body = to_json(answer)
        if path in self._hot or path == ofrep.BULK:
            self._meter.timed_request(path, status, perf_counter() - start)
        elif path.startswith(ofrep.FLAGS):
            self._meter.timed_request(FLAG_ROUTE, status, perf_counter() - start)
        else:
            self._meter.request(UNROUTED, status)
        headers = [JSON, (b"content-length", b"%d" % len(body)), *extra]
        return _respond(send, status, headers, body)


async def _respond(send: Send, status: int, headers: Headers, body: bytes) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
