"""Guardrails through the agent's own code, on a real Redis: false pauses, and true ones."""

import asyncio
import math
import random
from typing import Any, NamedTuple

import numpy as np

from agent.decisions.dispatcher import Dispatcher
from agent.experiments import lifecycle
from agent.model.errors import ApiError
from agent.reports.guardrails import breaches
from agent.schemas.decisions import Choose, Observe
from agent.schemas.settings import Settings
from agent.store.redis.link import Link
from agent.store.store import Store
from benchmarks.markdown import print_header, print_row

BATCH, MOST_ERRORS = 250, 0.05
AUTO = {"policy": "auto", "holdout": 0.1}
CLICKS = (0.05, 0.15)  # of the control and of the others, where the policy learns


class Case(NamedTuple):
    name: str
    chances: list[float]  # of a harm; the first is the control's
    horizon: int = 10_000
    settings: dict[str, Any] = {}  # noqa: RUF012
    sizes: tuple[float, float] = (1.0, 1.0)  # the control's harm and the others', in caps
    drifts: bool = False
    lag: int = 0  # the most batches by which a harm is late
    onset: int = 0  # the decisions before which no arm differs from the control
    most: int | None = None  # the target for the median


HARMLESS = [
    Case("both 2%", [0.02, 0.02], 20_000),
    Case("10% and 11%: at the tolerance", [0.1, 0.11]),
    Case("the same, drifting, up to 2,500 decisions late", [0.1, 0.11], drifts=True, lag=10),
    Case("the same under `auto` with a `holdout` of 0.1", [0.1, 0.11], settings=AUTO),
    Case(
        "at the tolerance: 20% at a twentieth of the cap, 1.1% at the cap",
        [0.2, 0.011],
        sizes=(0.05, 1),
    ),
    Case("four arms at the tolerance", [0.1, *[0.11] * 4]),
]
HARMFUL = [
    Case("2% doubled", [0.02, 0.04], 30_000, most=6000),
    Case("2% doubled, by one of four arms", [0.02, 0.04, 0.02, 0.02, 0.02], 60_000),
    Case("2% doubled, under `auto` with a `holdout` of 0.1", [0.02, 0.04], 60_000, AUTO),
    Case("a latency of a tenth of the cap, up by half", [1, 1], sizes=(0.1, 0.15)),
    Case("2% doubled, after 30,000 harmless decisions", [0.02, 0.04], 70_000, onset=30_000),
]


async def until_paused(store: Store, case: Case, seed: int) -> float:
    """The decisions from the onset to the first breach, or infinity."""
    name, rng, dispatcher = f"run-{seed}", random.Random(seed), Dispatcher(store)
    fields: dict[str, Any] = {
        "name": name,
        "arms": list(map(str, range(len(case.chances)))),
        "control": "0",
    }
    fields |= {"policy": "random", "guardrails": [{"name": "harm"}], "log_size": 0} | case.settings
    await lifecycle.create(store, Settings.model_validate(fields).to_model())
    requests, batches = [Choose(experiment=name)] * BATCH, case.horizon // BATCH
    due: list[list[Observe]] = [[] for _ in range(batches + case.lag)]
    try:
        for batch in range(batches):
            level = 1 + case.drifts * 0.8 * math.sin(batch / 2)
            for decision in await dispatcher.choose(requests):
                assert not isinstance(decision, ApiError)
                arm, its_id = int(decision["arm"]), decision["decision_id"]
                if rng.random() < level * case.chances[arm * (batch * BATCH >= case.onset)]:
                    harm = Observe(decision_id=its_id, reward=case.sizes[arm > 0], guardrail="harm")
                    due[batch + rng.randint(0, case.lag)].append(harm)
                if case.settings and batch < 8:
                    due[batch].append(
                        Observe(decision_id=its_id, reward=rng.random() < CLICKS[arm > 0])
                    )
            for answer in await dispatcher.observe(due[batch]) if due[batch] else ():
                assert not isinstance(answer, ApiError)
            view, statistics = await store.experiment(name).inspect()
            if any(breaches(view.experiment, statistics)):
                return (batch + 1) * BATCH - case.onset
        return math.inf
    finally:
        await lifecycle.delete(store, name)


async def print_guardrails(redis_url: str, runs: int) -> bool:
    """Whether the targets are met."""
    store, met = Store(Link(redis_url), "banditd"), True

    async def times(case: Case, count: int) -> list[float]:
        found: list[float] = []
        for seed in range(0, count, 2):  # two at a time, so that Redis and we both have work
            found += await asyncio.gather(*(until_paused(store, case, seed + k) for k in (0, 1)))
        return found

    print_header("harms; decisions", "ever paused, %")
    for case in HARMLESS:
        wrong = float(np.isfinite(await times(case, runs)).mean())
        print_row(f"{case.name}; {case.horizon:,}", f"{100 * wrong:.1f}")
        met &= wrong <= MOST_ERRORS
    print()
    print_header("harms", "median decisions to the pause")
    for case in HARMFUL:
        median = float(np.median(await times(case, runs if case.most else runs // 5)))
        print_row(case.name, f"{median:,.0f}" + (f" (target {case.most:,})" if case.most else ""))
        met &= median <= (case.most or math.inf)
    print()
    await store.link.close()
    return met
