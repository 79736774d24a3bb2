"""One run: a player's lists, an audience's clicks, and when the player hears of them."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from policies.arrays import Bools, Floats, Ints
from simulator.ranking.audience import Audience
from simulator.ranking.players import Player

GROWTH = 100  # a player looks at its counts again after one part in this many more lists
LONGEST_STEP = 2_000


@dataclass(frozen=True)
class Timing:
    """As in a `Scenario`, but counted in lists."""

    batch: int = 1
    delay: int = 0
    half_life: int | None = None

    def step(self, age: int) -> int:
        """How many lists are drawn from one view of counts that have grown for `age` lists."""
        return max(min(age // GROWTH, (self.half_life or age) // GROWTH, LONGEST_STEP), 1)

    def stop(self, made: int, age: int) -> int:
        """Where that view ends: at the end of a batch, if it reaches one."""
        stop = made + self.step(age)
        whole = stop - stop % self.batch
        return whole if whole > made else stop


class Run:
    def __init__(
        self, player: Player, audience: Audience, timing: Timing, seed: np.random.SeedSequence
    ) -> None:
        self.player, self.audience, self._timing = player, audience, timing
        self.made, self.clicks, self.regret = 0, 0, 0.0
        # Not spawned, which would change the seed that the next player is given.
        self._choices, self._luck = map(np.random.default_rng, seed.generate_state(2, np.uint64))
        self._waiting: deque[tuple[Ints, Bools]] = deque()
        self._pending = np.zeros(player.cells.trials.shape)
        self._heard = self._last_arrival = self._last_change = 0

    def advance(self, until: int) -> None:
        while self.made < until:
            stop = min(self._timing.stop(self.made, self.made - self._last_change), until)
            lists = self.player.draw(stop - self.made, self._pending, self._choices)
            clicks = self.audience.clicks(lists, self._luck)
            self.clicks += int(clicks.sum())
            self.regret += self.audience.regret(lists)
            self._waiting.append((lists, clicks))
            self._pending += self._count(lists)
            self.made = stop
            self._deliver(stop - stop % self._timing.batch - self._timing.delay)

    def replace(self, arms: Ints, rates: Floats) -> None:
        """New arms take the places of these. No reward may be on its way."""
        assert not self._waiting
        self.player.replace(arms)
        self.audience.rates[arms] = rates
        self._last_change = self.made

    def _deliver(self, due: int) -> None:
        """Tell the player of the first `due` lists."""
        if due > self._heard and self._timing.half_life:
            self.player.fade(0.5 ** ((self.made - self._last_arrival) / self._timing.half_life))
            self._last_arrival = self.made
        while (wanted := due - self._heard) > 0:
            lists, clicks = self._waiting.popleft()
            if len(lists) > wanted:
                self._waiting.appendleft((lists[wanted:], clicks[wanted:]))
                lists, clicks = lists[:wanted], clicks[:wanted]
            trials = self._count(lists)
            self.player.learn(self._count(lists, clicks.ravel()), trials)
            self._pending -= trials
            self._heard += len(lists)

    def _count(self, lists: Ints, weights: Bools | None = None) -> Floats:
        """The entries of each arm at each position."""
        arms, positions = len(self._pending), lists.shape[1]
        cells = (lists * positions + np.arange(positions)).ravel()
        counts = np.bincount(cells, weights, arms * positions)
        return counts.reshape(arms, positions).astype(np.float64)
