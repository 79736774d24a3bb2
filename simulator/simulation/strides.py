"""An approximate simulation of a long horizon, in strides that grow with the evidence.

A stride deals many decisions from one reading of the policy's probabilities. It is as long as it
can be while no arm is expected to gain over GROWTH of its own trials, so each run has its own pace.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from policies import warm_start as opening
from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.rules.thompson import Thompson
from simulator.inputs.means import PriorMeans, TableMeans
from simulator.simulation.rough_best import rough_best
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import Result, work

RUNS = 1_000
GROWTH = 0.02
CLOSING_STRIDES = 100  # at least, or one long stride could decide which arm a run ends on
LONG_WORK = 200_000_000  # about ten seconds of the exact engine
LEAST_TRIALS = 1_000  # decisions for each arm, under which strides are too short to pay
CHECKED = ("random", "greedy", "epsilon_0_1", "ucb1", "thompson_beta", "auto")
"""The policies that `benchmarks.simulate` compares with the exact engine."""
NOTE = (
    f"Approximate: decisions were dealt in strides that add about {GROWTH:.0%} at most to an arm's "
    "trials. ± is sampling error only; on the problems checked, mean regret was within 7% of "
    "exact. Give --runs for the exact simulation."
)
APPROXIMATION = {"stride_growth": GROWTH, "note": NOTE}


def suits(scenario: Scenario, policies: Sequence[Policy], exact_runs: int) -> bool:
    """Whether the exact job is long, and strides can stand in for it."""
    plain = Scenario(scenario.means, scenario.horizon)
    return (
        replace(scenario, changes=tuple(scenario.changes)) == plain
        and not isinstance(scenario.means, TableMeans)
        and not (isinstance(scenario.means, PriorMeans) and scenario.means.told)
        and all(policy.label in CHECKED for policy in policies)
        and scenario.horizon >= LEAST_TRIALS * max(scenario.means.arm_counts)
        and sum(work(scenario, policy, exact_runs) for policy in policies) > LONG_WORK
    )


def simulate(
    scenario: Scenario,
    policy: Policy,
    runs: int,
    *,
    seed: int = 0,
    warm_start: bool | None = None,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Result:
    """Like the exact `simulate`, whose runs of the same seed have the same means."""
    warm = policy.warm_start if warm_start is None else warm_start
    result = Result.blank(warm, runs, max(scenario.means.arm_counts))
    problems, luck = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    closing = scenario.horizon - scenario.closing_stretch
    longest, finished = max(closing // CLOSING_STRIDES, 1), 0
    for numbers, means in scenario.means.groups(runs, problems):
        group = _Group(policy, warm, means, luck, finished)
        # Strides shorten early, so that the last long one is evened out before the closing stretch.
        group.advance(scenario.closing_stretch - closing // 2, scenario.horizon, on_progress)
        group.advance(scenario.closing_stretch, longest, on_progress)
        earlier_pulls, earlier_wins = group.pulls.copy(), group.wins.copy()
        group.advance(scenario.horizon, longest, on_progress)
        finished += scenario.horizon * len(numbers)
        best = means.max(axis=1)
        result.regret[numbers] = (group.pulls * (best[:, None] - means)).sum(axis=1)
        result.reward[numbers] = group.wins.sum(axis=1)
        result.closing_reward[numbers] = (group.wins - earlier_wins).sum(axis=1)
        result.best_total[numbers] = scenario.horizon * best
        result.enter_pulls(numbers, group.pulls, group.pulls - earlier_pulls, means)
    return result


class _Group:
    """Runs with equally many arms. Its arrays are shaped [runs, K]."""

    def __init__(
        self,
        policy: Policy,
        warm_start: bool,
        means: Floats,
        luck: np.random.Generator,
        made_before: int,
    ) -> None:
        self.pulls, self.wins = np.zeros((2, *means.shape))
        self._policy, self._warm_start, self._means, self._luck = policy, warm_start, means, luck
        self._made_before = made_before

    def advance(self, stop: int, longest: int, on_progress: Callable[[int], None]) -> None:
        """Play until every run has made `stop` decisions."""
        left = stop - self.pulls.sum(axis=1)
        while len(going := np.flatnonzero(left)):
            pulls, wins = self.pulls[going], self.wins[going]
            chances = self._chances(wins, pulls)
            lengths = stride(pulls, chances, np.minimum(left[going], longest))
            dealt = self._luck.multinomial(lengths, chances)
            self.pulls[going] = pulls + dealt
            self.wins[going] = wins + self._luck.binomial(dealt, self._means[going])
            left[going] -= lengths
            on_progress(self._made_before + int(self.pulls.sum()))

    def _chances(self, wins: Floats, pulls: Floats) -> Floats:
        warming = self._warm_start and not pulls.all()
        if isinstance(self._policy, Thompson) and not warming:
            return rough_best(1 + wins, 1 + pulls - wins)
        # In Fortran order, so that numpy's inner loops run over runs, not a few arms.
        evidence = Evidence.from_counts(np.asfortranarray(wins), np.asfortranarray(pulls - wins))
        chances = opening.probabilities(self._policy, evidence, warming)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def stride(trials: Floats, chances: Floats, most: Floats) -> Ints:
    """How many decisions each run may deal at once: from 1 to `most`.

    >>> trials = np.array([[99.0, 9_999.0]] * 3)
    >>> stride(trials, np.array([[1, 0], [0.1, 0.9], [0, 1]]), np.full(3, 150.0)).tolist()
    [2, 20, 150]
    """
    fastest = (chances / (trials + 1)).max(axis=1)
    return np.asarray(np.clip(GROWTH / fastest, 1, most), dtype=np.int64)
