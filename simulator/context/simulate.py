"""Runs on a table with context, in process, by the learner and the rules that the agent uses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.context.inputs import Contexts, Lessons
from policies.context.learner import Learner
from policies.context.model import Model
from policies.context.rules import RULES
from policies.randomness import NumpyRng
from simulator.amounts.sales import TableSales
from simulator.context.result import Earned, Pair, closing_start
from simulator.context.table import ContextTable
from simulator.inputs.means import TableMeans
from simulator.simulation import simulate as context_free
from simulator.simulation.scenario import Scenario

MAX_FITS = 2_000_000
SLICE = 512  # contexts that are predicted at once


@dataclass(frozen=True)
class Timing:
    """As in a `Scenario`."""

    batch: int = 1
    delay: int = 0
    half_life: int | None = None


def without_context(table: ContextTable, timing: Timing) -> Scenario:
    rows = table.rewards.tolist()
    return Scenario(
        TableMeans(rows),
        len(rows),
        timing.batch,
        timing.delay,
        half_life=timing.half_life,
        sales=TableSales(rows, table.cap) if table.cap else None,
    )


def check(scenario: Scenario, policy: Policy, runs: int, seed: int) -> None:
    """Raise ValueError, at once, for a job that cannot be done or would take hours."""
    context_free.check(scenario, policy, runs, seed)
    if (fits := runs * -(-scenario.horizon // scenario.batch)) > MAX_FITS:
        raise ValueError(
            f"the model would be fitted {fits:,} times, over the limit of {MAX_FITS:,}; "
            "use fewer --runs, a shorter --horizon or a larger --batch"
        )


def simulate(
    table: ContextTable,
    scenario: Scenario,
    policy: Policy,
    runs: int,
    seed: int = 0,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Pair:
    """`scenario` is the table without its context. Progress is the decisions made with it."""
    rows = scenario.horizon
    totals, closing = np.zeros((2, runs))
    for run, stream in enumerate(np.random.SeedSequence(seed).spawn(runs)):
        rng, done = NumpyRng(np.random.default_rng(stream)), run * rows
        arms = play(table, scenario, policy, rng, lambda made, done=done: on_progress(done + made))
        paid = table.rewards[np.arange(rows), arms]
        totals[run], closing[run] = paid.sum(), paid[closing_start(rows) :].sum()
    plain = context_free.simulate(scenario, policy, runs, seed=seed)
    return Pair(Earned(totals, closing), Earned(plain.reward, plain.closing_reward))


def play(
    table: ContextTable,
    scenario: Scenario,
    policy: Policy,
    rng: NumpyRng,
    on_progress: Callable[..., None] = lambda _: None,
) -> Ints:
    """The arm chosen in each row. The learner is shown that arm's reward alone."""
    features, (rows, arms) = list(table.features.values()), table.rewards.shape
    learner, chosen = Learner(), np.zeros(rows, dtype=np.int64)
    taught = 0
    for start in range(0, rows, scenario.batch):
        level = start / scenario.half_life if scenario.half_life else 0.0
        if (arrived := start - scenario.delay) > taught:
            played = chosen[taught:arrived]
            rewards = table.rewards[np.arange(taught, arrived), played] / (table.cap or 1)
            contexts = table.between(taught, arrived)
            learner.learn(features, lessons(contexts, played, rewards, taught, level))
            taught = arrived
        model = learner.fit(features, arms, level)
        end = min(start + scenario.batch, rows)
        for first in range(start, end, SLICE):
            last = min(first + SLICE, end)
            chances = probabilities(policy, model, table.between(first, last))
            chosen[first:last] = policy.draw_from(chances, rng)
        on_progress(end)
    return chosen


def probabilities(policy: Policy, model: Model, contexts: Contexts) -> Floats:
    prediction = model.predict(contexts)
    return RULES[policy.name](prediction, np.ones(prediction.mean.shape, dtype=np.bool_))


def lessons(
    contexts: Contexts, arms: Ints, rewards: Floats, first: int, level: float = 0.0
) -> Lessons:
    """Of decisions from number `first` on, each with its whole reward, from 0 to 1."""
    count = len(arms)
    return Lessons(
        contexts=contexts,
        arms=arms,
        positions=np.arange(first, first + count),
        levels=np.full(count, level),
        trials=np.ones(count),
        successes=(rewards > 0).astype(np.float64),
        rewards=rewards,
        squares=rewards**2,
    )
