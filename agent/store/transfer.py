"""Moving an experiment out of the store or into it, through short-lived keys beside its own."""

import hashlib
from collections.abc import Mapping
from itertools import chain
from typing import Any

from agent.model.errors import ApiError, unknown_experiment
from agent.schemas.backup import MOST_ITEMS, Head, Page, Piece
from agent.store.redis.pipe import Argument
from agent.store.scripts import Script
from agent.store.store import NewerFormat, Store

PAGE_ENTRIES = 1000
# These describe a store or its workers, and not the experiment.
LOCAL_FIELDS = frozenset({"revision", "lease", "lease_until", "test_clock_offset"})

_TRANSFER = ("experiment", "cohorts", "units", "lifetime", "transfer")
COPY = Script(*_TRANSFER, "copy")
READ_COPY = Script(*_TRANSFER, "read_copy")
DISCARD = Script(*_TRANSFER, "discard")
OPEN_STAGE = Script(*_TRANSFER, "open_stage")
STAGE = Script(*_TRANSFER, "stage")
PUBLISH = Script(*_TRANSFER, "publish", writes=True)  # it checks all that came before


def unsound(name: str, problem: str) -> ApiError:
    return ApiError("invalid_request", f"'{name}' cannot be restored: {problem}")


class _Transfer:
    """The caller picks the token, so that it can repeat any step."""

    kind: str

    def __init__(self, store: Store, name: str, token: str) -> None:
        self._store, self.name, self._token = store, name, token

    async def discard(self) -> None:
        await self._run(DISCARD)

    async def _run(self, script: Script, *arguments: Argument) -> list[Any]:
        name, link, area = self.name, self._store.link, f"{self.kind}:{self._token}"
        async with link.in_time():
            status, *result = await link.run(script, self._store.state_key(name), area, *arguments)
        match status:
            case b"unknown":
                raise unknown_experiment(name)
            case b"newer":
                raise NewerFormat(name)
            case b"exists":
                raise ApiError("experiment_exists", f"name: '{name}' exists; delete it first")
            case b"gone":
                raise ApiError("not_found", f"the transfer of '{name}' has lapsed; start again")
            case b"unsound":
                raise unsound(name, result[0].decode())
        return result


class Copy(_Transfer):
    """An experiment at one instant, to be read at leisure."""

    kind = "copy"

    async def take(self) -> Head:
        record, flat, keys = await self._run(COPY)
        texts = [each.decode("latin-1") for each in flat]  # `turn` is binary
        pairs = zip(texts[::2], texts[1::2], strict=True)
        state = {field: value for field, value in pairs if field not in LOCAL_FIELDS}
        return Head(record=record, state=state, keys=keys)

    async def page(self, cursor: str) -> Page:
        key_number, position, found = await self._run(READ_COPY, *cursor.split("."), PAGE_ENTRIES)
        pieces = [
            Piece(
                key=key.decode(),
                size=size,
                at=int(start) + first if key == b"log" else 0,
                items=items[first : first + MOST_ITEMS],
            )
            for key, size, start, items in found
            for first in range(0, len(items), MOST_ITEMS)  # Redis scans a small hash whole
        ]
        following = f"{key_number}.{position.decode()}" if key_number else None
        return Page(pieces=pieces, next_cursor=following)


class Stage(_Transfer):
    """An experiment that is being restored, which nothing sees until it is published."""

    kind = "stage"

    async def open(
        self, record: bytes, state: Mapping[str, Argument], arms: int, keys: int
    ) -> None:
        fields = {**state, "arms": arms, "keys": keys}
        await self._run(OPEN_STAGE, record, *chain.from_iterable(fields.items()))

    async def arms(self) -> int:
        return int((await self._run(STAGE))[0])

    async def add(self, piece: Piece, command: str, arms: int) -> None:
        await self._run(STAGE, arms, piece.key, command, piece.size, piece.at, *piece.items)

    async def publish(self) -> None:
        await self._run(PUBLISH, hashlib.sha256(self._token.encode()).hexdigest()[:16])
