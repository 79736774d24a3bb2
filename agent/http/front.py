"""Where every request enters: check access, read the body, then answer it or pass it on."""

from collections.abc import Awaitable
from functools import partial

from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.errors import ApiError
from agent.http import ofrep
from agent.http.access import PREFLIGHT, Access, Headers
from agent.http.body import MIB, parse_json, read_body
from agent.http.decisions import hot_routes
from agent.http.keyless import keyless_routes
from agent.http.refusals import internal_error
from agent.service import Service

JSON = (b"content-type", b"application/json")
ERROR_HEADERS: dict[int, Headers] = {
    401: [(b"www-authenticate", b"Bearer")],
    503: [(b"retry-after", b"1")],
}


class Front:
    def __init__(self, access: Access, service: Service, rest: ASGIApp) -> None:
        self._access = access
        self._service = service
        self._hot = hot_routes(service)
        self._keyless = keyless_routes(service)
        self._rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._rest(scope, receive, send)
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        extra: Headers = []
        handler = None
        try:
            if origin := headers.get(b"origin"):
                extra = self._access.cors(origin, headers)
                if method == "OPTIONS":
                    return await _respond(send, 204, extra + PREFLIGHT, b"")
            routes = self._hot if self._access.check(method, path, headers) else self._keyless
            handler = routes.get(path) if method == "POST" else None
            if handler is None and path.startswith(ofrep.PREFIX):
                handler = partial(ofrep.evaluate, self._service, method, path)
            limit = MIB if handler else 16 * MIB
            body = await read_body(receive, headers.get(b"content-length"), limit)
            if handler is None:
                return await self._pass_on(scope, body, receive, send, extra)
            answer = await handler(body)
        except ApiError as error:
            answer = error
        except ClientDisconnect:
            return None
        except Exception:
            if handler:  # FastAPI has answered for its own routes
                await _answer(send, path, internal_error(), extra)
            raise
        return await _answer(send, path, answer, extra)

    async def _pass_on(
        self, scope: Scope, body: bytes, receive: Receive, send: Send, extra: Headers
    ) -> None:
        """Hand FastAPI a body that is known to be sound JSON, whatever its Content-Type said."""
        if body:
            parse_json(body)
        scope["headers"] = [JSON, *(pair for pair in scope["headers"] if pair[0] != JSON[0])]
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_extra(message: Message) -> None:
            if message["type"] == "http.response.start":
                standard = ERROR_HEADERS.get(message["status"], [])
                message["headers"] = [*message["headers"], *standard, *extra]
            await send(message)

        await self._rest(scope, receive_again, send_with_extra)


def _answer(send: Send, path: str, answer: object, extra: Headers) -> Awaitable[None]:
    status = 200
    if isinstance(answer, ApiError):
        extra = extra + ERROR_HEADERS.get(answer.status, [])
        if path.startswith(ofrep.PREFIX):
            status, answer = ofrep.failure(path, answer)
        else:
            status, answer = answer.status, answer.body
    body = to_json(answer)
    return _respond(send, status, [JSON, (b"content-length", b"%d" % len(body)), *extra], body)


async def _respond(send: Send, status: int, headers: Headers, body: bytes) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
