"""Moving an experiment out of the store or into it, through short-lived keys beside its own."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from agent.model.errors import ApiError
from agent.model.roster import MOST_SEATS
from agent.store.experiment import ExperimentStore
from agent.store.keys import Key
from agent.store.redis.pipe import Argument

PAGE_ENTRIES = 1000
_WRITE = {"string": "SET", "hash": "HSET", "zset": "ZADD", "list": "RPUSH"}


class Part(NamedTuple):
    """Some entries of one key."""

    suffix: str
    size: int  # of the whole key
    position: int  # in a list, of the first of these
    items: Sequence[bytes]


class Shape(NamedTuple):
    """What decides which values an experiment's keys may hold."""

    arms: int
    reward_type: str
    features: str  # their types, if there are any
    has_roster: int
    positions: int  # 1 unless it ranks

    @property
    def seats(self) -> int:
        return MOST_SEATS if self.has_roster else self.arms

    @property
    def cells(self) -> int:
        return self.arms * self.positions


def unsound(name: str, problem: str) -> ApiError:
    return ApiError("invalid_request", f"'{name}' cannot be restored: {problem}")


class _Transfer:
    """The caller picks the token, so that it can repeat any step."""

    kind: str

    def __init__(self, experiment: ExperimentStore, token: str) -> None:
        self.name, self._experiment, self._token = experiment.name, experiment, token

    async def discard(self) -> None:
        await self._run("discard")

    async def _run(self, script: str, *arguments: Argument) -> list[Any]:
        name, area = self.name, f"{self.kind}:{self._token}"
        async with self._experiment.link.in_time():
            status, *result = await self._experiment.run(script, area, *arguments)
        match status:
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

    async def take(self) -> tuple[bytes, dict[bytes, bytes], int]:
        """Its record, its state and how many other keys it has."""
        record, flat, keys = await self._run("copy")
        return record, dict(zip(flat[::2], flat[1::2], strict=True)), keys

    async def page(self, cursor: str) -> tuple[list[Part], str | None]:
        key_number, position, found = await self._run("read_copy", *cursor.split("."), PAGE_ENTRIES)
        parts = [Part(key.decode(), size, int(at), items) for key, size, at, items in found]
        return parts, f"{key_number}.{position.decode()}" if key_number else None


class Stage(_Transfer):
    """An experiment that is being restored, which nothing sees until it is published."""

    kind = "stage"

    async def open(
        self, record: bytes, state: Mapping[str, Argument], arms: int, keys: int
    ) -> None:
        fields = {**state, "arms": arms, "keys": keys}
        await self._run("open_stage", record, *chain.from_iterable(fields.items()))

    async def shape(self) -> Shape:
        arms, reward_type, features, *more = (await self._run("stage"))[0].decode().split(" ")
        return Shape(int(arms), reward_type, features, *map(int, more))

    async def add(self, part: Part, key: Key, shape: Shape) -> None:
        checked_for, command = " ".join(map(str, shape)), _WRITE[key.type]
        await self._run(
            "stage", checked_for, part.suffix, command, part.size, part.position, *part.items
        )

    async def publish(self) -> None:
        await self._run("publish", hashlib.sha256(self._token.encode()).hexdigest()[:16])
