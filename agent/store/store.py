"""The store: one typed method for each script."""

import asyncio
import heapq
import os
import zlib
from collections.abc import Mapping
from itertools import chain

from agent.model.errors import ApiError, unknown_experiment
from agent.model.snapshot import Guard, Issue, Reply
from agent.store import scripts
from agent.store.redis.link import Link
from agent.store.redis.pipe import Argument
from agent.store.scripts import Script

# Experiments are dealt over this many hash tags, each with its own list of names, so that
# creating or deleting one is a single script on a cluster too. Part of the stored format.
SHARDS = 128


class NewerFormat(ApiError):
    def __init__(self, name: str) -> None:
        message = f"'{name}' was stored by a newer banditd; upgrade this one"
        super().__init__("store_unavailable", message)


class Store:
    def __init__(self, link: Link, prefix: str) -> None:
        self.link = link
        self._prefix = prefix
        self._worker = os.urandom(6)

    async def read(self, name: str, guard: Guard) -> Reply:
        return await self._run(scripts.READ, name, *guard)

    async def inspect(self, name: str, guard: Guard) -> Reply:
        return await self._run(scripts.INSPECT, name, *guard)

    async def read_log(self, name: str, guard: Guard, position: int, count: int) -> Reply:
        return await self._run(scripts.READ_LOG, name, *guard, position, count)

    async def recall(self, name: str, guard: Guard, digests: bytes, choosing: bool) -> Reply:
        return await self._run(scripts.RECALL, name, *guard, digests, int(choosing))

    async def choose(self, name: str, guard: Guard, issue: Issue) -> Reply:
        return await self._run(scripts.CHOOSE, name, *guard, self._worker + os.urandom(6), *issue)

    async def observe(self, name: str, guard: Guard, reports: bytes, claims: bytes) -> Reply:
        return await self._run(scripts.OBSERVE, name, *guard, reports, claims)

    async def save(
        self, name: str, expected: bytes, record: str, rules: Mapping[str, Argument]
    ) -> bool:
        """Write the settings if the revision is `expected`, which is empty for a new name."""
        revision = os.urandom(8).hex()  # not a counter: those repeat after a rollback
        reply = await self._run(
            scripts.SAVE, name, expected, revision, record, *chain.from_iterable(rules.items())
        )
        return reply.status == b"ok"

    async def delete(self, name: str, incarnation: str) -> None:
        await self._run(scripts.DELETE, name, incarnation)

    async def names(self, prefix: str, after: str, limit: int) -> list[str]:
        """The first names in byte order that start with `prefix` and come after `after`."""
        start = f"({after}" if after >= prefix else f"[{prefix}"
        replies = await asyncio.gather(
            *(
                self.link.run(scripts.NAMES, self._key(shard, "names"), start, f"({prefix}~", limit)
                for shard in range(SHARDS)
            )
        )
        names = (name.decode() for _, lasting, fleeting in replies for name in lasting + fleeting)
        return heapq.nsmallest(limit, (n for n in names if n > after and n.startswith(prefix)))

    async def probe(self) -> None:
        await self.link.run(scripts.PROBE, self._key(0, "probe"))

    def state_key(self, name: str) -> str:
        return self._key(zlib.crc32(name.encode()) % SHARDS, f"{name}:state")

    def _key(self, shard: int, rest: str) -> str:
        return f"{self._prefix}:{{{shard}}}:{rest}"

    async def _run(self, script: Script, name: str, *arguments: Argument) -> Reply:
        while True:
            reply = await self.link.run(script, self.state_key(name), *arguments)
            if reply[0] == b"unknown":
                raise unknown_experiment(name)
            if reply[0] == b"newer":
                raise NewerFormat(name)
            if reply[0] != b"again":  # the script spent this call on closing cohorts
                return Reply.parse(reply)
