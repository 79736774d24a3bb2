"""The goal `decide`: how often it names a wrong winner, and how soon it ends."""

import math
from typing import NamedTuple

import numpy as np

from benchmarks.markdown import print_header, print_row
from policies.amounts import verdict as amounts
from policies.analysis import race
from policies.analysis.verdict import Status, Sums, judge, lead
from policies.arrays import Bools, Floats, Ints

CONFIDENCE, LOOKS, MOST_ERRORS = 0.95, 600, 0.05
CYCLES, SWING = 5, 0.8  # of the drift


class Problem(NamedTuple):
    name: str
    rates: list[float]
    horizon: int
    most: float | None = None  # the target for the decisions, over an even split's
    drifts: bool = False
    prices: list[float] | None = None  # in caps, if the rewards are amounts


ERRORS = [
    Problem("2 equal arms", [0.1] * 2, 300_000),
    Problem("2 equal arms, drifting", [0.1] * 2, 300_000, drifts=True),
    Problem("8 equal arms, drifting", [0.1] * 8, 1_200_000, drifts=True),
    Problem("2 equal arms and 6 worse", [0.1] * 2 + [0.07] * 6, 600_000),
    Problem("10% and 10.1%", [0.1, 0.101], 300_000),
    Problem("1% at 0.8 and 20% at 0.04", [0.01, 0.2], 300_000, drifts=True, prices=[0.8, 0.04]),
]
SPEEDS = [
    Problem("10% and 12%", [0.1, 0.12], 60_000, 1.05),
    Problem(
        "12%, 11% and six from 5% to 9%",
        [0.12, 0.11, *np.linspace(0.05, 0.09, 6).tolist()],
        1_500_000,
        0.5,
    ),
    Problem("12%, 10% and six at 8%", [0.12, 0.1, *[0.08] * 6], 360_000, 0.5),
    Problem("12% and seven at 10%", [0.12, *[0.1] * 7], 360_000),
]


class Ends(NamedTuple):
    decisions: Floats  # for each run; infinite if it had not ended
    winners: Ints  # or -1
    guessed: Floats  # what `decisions_needed` said early on, over what it took


def play(problem: Problem, runs: int, *, drops: bool) -> Ends:
    generator, rates = np.random.default_rng(0), np.array(problem.rates)
    batch, everyone = problem.horizon // LOOKS, np.ones((1, len(rates)), dtype=bool)
    racing = np.ones((runs, len(rates)), dtype=bool)
    won, tried = np.zeros((2, *racing.shape))
    ends = Ends(np.full(runs, np.inf), np.full(runs, -1), np.full(runs, np.nan))
    for look in range(1, LOOKS + 1):
        level = 1 + problem.drifts * SWING * math.sin(2 * math.pi * CYCLES * look / LOOKS)
        served = generator.multinomial(batch, racing / racing.sum(axis=1, keepdims=True))
        won, tried = won + generator.binomial(served, level * rates), tried + served
        if drops:  # the arms that are left have shared every stage, so one stage stands for all
            leaders, evidence = _lead(problem, won, everyone)
            racing &= ~race.beaten(evidence, everyone, CONFIDENCE)
            has_won = racing.sum(axis=1) == 1
            if look == LOOKS // 20:
                _guess(ends.guessed, won, tried, racing & (ends.winners < 0)[:, None], evidence)
            racing[has_won] = True  # so that, with two arms, both designs get the same draws
        else:
            status, leaders = judge(Sums.of_successes(won), CONFIDENCE, 0)
            has_won = status == Status.WINNER
        is_new = has_won & (ends.winners < 0)
        ends.decisions[is_new], ends.winners[is_new] = look * batch, leaders[is_new]
    left = np.maximum(ends.decisions - LOOKS // 20 * batch, 1)
    return ends._replace(guessed=ends.guessed / left)


def _lead(problem: Problem, won: Floats, everyone: Bools) -> tuple[Ints, Floats]:
    if not problem.prices:
        return lead(Sums.of_successes(won))
    sums = won[:, None, :, None] * amounts.terms(np.ones(won.shape[1]), np.array(problem.prices))
    return amounts.lead(sums, everyone, zeros_reported=False)


def _guess(guesses: Floats, won: Floats, tried: Floats, racing: Bools, evidence: Floats) -> None:
    needed = race.threshold(np.ones((1, won.shape[1]), dtype=bool), CONFIDENCE)
    for run in np.flatnonzero(racing.sum(axis=1) > 1):
        arms = np.argsort(-won[run], kind="stable")[: racing[run].sum()]
        rates, wanted = won[run, arms] / tried[run, arms], needed - evidence[run, arms]
        guesses[run] = race.decisions_needed(
            rates, rates, tried[run, arms], wanted, CONFIDENCE, 0.02
        )


def print_races(runs: int) -> bool:
    """Whether the targets are met."""
    met = True
    print_header("arms; decisions", "a wrong winner, %")
    for problem in ERRORS:
        means = np.multiply(problem.rates, problem.prices or 1)
        is_best = np.isclose(means, means.max())
        right = int(means.argmax()) if is_best.sum() == 1 else -1
        winners = play(problem, runs, drops=True).winners
        wrong = float(np.mean((winners >= 0) & (winners != right)))
        print_row(f"{problem.name}; {problem.horizon:,}", f"{100 * wrong:.1f}")
        met &= wrong <= MOST_ERRORS
    print()
    print_header("arms", "median decisions", "over an even split's", "the estimate over the truth")
    for problem in SPEEDS:
        raced, even = (play(problem, runs, drops=drops) for drops in (True, False))
        median = float(np.median(raced.decisions))
        ratio = median / float(np.median(even.decisions))
        low, middle, high = np.nanquantile(raced.guessed, [0.1, 0.5, 0.9])
        target = f" (target {problem.most})" if problem.most else ""
        guessed = f"{middle:.2f} ({low:.2f} to {high:.1f})"
        print_row(problem.name, f"{median:,.0f}", f"{ratio:.2f}{target}", guessed)
        met &= ratio <= (problem.most or math.inf)
    print()
    return met
