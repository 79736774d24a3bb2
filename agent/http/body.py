"""Reading a request's body within its limits."""

from codecs import BOM_UTF8
from typing import Any

import numpy as np
from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from agent.model.capacity import Capacity
from agent.model.errors import ApiError

MIB = 1024 * 1024
MOST_ARRIVING = 64 * MIB  # of all the bodies that a worker has begun to read
MOST_CONTAINERS = 250_000  # each costs some 25 times its bytes once parsed
CONTAINERS = frozenset({dict, list})
DEEPEST = 32
WIDEST = 4096  # more members than fit in a payload, so no valid request is wider


async def read_body(receive: Receive, declared: bytes | None, limit: int, room: Capacity) -> bytes:
    """A body that comes in one piece, as nearly all do, needs none of the `room`."""
    if declared and float(declared) > limit:  # `int` refuses thousands of leading zeros
        raise _too_large(limit)
    held: bytes | bytearray = b""
    try:
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            piece: bytes = message.get("body", b"")
            if len(held) + len(piece) > limit:
                raise _too_large(limit)
            if not message.get("more_body"):
                return bytes(held + piece).removeprefix(BOM_UTF8)  # as Windows editors save a file
            if not room.take(len(piece), len(held)):
                raise ApiError("overloaded", "too many large bodies are arriving; try again")
            held = held or bytearray()
            held += piece
    finally:
        room.give_back(len(held))


def parse_json(body: bytes) -> Any:
    """Strict JSON: no NaN, no half of a surrogate pair, and nothing very deep or wide."""
    brackets = body.count(b"[") + body.count(b"{")  # far quicker, but some may be in strings
    if brackets > MOST_CONTAINERS and _containers(body) > MOST_CONTAINERS:
        raise ApiError(
            "invalid_request",
            f"body: over {MOST_CONTAINERS:,} arrays and objects; send less at a time",
        )
    try:
        document = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise ApiError("invalid_request", f"body: not valid JSON: {error}") from None
    if isinstance(document, dict | list):
        _check_shape(document, [])
    return document


def _containers(body: bytes) -> int:
    """How many arrays and objects there are, counted without building any."""
    text = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    quoted = np.logical_xor.accumulate(text == ord('"'))
    return sum(int(np.count_nonzero((text == mark) > quoted)) for mark in b"[{")


def _check_shape(node: dict[str, Any] | list[Any], path: list[str | int]) -> None:
    if len(path) == DEEPEST:
        raise ApiError("invalid_request", f"body: JSON nested over {DEEPEST} deep; flatten it")
    if len(node) > WIDEST:  # validation would word a complaint about every one of them
        field = ".".join(str(part)[:64] for part in path) or "body"
        raise ApiError("invalid_request", f"{field}: {len(node)} items are too many; send fewer")
    if CONTAINERS.isdisjoint(map(type, node.values() if isinstance(node, dict) else node)):
        return
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list):
            _check_shape(child, [*path, key])


def _too_large(limit: int) -> ApiError:
    return ApiError("too_large", f"body: over {limit // MIB} MiB; send less at a time")
