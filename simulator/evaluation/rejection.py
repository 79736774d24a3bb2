"""What a learning policy would have earned, by rejection replay.

Li, Chu, Langford and Wang (2011) replay a log of uniform draws. Keeping each row with probability
(least propensity) / (its propensity) makes any log uniform first: every arm is then equally
likely to be the next kept row, whatever the logger favoured.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from policies import warm_start
from policies.amounts.evidence import AmountEvidence
from policies.arrays import Bools
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import NumpyRng
from simulator.evaluation.estimates import Interval, plain_mean
from simulator.evaluation.log import Log


@dataclass(frozen=True, slots=True)
class Replay:
    policy: str
    decisions: int
    successes: int
    rate: Interval | None
    arm_decisions: dict[str, int]


def uniform_rows(
    log: Log, thinning: np.random.Generator
) -> Iterator[tuple[NDArray[np.void], Bools]]:
    """Each chunk of the log, and which of its rows are kept."""
    least = min(chunk["propensity"].min() for chunk in log.chunks())
    for chunk in log.chunks():
        yield chunk, thinning.random(len(chunk)) * chunk["propensity"] < least


def replay(log: Log, policy: Policy, seed: int, on_rows: Callable[[int], None]) -> Replay:
    # Two streams, so that every policy meets the same kept rows.
    thinning, choices = np.random.default_rng(seed).spawn(2)
    rng = NumpyRng(choices)
    evidence = Evidence.from_counts(*np.zeros((2, len(log.arms))))
    counted, squares = np.zeros((2, len(log.arms)))
    if log.amounts:
        evidence = AmountEvidence.of(evidence, counted, squares)
    wanted, done = None, 0
    for chunk, keep in uniform_rows(log, thinning):
        kept = chunk[keep]
        for arm, reward in zip(kept["arm"].tolist(), kept["reward"].tolist(), strict=True):
            # One draw waits for its row, which costs a K-th of drawing afresh at every row.
            if wanted is None:
                wanted = int(warm_start.draw(policy, evidence, rng, policy.warm_start))
            if arm == wanted:
                evidence.issued[arm] += 1
                (evidence.successes if reward else evidence.failures)[arm] += 1
                counted[arm] += reward
                squares[arm] += reward * reward
                wanted = None
        done += len(chunk)
        on_rows(done)
    decisions, successes = int(evidence.issued.sum()), int(evidence.successes.sum())
    return Replay(
        policy.label,
        decisions,
        successes,
        plain_mean(counted.sum(), squares.sum(), decisions).times(log.cap) if decisions else None,
        {name: int(evidence.issued[arm]) for name, arm in log.arms.items()},
    )
