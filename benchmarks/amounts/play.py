"""Many runs of one problem side by side, and the rivals that play it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.amounts.problems import Market
from policies.amounts.evidence import AmountEvidence
from policies.arrays import Bools, Floats, Ints
from policies.evidence.counts import Evidence
from policies.randomness import NumpyRng
from policies.registry import parse_policy

CLOSING = 0.1  # the last share of the decisions, whose favourite is the arm that a run ends on
# Among the best of ten pairs tried on the problems that have a target.
OPENING_SALES, LENT_SALES = 10, 1

Chooser = Callable[[AmountEvidence, np.random.Generator], Ints]


@dataclass(frozen=True)
class Outcome:
    regret: Floats  # in decisions' worth of the best arm's mean
    wrong_arm: Bools


def served(name: str) -> Chooser:
    policy = parse_policy(name)
    return lambda evidence, generator: policy.draw(evidence, NumpyRng(generator))


def conversion_only(evidence: AmountEvidence, generator: np.random.Generator) -> Ints:
    conversions = Evidence.from_counts(evidence.successes, evidence.failures)
    return parse_policy("auto").draw(conversions, NumpyRng(generator))


def normal_thompson(evidence: AmountEvidence, generator: np.random.Generator) -> Ints:
    """Draws from Normal(sample mean, variance / n), after taking the arms in turn at first.

    The turns last until there are OPENING_SALES sales an arm, on average. An arm's variance is its
    own, plus LENT_SALES' worth of the pooled one, so an arm with no sale is not shut out.
    """
    trials = np.maximum(evidence.trials, 1.0)
    mean = evidence.counted / trials
    deviations = np.maximum(evidence.squares - evidence.counted * mean, 0.0)
    freedom = trials - 1.0
    sales, all_freedom, all_deviations = (
        each.sum(axis=-1, keepdims=True) for each in (evidence.successes, freedom, deviations)
    )
    pooled = all_deviations / np.maximum(all_freedom, 1.0)
    lent = LENT_SALES * trials.sum(axis=-1, keepdims=True) / np.maximum(sales, 1.0)
    variance = (deviations + lent * pooled) / (freedom + lent)
    draws = mean + np.sqrt(variance / trials) * generator.standard_normal(mean.shape)
    opening = sales < OPENING_SALES * evidence.arms
    return np.asarray(np.where(opening, -evidence.trials, draws).argmax(axis=-1))


def play(
    market: Market, horizon: int, choose: Chooser, runs: int, seed: int, grain: int = 150
) -> Outcome:
    """One choice stands for 1/`grain` of the decisions so far, which makes long horizons cheap."""
    generator = np.random.default_rng(seed)
    arms, run = len(market.rates), np.arange(runs)
    # Each arm's runs lie together, so that numpy's inner loops are long.
    issued, closing = np.zeros((2, arms, runs))
    sums = np.zeros((3, arms, runs))
    ones, unset = np.ones(arms), np.zeros(arms, dtype=np.bool_)
    made = 0
    while made < horizon:
        won, counted, squares = sums
        counts = Evidence(won.T, (issued - won).T, issued.T, ones, ones, unset)
        arm = choose(AmountEvidence.of(counts, counted.T, squares.T), generator)
        decisions = min(max(made // grain, 1), horizon - made)
        sums[:, arm, run] += market.serve(arm, decisions, generator)
        issued[arm, run] += decisions
        made += decisions
        if made > (1 - CLOSING) * horizon:
            closing[arm, run] += decisions
    gaps = 1 - market.means / market.means.max()
    return Outcome(gaps @ issued, gaps[closing.argmax(axis=0)] > 0)
