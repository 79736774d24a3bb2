"""The models that a worker keeps. One that it lets go is read again when it is next needed."""

import asyncio
import time

from agent.learning.follower import Follower
from agent.store.store import Store

MOST_BYTES = 256 * 2**20  # of sums, past which those that are not in use go
IN_USE_SECONDS = 10


class Followers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._followers: dict[str, Follower] = {}
        # The time and size of each follower's last round, oldest first.
        self._rounds: dict[str, tuple[float, int]] = {}
        self._bytes = 0

    def of(self, name: str) -> Follower:
        if name not in self._followers:
            self._followers[name] = Follower(self._store.experiment(name), self._after_round)
        return self._followers[name]

    def forget(self, name: str) -> None:
        self._followers.pop(name, None)
        self._bytes -= self._rounds.pop(name, (0, 0))[1]

    async def finish(self) -> None:
        """Wait for the work that is under way."""
        while tasks := [task for each in self._followers.values() for task in each.tasks]:
            await asyncio.wait(tasks)

    def _after_round(self, follower: Follower) -> None:
        name, now = follower.name, time.monotonic()
        if self._followers.get(name) is not follower:
            return
        self.forget(name)
        if follower.fit:
            self._followers[name], self._rounds[name] = follower, (now, follower.nbytes)
            self._bytes += follower.nbytes
        while self._bytes > MOST_BYTES:
            oldest = next(iter(self._rounds))
            if now - self._rounds[oldest][0] < IN_USE_SECONDS:
                return
            self.forget(oldest)
