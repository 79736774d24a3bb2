"""Bare uvicorn answering a constant: no plain ASGI application can be faster."""

from starlette.types import Receive, Scope, Send

BODIES = {
    "/choose": b'{"decision_id":"constant","experiment":"constant","arm":"r500"}',
    "/observe": b'{"experiment":"constant","arm":"r500","status":"recorded"}',
}


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    body = BODIES[scope["path"]]
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
