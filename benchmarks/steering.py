"""How often identical arms get a winner while they are steered, through the agent's own code.

python -m benchmarks.steering [--runs 1000] [--seed 0]

Units come and come back, and buy rounds later, whatever they were shown. Meanwhile arms are pinned,
paused, resumed and added, and returning units are limited by `eligible`. It exits with 1 if a
winner is ever named in over 5% of the runs of a row.
"""

import argparse
import asyncio
import random
import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from agent.decisions.dispatcher import Dispatcher
from agent.experiments import lifecycle
from agent.model.errors import ApiError
from agent.reports.verdict import verdict
from agent.schemas.decisions import Choose, Observe
from agent.schemas.settings import Patch, Settings
from agent.store.redis.link import Link
from agent.store.store import Store
from benchmarks.markdown import print_header, print_row
from benchmarks.redis_server import scratch_redis

MOST_ERRORS = 0.05
ROUNDS, NEWCOMERS, RETURNING, LONGEST_WAIT = 10, 150, 200, 3
FIRST_ARMS, MOST_ARMS = 3, 6
ACTIONS = ("pin", "pause", "resume", "add", "eligible")


@dataclass(frozen=True)
class Case:
    from_data: bool  # or else at random
    feedback: str = "successes_only"
    rate: float = 0.3
    policy: str = "random"
    actions: tuple[str, ...] = ACTIONS
    share_of_runs: float = 1.0


CASES = [
    Case(from_data=False),
    Case(from_data=True),
    Case(from_data=True, policy="auto", share_of_runs=0.3),
    Case(from_data=True, feedback="explicit", rate=0.9, share_of_runs=0.3),
]


class Run:
    def __init__(self, store: Store, case: Case, seed: int) -> None:
        self._store, self._case, self._name = store, case, f"run-{seed}"
        self._dispatcher, self._random = Dispatcher(store), random.Random(seed)
        self._units = 0
        self._due: defaultdict[int, list[Observe]] = defaultdict(list)

    async def names_a_winner(self) -> bool:
        case, arms = self._case, [str(arm) for arm in range(FIRST_ARMS)]
        fields: dict[str, Any] = {"policy": case.policy, "feedback": case.feedback, "margin": 0}
        fields["seed"] = self._random.getrandbits(32)
        settings = Settings.model_validate(
            {"name": self._name, "arms": arms, "min_share": 0.1} | fields
        )
        await lifecycle.create(self._store, settings.to_model())
        try:
            for number in range(ROUNDS):
                await self._arrive(number)
                eligible = await self._steer()
                if await self._winner():
                    return True
                returning = self._random.sample(range(self._units), min(self._units, RETURNING))
                await self._choose(returning, eligible)
                await self._send(self._due.pop(number, []))
                if await self._winner():
                    return True
            return False
        finally:
            await lifecycle.delete(self._store, self._name)

    async def _arrive(self, number: int) -> None:
        units = range(self._units, self._units + NEWCOMERS)
        self._units += NEWCOMERS
        await self._choose(list(units), None)
        for unit in units:
            reward = self._random.random() < self._case.rate
            if reward or self._case.feedback == "explicit":
                observe = Observe(experiment=self._name, unit=str(unit), reward=reward)
                self._due[number + self._random.randint(0, LONGEST_WAIT)].append(observe)

    async def _steer(self) -> list[str] | None:
        """Take one action, half of the time. Gives the arms that returning units may have."""
        view = await self._store.experiment(self._name).read()
        experiment, rng = view.experiment, self._random
        rates = view.evidence.belief.mean
        order = sorted(experiment.active, key=lambda arm: rates[arm])  # from the unluckiest
        if not self._case.from_data:
            rng.shuffle(order)
        names = [experiment.arms[arm].name for arm in order]
        patch: dict[str, Any] = {"pinned": None}
        match rng.choice(self._case.actions) if rng.random() < 0.5 else None:
            case "pin":
                patch["pinned"] = names[-1]
            case "pause":  # all but the two that are furthest apart
                patch["arms"] = [{"name": name, "active": False} for name in names[1:-1]] or None
            case "resume":
                patch["arms"] = [{"name": arm.name, "active": True} for arm in experiment.arms]
            case "add" if len(experiment.arms) < MOST_ARMS:
                patch["arms"] = [str(len(experiment.arms))]
            case "eligible" if not experiment.settings.pinned:
                return names[-1:]
        await lifecycle.change(self._store, self._name, Patch.model_validate(patch))
        return None

    async def _choose(self, units: list[int], eligible: list[str] | None) -> None:
        requests = [Choose(experiment=self._name, unit=str(u), eligible=eligible) for u in units]
        _insist(await self._dispatcher.choose(requests))

    async def _send(self, observes: list[Observe]) -> None:
        if observes:
            _insist(await self._dispatcher.observe(observes))

    async def _winner(self) -> bool:
        return verdict(*await self._store.experiment(self._name).inspect()).status == "winner"


def _insist(answers: Any) -> None:
    for answer in answers:
        if isinstance(answer, ApiError):
            raise answer


async def false_winners(store: Store, case: Case, runs: int, seed: int) -> float:
    seeds = iter(range(seed * runs, (seed + 1) * runs))

    async def worker() -> int:
        return sum([await Run(store, case, each).names_a_winner() for each in seeds])

    # Two at a time, so that Redis and this process both have work.
    return sum(await asyncio.gather(worker(), worker())) / runs


async def _table(redis_url: str, runs: int, seed: int) -> bool:
    store, met = Store(Link(redis_url), "banditd"), True
    print_header("steered", "policy", "feedback", "rate", "runs", "ever a winner")
    for case in CASES:
        count = max(1, round(runs * case.share_of_runs))
        share = await false_winners(store, case, count, seed)
        how = "from the data" if case.from_data else "at random"
        result = f"{share:.1%}" + " MISSED" * (share > MOST_ERRORS)
        print_row(
            how, f"`{case.policy}`", f"`{case.feedback}`", str(case.rate), f"{count:,}", result
        )
        met &= share <= MOST_ERRORS
    await store.link.close()
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with scratch_redis() as url:
        return 0 if asyncio.run(_table(url, options.runs, options.seed)) else 1


if __name__ == "__main__":
    sys.exit(main())
