"""How often a healthy experiment is warned of, and how soon a broken one, through the agent's code.

python -m benchmarks.health [--runs 150] [--broken-runs 10] [--seed 0] [--only TEXT]

The warnings are read before and after every step of the traffic. It exits with 1 if 2% of a healthy
row's runs ever get one, or if a fault's warning fails to come, or to go once it is mended.
"""

import argparse
import asyncio
import heapq
import sys
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from itertools import count
from random import Random
from statistics import median
from typing import Any

import redis

from agent.decisions.dispatcher import Dispatcher
from agent.experiments import lifecycle
from agent.model.errors import ApiError
from agent.reports.timeline import Timeline
from agent.reports.warnings import warnings
from agent.schemas.decisions import Choose, Observe
from agent.schemas.fields import MAX_BATCH
from agent.schemas.settings import Settings
from agent.store.redis.link import Link
from agent.store.scripts import SCRIPTS
from agent.store.store import Store
from benchmarks.clock import OFFSET_KEY, moved_clock
from benchmarks.health_shapes import FAULTS, HEALTHY, HELD_OUT, MINUTE, Fault, Shape
from benchmarks.markdown import print_header, print_row
from benchmarks.redis_server import scratch_redis

NAME, MOST_WARNED = "health", 0.02
CODES = {fault.code for fault in FAULTS.values()}


class Run:
    """One experiment. Times are seconds from its start."""

    def __init__(self, store: Store, clock: redis.Redis, seed: str) -> None:
        self._store, self._clock, self._dispatcher = store, clock, Dispatcher(store)
        self._random, self._numbers = Random(seed), count()
        self._due: list[tuple[float, int, dict[str, Any]]] = []
        self._time, self._start = 0.0, datetime.now(UTC).timestamp()
        self._upload_phase = self._random.random()

    async def play(self, shape: Shape) -> list[tuple[float, set[str]]]:
        """Each look's time since this traffic began, and its warnings."""
        began, looks = self._time, []
        for time, visitors in shape.arrivals(self._random):
            # One step more for the first reward that falls due, or no delay would be under a step.
            if self._due and self._due[0][0] < began + time:
                soon = max(self._due[0][0], self._time + min(10, began + time - self._time))
                looks += await self._step(shape, soon, 0)
            looks += await self._step(shape, began + time, visitors)
        return [(time - began, codes) for time, codes in looks]

    async def _step(self, shape: Shape, time: float, visitors: int) -> list[tuple[float, set[str]]]:
        self._time = time
        self._clock.set(OFFSET_KEY, round(1000 * time))
        before = await self._look()
        if visitors:
            await self._choose(shape, visitors)
        observes = []
        while self._due and self._due[0][0] <= time + 0.5:
            observes.append(Observe.model_validate(heapq.heappop(self._due)[2]))
        for first in range(0, 0 if shape.lost else len(observes), MAX_BATCH):
            await self._dispatcher.observe(observes[first : first + MAX_BATCH])
        return [(time, before | await self._look() if observes else before)]

    async def _look(self) -> set[str]:
        view, statistics = await self._store.experiment(NAME).inspect()
        found = warnings(
            view,
            Timeline(view, statistics),
            statistics,
            reversed_arms=None,
            standing={},
        )
        return {each.code for each in found} & (CODES | {"rate_shifted"})

    async def _choose(self, shape: Shape, visitors: int) -> None:
        rng = self._random
        requests = [Choose(experiment=NAME)] * visitors
        if shape.units:
            units = rng.sample(range(shape.units), visitors)
            names = ["undefined" if rng.random() < shape.one_unit else str(n) for n in units]
            requests = [Choose(experiment=NAME, unit=name) for name in names]
        for request, answer in zip(requests, await self._dispatcher.choose(requests), strict=True):
            if isinstance(answer, ApiError):
                raise answer
            if not answer["repeat"] and rng.random() < shape.reported:
                self._plan(shape, answer["decision_id"], request.unit)

    def _plan(self, shape: Shape, decision_id: str, unit: str | None) -> None:
        rng = self._random
        success, cancel = rng.random() < shape.rate, rng.random() < shape.cancelled
        if not (success or cancel or (shape.feedback == "explicit" and shape.zeros)):
            return
        fields: dict[str, Any] = {"cancel": True} if cancel else {"reward": int(success)}
        if unit is None:
            fields["decision_id"] = decision_id
        else:
            fields |= {"experiment": NAME, "unit": "?" if rng.random() < shape.unmatched else unit}
        if shape.event_ids:
            fields["event_id"] = next(self._numbers)
        due = self._time + (shape.delay if success else shape.failure_delay or shape.delay)(rng)
        if shape.occurred_at:
            fields["occurred_at"] = datetime.fromtimestamp(self._start + due, UTC).isoformat()
        if period := shape.upload_every:
            due += (self._upload_phase * period - due) % period
        heapq.heappush(self._due, (due, next(self._numbers), fields))
        if rng.random() < shape.resent:
            again = due + rng.expovariate(1 / (30 * MINUTE))
            heapq.heappush(self._due, (again, next(self._numbers), fields))


class Bench:
    def __init__(self, url: str, seed: int) -> None:
        self.store, self._seed = Store(Link(url), "banditd"), seed
        self._clock = redis.Redis.from_url(url)

    @asynccontextmanager
    async def _run(self, shape: Shape, number: int) -> AsyncIterator[Run]:
        self._clock.set(OFFSET_KEY, 0)
        settings = {"name": NAME, "arms": ["a", "b"], "policy": "random", "log_size": 0}
        own = {"feedback": shape.feedback, "window_seconds": shape.window}
        wanted = Settings.model_validate(settings | own | {"sticky_seconds": shape.sticky})
        await lifecycle.create(self.store, wanted.to_model())
        yield Run(self.store, self._clock, f"{self._seed} {number}")
        await lifecycle.delete(self.store, NAME)

    async def healthy(self, title: str, shape: Shape, runs: int) -> bool:
        warned, codes = 0, Counter[str]()
        for number in range(runs):
            async with self._run(shape, number) as run:
                found = {code for _, codes in await run.play(shape) for code in codes}
            warned += bool(found)
            codes.update(found)
        met = warned < MOST_WARNED * runs
        which = ", ".join(f"`{code}`" for code in codes)
        print_row(title, f"{warned} of {runs}" + " MISSED" * (not met), which)
        return met

    async def broken(self, title: str, fault: Fault, runs: int) -> bool:
        came, went = [], []
        for number in range(runs):
            async with self._run(fault.healthy, number) as run:
                await run.play(fault.healthy)
                broken, mended = await run.play(fault.broken), await run.play(fault.healthy)
            if fault.code in broken[-1][1]:
                came.append(next(time for time, codes in broken if fault.code in codes))
            if not mended[-1][1] & CODES:  # a fault does shift the rate, and that stays in the past
                went.append(max((time for time, codes in mended if codes & CODES), default=0))
        met = len(came) == len(went) == runs
        cells = [f"{len(each)} of {runs}, {_duration(each)}" for each in (came, went)]
        print_row(title, f"`{fault.code}`" + " MISSED" * (not met), *cells)
        return met


def _duration(times: list[float]) -> str:
    minutes = median(times or [0]) / MINUTE
    return f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.0f} h"


async def _tables(url: str, options: argparse.Namespace) -> bool:
    bench, met = Bench(url, options.seed), True
    if options.runs:
        print_header("healthy traffic", "runs ever warned", "of")
        for title, shape in (HEALTHY | HELD_OUT).items():
            if options.only in title:
                met &= await bench.healthy(title, shape, options.runs)
        print()
    if options.broken_runs:
        print_header("fault", "warning", "came, after", "went, after")
        for title, fault in FAULTS.items():
            if options.only in title:
                met &= await bench.broken(title, fault, options.broken_runs)
    await bench.store.link.close()
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=150)
    parser.add_argument("--broken-runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the rows whose titles have this text")
    options = parser.parse_args()
    SCRIPTS.use_clock(moved_clock(f"tonumber(redis.call('GET', '{OFFSET_KEY}') or 0)"))
    with scratch_redis() as url:
        return 0 if asyncio.run(_tables(url, options)) else 1


if __name__ == "__main__":
    sys.exit(main())
