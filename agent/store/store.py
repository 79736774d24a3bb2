"""The store: its experiments by name, and the list of their names."""

import asyncio
import heapq
from collections.abc import AsyncIterator
from enum import Enum, auto

from agent.model.errors import ApiError, Unreadable
from agent.store.experiment import ExperimentStore
from agent.store.keys import SHARDS, shard_key, state_key
from agent.store.overview import Overview
from agent.store.queues import Queues
from agent.store.redis.link import Link
from agent.store.scripts import SCRIPTS, Scripts

# Decisions share the connection, so no read of many experiments asks for much at once.
READ_AT_ONCE = 50
SMALL_RECORD_BYTES = 4096  # about 40 arms; longer ones are read alone
SMALL_REPAIR = 50  # names that a shard may sort or drop while the others are asked too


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

    async def names(self, prefix: str, after: str, limit: int) -> list[str]:
        """The first names in byte order that start with `prefix` and come after `after`."""
        found: list[str] = []
        starts = dict.fromkeys(range(SHARDS), f"({after}" if after >= prefix else f"[{prefix}")
        count = 2 * (limit // SHARDS) + 4  # few shards hold more of a page than that
        while starts:
            parts = await self._names_by_shard(starts, f"({prefix}~", count)
            found += [name for part in parts.values() for name in part if name.startswith(prefix)]
            found = heapq.nsmallest(limit, found)
            starts = {
                shard: f"({part[-1]}"
                for shard, part in parts.items()
                if len(part) == count and (len(found) < limit or part[-1] < found[-1])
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
        self, starts: dict[int, str], end: str, count: int
    ) -> dict[int, list[str]]:
        async def ask(shard: int, most_work: int | str) -> list[str] | None:
            key, script = shard_key(self._prefix, shard, "names"), self._scripts["names"]
            status, *lists = await self.link.run(script, key, starts[shard], end, count, most_work)
            if status == b"behind":
                return None
            return [name.decode() for name in sorted(lists[0] + lists[1])[:count]]

        async with self.link.in_time():
            found = await asyncio.gather(*(ask(shard, SMALL_REPAIR) for shard in starts))
        parts = {}
        for shard, part in zip(starts, found, strict=True):
            if part is None:
                async with self.link.in_time():
                    part = await ask(shard, "")  # with no limit
            parts[shard] = part or []
        return parts
