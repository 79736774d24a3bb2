"""Reading a request's body within its limits."""

from codecs import BOM_UTF8
from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from agent.errors import ApiError

MIB = 1024 * 1024
DEEPEST = 32
WIDEST = 4096  # more members than fit in a payload, so no valid request is wider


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
            return bytes(body).removeprefix(BOM_UTF8)  # as Windows editors save a file


def parse_json(body: bytes) -> Any:
    """Strict JSON: no NaN, no half of a surrogate pair, and nothing very deep or wide."""
    try:
        document = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise ApiError("invalid_request", f"body: not valid JSON: {error}") from None
    if isinstance(document, dict | list):
        _check_shape(document, [])
    return document


def _check_shape(node: dict[str, Any] | list[Any], path: list[str | int]) -> None:
    if len(path) == DEEPEST:
        raise ApiError("invalid_request", f"body: JSON nested over {DEEPEST} deep; flatten it")
    if len(node) > WIDEST:  # validation would word a complaint about every one of them
        field = ".".join(str(part)[:64] for part in path) or "body"
        raise ApiError("invalid_request", f"{field}: {len(node)} items are too many; send fewer")
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list):
            _check_shape(child, [*path, key])


def _too_large(limit: int) -> ApiError:
    return ApiError("too_large", f"body: over {limit // MIB} MiB; send less at a time")
