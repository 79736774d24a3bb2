"""Where a simulated run's true means come from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from policies.arrays import MAX_ARMS, Floats, Ints
from simulator.inputs.problem import Table, check_means

Group = tuple[Ints, Floats]
"""The numbers of some runs with equally many arms, and their means, shaped [runs, K]."""

MIN_PRIOR, MAX_PRIOR = 1e-3, 1e9


@dataclass(frozen=True)
class FixedMeans:
    """The same means in every run."""

    means: Sequence[float]

    def __post_init__(self) -> None:
        check_means(self.means)

    @property
    def arm_counts(self) -> set[int]:
        return {len(self.means)}

    def groups(self, runs: int, generator: np.random.Generator) -> Iterator[Group]:
        means = np.array(self.means, dtype=np.float64)
        yield np.arange(runs), np.broadcast_to(means, (runs, len(means)))


@dataclass(frozen=True)
class PriorMeans:
    """Each run draws each arm's mean from its Beta. If `told`, the policy has those priors too."""

    priors: Sequence[tuple[float, float]]
    told: bool = False

    def __post_init__(self) -> None:
        if not 1 <= len(self.priors) <= MAX_ARMS:
            raise ValueError(f"give 1 to {MAX_ARMS:,} arms, not {len(self.priors):,}")
        for value in (value for prior in self.priors for value in prior):
            if not MIN_PRIOR <= value <= MAX_PRIOR:
                raise ValueError(
                    f"a prior's alpha and beta must be from {MIN_PRIOR} to {MAX_PRIOR:,.0f}, "
                    f"not {value}"
                )

    @property
    def arm_counts(self) -> set[int]:
        return {len(self.priors)}

    def groups(self, runs: int, generator: np.random.Generator) -> Iterator[Group]:
        alpha, beta = np.array(self.priors, dtype=np.float64).T
        yield np.arange(runs), generator.beta(alpha, beta, (runs, len(alpha)))


@dataclass(frozen=True)
class PastTests:
    """Each run takes one test's rates as its means. Runs cycle through the tests, shuffled."""

    tests: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        if not self.tests:
            raise ValueError("give at least one past test")
        for means in self.tests:
            check_means(means)

    @property
    def arm_counts(self) -> set[int]:
        return {len(means) for means in self.tests}

    def groups(self, runs: int, generator: np.random.Generator) -> Iterator[Group]:
        test_of_run = np.resize(generator.permutation(len(self.tests)), runs)
        arms_of_run = np.array([len(means) for means in self.tests])[test_of_run]
        for arms in np.unique(arms_of_run):
            numbers = np.flatnonzero(arms_of_run == arms)
            yield numbers, np.array([self.tests[test] for test in test_of_run[numbers]], float)


class TableMeans(FixedMeans):
    """Every run reads its rewards from one table, whose column averages stand for the means."""

    def __init__(self, table: Table) -> None:
        self.rewards = np.array(table, dtype=np.bool_)
        super().__init__(tuple(self.rewards.mean(axis=0).tolist()))


Means = FixedMeans | PriorMeans | PastTests
