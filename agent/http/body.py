"""Reading a request's body within its limits."""

from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from agent.errors import ApiError

MIB = 1024 * 1024
DEEPEST = 32


async def read_body(receive: Receive, declared: bytes | None, limit: int) -> bytes:
    if declared and int(declared) > limit:
        raise _too_large(limit)
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += message.get("body", b"")
        if len(body) > limit:
            raise _too_large(limit)
        if not message.get("more_body"):
            return bytes(body)


def parse_json(body: bytes) -> Any:
    """Strict JSON: no NaN, no half of a surrogate pair, and no deep nesting."""
    try:
        document = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise ApiError("invalid_request", f"body: not valid JSON: {error}") from None
    level = [document]
    for _ in range(DEEPEST):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
    if level:
        raise ApiError("invalid_request", f"body: JSON nested over {DEEPEST} deep; flatten it")
    return document


def _too_large(limit: int) -> ApiError:
    return ApiError("too_large", f"body: over {limit // MIB} MiB; send less at a time")
