"""The store: its experiments by name, and the list of their names."""

import asyncio
import heapq
from collections.abc import AsyncIterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from agent.model.errors import ApiError, Unreadable
from agent.store.experiment import ExperimentStore
from agent.store.keys import SHARDS, shard_key, state_key
from agent.store.overview import Overview
from agent.store.queues import Queues
from agent.store.redis.link import Link
from agent.store.scripts import SCRIPTS, Scripts
from agent.store.search import EVERY_NAME, Wanted

# Decisions share the connection, so no read of many experiments asks for much at once.
READ_AT_ONCE = 50
SMALL_RECORD_BYTES = 4096  # about 40 arms; longer ones are read alone
SMALL_REPAIR = 50  # names that a shard may sort or drop while the others are asked too
MOST_SEEN = 4096  # names that are looked through at once


class Part(NamedTuple):
    """Of one shard's names."""

    names: list[str]
    reached: str  # the last that was looked at, if more may follow


class Missing(Enum):
    DELETED = auto()
    TOO_LARGE = auto()  # to be read along with others


class Store:
    def __init__(
        self, link: Link, prefix: str, scripts: Scripts = SCRIPTS, *, posts: bool = False
    ) -> None:
        """`posts` is whether there is a webhook."""
        self.link = link
        self.queues = Queues(link, prefix, scripts, posts=posts)
        self.remembered: dict[str, ExperimentStore] = {}
        self._prefix, self._scripts = prefix, scripts

    def experiment(self, name: str) -> ExperimentStore:
        """Whether or not it exists."""
        return self.remembered.get(name) or ExperimentStore(
            name, self.state_key(name), self.link, self._scripts, self.remembered, self.queues
        )

    def visit(self, name: str) -> ExperimentStore:
        """For reading many in turn: it is not remembered, so it pushes out none that is in use."""
        visited = ExperimentStore(
            name, self.state_key(name), self.link, self._scripts, {}, self.queues
        )
        visited.view = self.experiment(name).view
        return visited

    def state_key(self, name: str) -> str:
        return state_key(self._prefix, name)

    async def probe(self) -> None:
        await self.link.run(self._scripts["probe"], shard_key(self._prefix, 0, "probe"))

    async def names(
        self, prefix: str, after: str, limit: int, wanted: Wanted = EVERY_NAME
    ) -> list[str]:
        """The first wanted names in byte order that start with `prefix` and come after `after`."""
        found: list[str] = []
        starts = dict.fromkeys(range(SHARDS), f"({after}" if after >= prefix else f"[{prefix}")
        count = 2 * (limit // SHARDS) + 4  # few shards hold more of a page than that
        while starts:
            count = min(count, MOST_SEEN // 4)
            end = f"({found[-1]}" if len(found) == limit else f"({prefix}~"
            parts: dict[int, Part] = {}
            for first in range(0, len(starts), MOST_SEEN // count):
                some = dict(islice(starts.items(), first, first + MOST_SEEN // count))
                parts |= await self._names_by_shard(some, end, count, wanted)
            found += [name for part in parts.values() for name in part.names]
            found = heapq.nsmallest(limit, (name for name in found if name.startswith(prefix)))
            starts = {
                shard: f"({part.reached}"
                for shard, part in parts.items()
                if part.reached and (len(found) < limit or part.reached < found[-1])
            }
            count *= 4
        return found

    async def overviews(self, names: list[str]) -> AsyncIterator[list[Overview | Unreadable]]:
        """In order, a few at a time. Those that were deleted meanwhile are left out."""
        for first in range(0, len(names), READ_AT_ONCE):
            some = names[first : first + READ_AT_ONCE]
            async with self.link.in_time():
                found = await asyncio.gather(*(self._overview(n, SMALL_RECORD_BYTES) for n in some))
            ready: list[Overview | Unreadable] = []
            for name, each in zip(some, found, strict=True):
                alone = each is Missing.TOO_LARGE
                if alone:
                    async with self.link.in_time():
                        each = await self._overview(name, None)
                if not isinstance(each, Missing):
                    ready.append(each)
                if alone:
                    yield ready
                    ready = []
            yield ready

    async def _overview(self, name: str, most: int | None) -> Overview | Unreadable | Missing:
        try:
            return await self.experiment(name).overview(most) or Missing.TOO_LARGE
        except Unreadable as error:
            return error
        except ApiError as error:
            if error.code != "unknown_experiment":
                raise
            return Missing.DELETED

    async def _names_by_shard(
        self, starts: dict[int, str], end: str, count: int, wanted: Wanted
    ) -> dict[int, Part]:
        async def ask(shard: int, most_work: int | str) -> Part | None:
            key, script = shard_key(self._prefix, shard, "names"), self._scripts["names"]
            arguments = starts[shard], end, count, most_work, *wanted
            status, *lists = await self.link.run(script, key, *arguments)
            if status == b"behind":
                return None
            reached = min((last.decode() for _, last in lists if last), default="")
            names = [name.decode() for some, _ in lists for name in some]
            return Part([name for name in names if name <= reached] if reached else names, reached)

        async with self.link.in_time():
            found = await asyncio.gather(*(ask(shard, SMALL_REPAIR) for shard in starts))
        parts = {}
        for shard, part in zip(starts, found, strict=True):
            if part is None:
                async with self.link.in_time():
                    part = await ask(shard, "")  # with no limit
            parts[shard] = part or Part([], "")
        return parts
