"""Each shard's queues: the experiments to look at, and the events for the webhook."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from agent.store.keys import shard_key
from agent.store.redis.link import Link
from agent.store.redis.pipe import Argument
from agent.store.scripts import Scripts

Queue = Literal["urgent", "due", "outbox"]
QUEUES: tuple[Queue, ...] = ("urgent", "due", "outbox")


class Claimed(NamedTuple):
    now: int
    members: list[bytes]
    wait: float | None  # seconds until the queue's next is due, if it has any


class Survey(NamedTuple):
    waits: dict[tuple[Queue, int], float]  # by queue and shard, for those that are not empty
    sizes: Counter[Queue]
    deliveries: Counter[str]  # by how they ended


class Queues:
    def __init__(self, link: Link, prefix: str, scripts: Scripts, *, posts: bool) -> None:
        self.posts = posts  # whether events go to the outbox
        # The shards to which this worker may have added something. The watcher empties these.
        self.touched: dict[Queue, set[int]] = {queue: set() for queue in QUEUES}
        self._link, self._prefix, self._scripts = link, prefix, scripts

    async def claim(self, queue: Queue, shard: int, seconds: float, most: int) -> Claimed:
        """What is due, which no other worker will be given for so many seconds."""
        now, members, *wait = await self._run("claim", shard, queue, int(1000 * seconds), most)
        return Claimed(now, members, wait[0] / 1000 if wait else None)

    async def deliver(self, shard: int, entry: bytes, result: str, wait: float | None) -> None:
        """Take an event out of the outbox, or with a `wait` leave it there for that long."""
        await self._run(
            "deliver", shard, "outbox", entry, result, "" if wait is None else int(1000 * wait)
        )

    async def survey(self, shards: Sequence[int]) -> Survey:
        replies = await asyncio.gather(*(self._run("survey", s, "due", *QUEUES) for s in shards))
        survey = Survey({}, Counter(), Counter())
        for shard, (queues, counts) in zip(shards, replies, strict=True):
            for queue, (size, wait) in zip(QUEUES, queues, strict=True):
                survey.sizes[queue] += size
                if size:
                    survey.waits[queue, shard] = wait / 1000
            for result, count in zip(counts[::2], counts[1::2], strict=True):
                survey.deliveries[result.decode()] += int(count)
        return survey

    async def hint(
        self, busy: Iterable[tuple[Queue, int]], done: Iterable[tuple[Queue, int]], patience: float
    ) -> list[tuple[Queue, int]]:
        """Say which queues this worker has in hand. The result is those that others have left."""
        held, left = ([f"{queue}:{shard}" for queue, shard in each] for each in (busy, done))
        reply = await self._run("hint", 0, "busy", int(1000 * patience), len(held), *held, *left)
        found = [each.decode().split(":") for each in reply]
        return [(queue, int(shard)) for queue, shard in found if queue in QUEUES]

    async def _run(self, script: str, shard: int, key: str, *arguments: Argument) -> list[Any]:
        async with self._link.in_time():
            full = shard_key(self._prefix, shard, key)
            return await self._link.run(self._scripts[script], full, *arguments)
