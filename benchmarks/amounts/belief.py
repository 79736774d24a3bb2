"""How often the belief's 95% interval holds the true mean, and what the belief costs."""

import timeit
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.amounts.problems import Market
from policies.amounts.evidence import AmountEvidence
from policies.evidence.counts import Evidence
from policies.rules.auto import Auto


def coverage(market: Market, sales: float, runs: int, seed: int) -> Sequence[float]:
    """Each arm's, once every arm has had the decisions that bring so many sales on average."""
    generator = np.random.default_rng(seed)
    decisions = np.maximum(np.round(sales / market.rates), 1)
    served = [
        market.serve(np.full(runs, arm), int(count), generator)
        for arm, count in enumerate(decisions)
    ]
    won, counted, squares = np.stack(served, axis=-1)
    evidence = AmountEvidence.of(Evidence.from_counts(won, decisions - won), counted, squares)
    low, high = evidence.belief.interval()
    shares: list[float] = ((low <= market.means) & (market.means <= high)).mean(axis=0).tolist()
    return shares


def cost(arms: int, pending: bool) -> float:
    """The time of one experiment's probabilities under `auto`, over the time for binary rewards."""
    won = np.linspace(20, 60, arms)
    binary = Evidence.from_counts(won, 1_000 - won, awaited=won if pending else None)
    both = binary, AmountEvidence.of(binary, won * 0.1, won * 0.02)
    calls = [partial(Auto().probabilities, evidence) for evidence in both]
    times = np.min([[timeit.timeit(call, number=20) for call in calls] for _ in range(100)], axis=0)
    return float(times[1] / times[0])
