"""Plays a problem with the simulator's runs, and scores what was learned."""

from typing import NamedTuple

import numpy as np

from benchmarks.ranking.problems import Problem
from policies.arrays import Floats
from policies.base import Policy
from policies.ranking.exposure import interval
from simulator.ranking.audience import Audience
from simulator.ranking.players import RankingPlayer, new_player
from simulator.ranking.run import Run

TOLERANCE = 0.15


class Learned(NamedTuple):
    """Means over runs. The last three are shares."""

    worst_error: float  # of a run's exposures, relative to the truth
    within_tolerance: float  # of runs, in all of their exposures
    exposures_covered: float  # by their 95% intervals
    rates_covered: float  # likewise, among the arms that end up in the list


def play(problem: Problem, policy: Policy | None, seed: int) -> Run:
    """Under one seed, every policy meets the same arms. None is the position-blind baseline."""
    of_rates, of_run = np.random.SeedSequence(seed).spawn(2)
    generator = np.random.default_rng(of_rates)
    audience = problem.audience(problem.rates(generator, problem.arms), np.array(problem.exposure))
    player = new_player(policy, problem.arms, len(problem.exposure))
    run = Run(player, audience, problem.timing, of_run)
    if problem.turnover:
        period, count = problem.turnover
        for turn, made in enumerate(range(period, problem.lists, period)):
            run.advance(made)
            oldest = (turn * count + np.arange(count)) % problem.arms
            run.replace(oldest, problem.rates(generator, count))
    run.advance(problem.lists)
    return run


def ratio(runs: list[Run], baseline: list[Run]) -> tuple[float, float]:
    """Of mean regrets, and its standard error."""
    own, other = (np.array([run.regret for run in each]) for each in (runs, baseline))
    value = own.mean() / other.mean()
    return value, (own - value * other).std(ddof=1) / np.sqrt(len(own)) / other.mean()


def learned(runs: list[Run]) -> Learned | None:
    """None where the audience has no one true exposure."""
    if type(runs[0].audience) is not Audience:
        return None
    return Learned(*np.mean([_scores(run) for run in runs], axis=0))


def _scores(run: Run) -> tuple[float, ...]:
    player, truth = run.player, run.audience
    assert isinstance(player, RankingPlayer)
    exposure = player.exposure()
    belief = player.policy.belief(player.evidence(exposure))
    listed = np.argsort(-belief.mean)[: len(exposure.values)]
    error = np.abs(exposure.values / truth.exposure - 1).max()
    return (
        error,
        error <= TOLERANCE,
        _covered(interval(player.cells, player.departed), truth.exposure)[1:].mean(),
        _covered(belief.interval(), truth.rates)[listed].mean(),
    )


def _covered(interval: tuple[Floats, Floats], truth: Floats) -> Floats:
    return np.asarray((interval[0] <= truth) & (truth <= interval[1]), dtype=np.float64)
