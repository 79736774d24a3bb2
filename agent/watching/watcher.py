"""Every worker's watcher. They share the work through the store's queues, under leases."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from agent.model.errors import ApiError, Unreadable
from agent.store.keys import SHARDS
from agent.store.queues import Queue
from agent.store.store import Store
from agent.watching.agenda import TICK, Agenda
from agent.watching.duties import look_at
from agent.watching.webhook import SENDERS, Webhook

log = logging.getLogger("banditd")

LEASE = 2.0  # seconds, after which a dead worker's looks and shards are another's
HINT_SECONDS = 1.0
AT_ONCE = 8  # experiments
LONGEST_PAUSE, LONGEST_REST = 2.0, 10.0


class Pace(NamedTuple):
    pause: float  # the least between two looks at an experiment
    rest: float  # after each round, in times its length. A busy worker's rounds are long


PACES: dict[Queue, Pace] = {"urgent": Pace(0.2, 0.5), "due": Pace(1.0, 20.0)}


class Watcher:
    def __init__(self, store: Store, webhook: Webhook | None = None) -> None:
        self._store, self._webhook = store, webhook
        touched = store.queues.touched
        self._agendas = {queue: Agenda(touched[queue], pace.pause) for queue, pace in PACES.items()}
        if webhook:
            self._agendas["outbox"] = Agenda(touched["outbox"], 0.0)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        loops = [self._agendas[q].work_through(partial(self._round, q)) for q in PACES]
        if self._webhook:
            send = partial(self._webhook.send_next, self._store.queues)
            loops += [self._agendas["outbox"].work_through(send) for _ in range(SENDERS)]
        loops.append(self._keep_informed())
        tasks = list(map(asyncio.create_task, loops))
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            if self._webhook:
                await self._webhook.close()

    async def look_at_due(self, queue: Queue, shard: int) -> float | None:
        """The seconds until the queue has more, or None if it is empty."""
        claimed = await self._store.queues.claim(queue, shard, LEASE, AT_ONCE)
        looks = [self._look(queue, name.decode()) for name in claimed.members]
        for failure in filter(None, await asyncio.gather(*looks, return_exceptions=True)):
            raise failure
        return 0.0 if looks else claimed.wait

    async def _round(self, queue: Queue, shard: int) -> float | None:
        began = time.monotonic()
        wait = await self.look_at_due(queue, shard)
        await asyncio.sleep(min(PACES[queue].rest * (time.monotonic() - began), LONGEST_REST))
        return wait

    async def _look(self, queue: Queue, name: str) -> None:
        stored, began, seen = self._store.visit(name), time.monotonic(), (b"", 0)
        try:
            seen = await look_at(stored)
        except ApiError as error:
            if error.code == "store_unavailable":  # also a newer format, which is not ours to drop
                if isinstance(error, Unreadable):
                    return
                raise
        except Exception:
            log.exception("The watcher failed on '%s'", name)
        pause = max(PACES[queue].pause, min(10 * (time.monotonic() - began), LONGEST_PAUSE))
        async with stored.link.in_time():
            await stored.release(queue, *seen, pause)

    async def _keep_informed(self) -> None:
        """Take over from workers that have gone: by their hints, or else by a slow sweep."""
        queues, hinted, hinted_at = self._store.queues, set[tuple[Queue, int]](), 0.0
        unswept = [] if self._store.link.in_memory else list(range(SHARDS))
        following = random.randrange(SHARDS)
        while True:
            busy = {(q, shard) for q, agenda in self._agendas.items() for shard in agenda.shards}
            is_time = time.monotonic() - hinted_at >= HINT_SECONDS
            with suppress(ApiError):
                if is_time:
                    hinted_at, following = time.monotonic(), (following + 1) % SHARDS
                    await self._sweep(unswept or [following])
                    unswept = []
                if is_time or any(queue != "due" for queue, _ in busy - hinted):
                    hinted, done = busy, hinted - busy
                    for queue, shard in await queues.hint(busy, done, LEASE):
                        self._expect(queue, shard, 0.0)
            await asyncio.sleep(TICK)

    async def _sweep(self, shards: Sequence[int]) -> None:
        for (queue, shard), wait in (await self._store.queues.survey(shards)).waits.items():
            self._expect(queue, shard, wait)

    def _expect(self, queue: Queue, shard: int, wait: float) -> None:
        if queue in self._agendas:
            self._agendas[queue].expect(shard, wait)
