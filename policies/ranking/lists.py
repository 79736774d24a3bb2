"""Drawing lists from the top down, with the exact propensity of every entry."""

from bisect import bisect
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from random import Random

import numpy as np

from policies.arrays import Floats
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.ranking import swaps, weights
from policies.ranking.exposure import Exposure

POLICIES = ("auto", "thompson", "random")

_FLOOR = 1e-200  # keeps every propensity above 0
_LEAST_LEFT = 0.25  # of a row's weight, at which drawing again beats adding the row up again

Entry = tuple[int, float]  # an arm, and its probability there given the arms above it
_Row = tuple[list[float], list[float]]  # probabilities by rank, and their running totals


def check_ranks(policy: Policy) -> None:
    if policy.name not in POLICIES:
        raise ValueError(f"{policy.name} cannot rank; these can: {', '.join(POLICIES)}")


class Ranker:
    """Draws any number of lists from one view of the evidence.

    Each position is the policy's choice among the arms that rank no higher than the best one
    left, less those that are placed. So one row of probabilities for each such leader is enough.
    `arms` are the indices that may be served, and `lists` is how many lists the evidence is from.

    >>> from policies.ranking.exposure import Cells, fit
    >>> from policies.rules.auto import Auto
    >>> exposure = fit(Cells(np.zeros((3, 2)), np.zeros((3, 2))))
    >>> evidence = Evidence.from_counts([100, 900, 500], [900, 100, 500])
    >>> Ranker(Auto(), evidence, exposure, range(3), 0.0, 0.0).draw(Random(1), 2)
    ([(1, 1.0), (2, 1.0)], False)
    """

    def __init__(
        self,
        policy: Policy,
        evidence: Evidence,
        exposure: Exposure,
        arms: Sequence[int],
        holdout: float,
        lists: float,
    ) -> None:
        check_ranks(policy)
        self._policy, self._evidence, self._holdout = policy, evidence, holdout
        self._arms = np.array(arms, dtype=np.int64)
        self._length = min(len(exposure.values), len(arms))
        # Inside, an arm goes by its rank, and `_sorter[rank]` is its place in `arms`.
        self._sorter, self._table = np.arange(len(arms)), np.ones((self._length, len(arms)))
        if policy.name != "random" and len(arms) > 1:
            self._weigh()
        self._ranked: list[int] = self._arms[self._sorter].tolist()
        self._swaps = swaps.chances(exposure, lists)
        self._rows: list[_Row | None] = [None] * self._length
        self._swapped_rows: list[_Row | None] = [None] * self._length

    @cached_property
    def order(self) -> list[int]:
        """The arms, best first by the mean of the policy's belief."""
        if not self._ranked:
            return []
        mean = self._policy.belief(self._evidence).mean[self._arms]
        order: list[int] = self._arms[np.argsort(-mean, kind="stable")].tolist()
        return order

    @cached_property
    def first(self) -> list[float]:
        """The propensity of each of `arms` at position 1."""
        if not self._ranked:
            return []
        first: list[float] = self._with_holdout(np.array(self._row(0, True)[0]), 1).tolist()
        return first

    def shares(self) -> Floats:
        """Roughly how often each of `arms` is in a full list."""
        if not self._ranked:
            return np.zeros(0)
        if self._policy.name == "random" or self._length == len(self._ranked):
            return np.full(len(self._ranked), self._length / len(self._ranked))
        return self._with_holdout(weights.shares(self._table), self._length)

    def draw(self, generator: Random, count: int) -> tuple[list[Entry], bool]:
        """Up to `count` distinct arms from position 1 down, and whether they are the holdout's."""
        held_out = self._holdout > 0 and generator.random() < self._holdout
        return self._extend(
            generator, [], min(count, self._length), self._holdout, held_out
        ), held_out

    def fill(self, generator: Random, kept: Sequence[int | None]) -> list[Entry]:
        """An entry for each None, from the top down, among the arms that are not kept."""
        placed = [self._ranks[arm] for arm in set(kept) if arm in self._ranks]
        return self._extend(generator, placed, kept.count(None), 0.0, False)

    def _extend(
        self, generator: Random, placed: list[int], count: int, holdout: float, held_out: bool
    ) -> list[Entry]:
        uniform, arms = generator.random, len(self._ranked)
        entries, leader = [], 0
        for _ in range(count):
            while leader in placed:
                leader += 1
            # Only an arm in its own place is swapped down, so that it falls by one place at most.
            in_order = leader == len(placed)
            cached = (self._swapped_rows if in_order else self._rows)[leader]
            chances, totals = cached or self._row(leader, in_order)
            left = 1.0
            if not in_order:
                for rank in placed:
                    left -= chances[rank]
                if left < _LEAST_LEFT:
                    chances, totals = _without(chances, placed)
                    left = totals[-1]
            while True:
                point = uniform()
                rank = int(point * arms) if held_out else bisect(totals, point * totals[-1])
                if rank not in placed:
                    break
            propensity = chances[rank] / left
            if holdout:
                by_holdout = holdout / (arms - len(placed))
                propensity = by_holdout + (1 - holdout) * propensity
                # From here on, the chance that it is a holdout's list, given its arms so far.
                holdout = by_holdout / propensity
            placed.append(rank)
            entries.append((self._ranked[rank], propensity if propensity < 1 else 1.0))
        return entries

    def _weigh(self) -> None:
        if self._policy.name == "auto":
            weigh, (alpha, beta, _) = weights.auto, self._evidence.outlook()
        else:
            posterior = self._evidence.posterior
            weigh, alpha, beta = weights.thompson, posterior.alpha, posterior.beta
        self._sorter = (beta / alpha)[self._arms].argsort(kind="stable")
        ranked = self._arms[self._sorter]
        self._table = np.maximum(weigh(alpha[ranked], beta[ranked], self._length), _FLOOR)

    def _row(self, leader: int, swapped: bool) -> _Row:
        row = self._table[leader, leader:]
        chances = [0.0] * leader + (row / row.sum()).tolist()
        if swapped and leader + 1 < self._length:
            moved = self._swaps[leader] * (chances[leader] - chances[leader + 1])
            chances[leader] -= moved
            chances[leader + 1] += moved
        built = chances, list(accumulate(chances))
        (self._swapped_rows if swapped else self._rows)[leader] = built
        return built

    @cached_property
    def _ranks(self) -> dict[int | None, int]:
        return {arm: rank for rank, arm in enumerate(self._ranked)}

    def _with_holdout(self, by_rank: Floats, positions: int) -> Floats:
        """Chances by rank, as chances by place in `arms` that count the holdout in."""
        chances = np.empty(len(by_rank))
        chances[self._sorter] = by_rank
        return (1 - self._holdout) * chances + self._holdout * positions / len(chances)


def _without(chances: list[float], placed: list[int]) -> _Row:
    chances = chances.copy()
    for rank in placed:
        chances[rank] = 0.0
    return chances, list(accumulate(chances))
