"""Which Redis holds a key just now.

redis-py's own Sentinel and Cluster clients resend by themselves and cannot share one round trip
among scripts, so a worker keeps a `Pipe` to each master and only asks where the masters are.
"""

import asyncio
import random
import time
from collections import Counter
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.exceptions import ConnectionError, MovedError, ResponseError

from agent.store.redis.location import Address, Location
from agent.store.redis.pipe import Argument, Pipe

LOOKUP_SECONDS = 0.5  # once one node has answered, how long the others have
NODES_ASKED = 3
# A master that Sentinel has replaced goes on taking writes for a while, so failure is no signal.
SENTINEL_POLL_SECONDS = 1.0

Layout = tuple[tuple[int, int, Address], ...]  # first slot, last slot, master


class Topology:
    """One Redis that is always in the same place. `Moving` is for the rest."""

    clustered = False
    located = True

    def __init__(self, pipe: Pipe) -> None:
        self._only = pipe

    def pipe(self, key: str) -> Pipe:
        return self._only

    def masters(self) -> list[Pipe]:
        return [self._only]

    async def locate(self, failure: Exception | None = None) -> Exception | None:
        """Find the masters, at first or after a failure. Gives the reason if that fails too."""
        return None

    def suspect(self) -> None:
        """A request has run out of time. A frozen master gives no other sign of being replaced."""

    async def close(self) -> None:
        await self._only.close()


class Moving(Topology):
    def __init__(self, location: Location, timeout: float, replicas: int) -> None:
        self.located = False
        self._location, self._timeout, self._replicas = location, timeout, replicas
        self._pipes: dict[Address, Pipe] = {}
        self._advisers: dict[Address, Pipe] = {}
        self._nodes = set(location.seeds)
        self._layout: Layout = ()
        self._lookup: asyncio.Task[Exception | None] | None = None
        self._looked_up = 0.0

    def pipe(self, key: str) -> Pipe:
        if self.clustered:
            slot = key_slot(key.encode())
            owners = (master for first, last, master in self._layout if first <= slot <= last)
            return self._pipe_to(next(owners, self._layout[0][2]))
        if self._location.service and time.monotonic() - self._looked_up > SENTINEL_POLL_SECONDS:
            self._start_lookup()
        return self._pipe_to(self._layout[0][2])

    def masters(self) -> list[Pipe]:
        return [self._pipe_to(master) for master in {master for _, _, master in self._layout}]

    async def locate(self, failure: Exception | None = None) -> Exception | None:
        if isinstance(failure, MovedError) and self.clustered and failure.host:
            moved = (failure.slot_id, failure.slot_id, (failure.host, failure.port))
            self._layout = (moved, *(span for span in self._layout if span[:2] != moved[:2]))
            return None
        can_move = self.clustered or self._location.service or isinstance(failure, MovedError)
        if self.located and not can_move:
            return None
        return await asyncio.shield(self._start_lookup())

    def suspect(self) -> None:
        if self.clustered:
            self._start_lookup()

    async def close(self) -> None:
        if self._lookup:
            await self._lookup
        await asyncio.gather(
            *(pipe.close() for pipe in [*self._pipes.values(), *self._advisers.values()])
        )

    def _pipe_to(self, address: Address) -> Pipe:
        if address not in self._pipes:
            connection = self._location.connect(address)
            # A cluster's replica needs no check, as it redirects reads too.
            self._pipes[address] = Pipe(
                connection, self._timeout, self._replicas, check_master=not self.clustered
            )
        return self._pipes[address]

    def _start_lookup(self) -> asyncio.Task[Exception | None]:
        if self._lookup is None or self._lookup.done():
            self._looked_up = time.monotonic()
            self._lookup = asyncio.create_task(self._look_up())
        return self._lookup

    async def _look_up(self) -> Exception | None:
        """Ask several nodes at once, and believe the most: one may be frozen, or behind."""
        nodes = list(self._nodes)
        if self.clustered:
            nodes = random.sample(nodes, min(NODES_ASKED, len(nodes)))
        asking = {asyncio.create_task(self._ask(node)) for node in nodes}
        layouts: Counter[Layout] = Counter()
        failure: Exception | None = None
        while asking and max(layouts.values(), default=0) * 2 <= len(nodes):
            patience = LOOKUP_SECONDS if layouts else None
            done, asking = await asyncio.wait(
                asking, timeout=patience, return_when="FIRST_COMPLETED"
            )
            if not done:
                break
            for answer in map(asyncio.Task.result, done):
                if isinstance(answer, Exception):
                    failure = answer
                else:
                    layouts[answer] += 1
        for task in asking:
            task.cancel()
        if not layouts:
            return failure
        self._layout, self.located = layouts.most_common(1)[0][0], True
        return None

    async def _ask(self, node: Address) -> Layout | Exception:
        everything, service = (0, REDIS_CLUSTER_HASH_SLOTS - 1), self._location.service
        if service:
            reply = await self._advice(node, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", service)
            if reply is None:
                return ConnectionError(f"Sentinel knows no service '{service}'")
            return (
                reply if isinstance(reply, Exception) else ((*everything, _address(reply, node)),)
            )
        reply = await self._advice(node, "CLUSTER", "SLOTS")
        if isinstance(reply, ResponseError) and self._location.kind == "server":
            return ((*everything, node),)  # no cluster support, or no right to ask
        if isinstance(reply, Exception) or not reply:
            return reply or ConnectionError("the cluster serves no slots")
        self.clustered = True
        members = {_address(member, node) for _, _, *group in reply for member in group}
        self._nodes = members | set(self._location.seeds)
        return tuple(
            sorted((first, last, _address(master, node)) for first, last, master, *_ in reply)
        )

    async def _advice(self, node: Address, *command: Argument) -> Any:
        """On a connection of its own, so that the question does not queue behind stuck scripts."""
        if node not in self._advisers:
            connection = self._location.connect(node, sentinel=bool(self._location.service))
            self._advisers[node] = Pipe(connection, self._timeout)
        return await self._advisers[node].send(*command)


def _address(member: list[Any], asked: Address) -> Address:
    """A node that does not know its own address leaves the host empty."""
    return (member[0] or b"").decode() or asked[0], int(member[1])
