"""Regret with `on_shift: "forget"` over `auto`'s, and how often a shift is warned of."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.markdown import print_header, print_row
from policies.analysis import retrial
from policies.analysis.shift import Periods, shifts
from policies.arrays import Floats
from policies.evidence.counts import Evidence
from policies.rules.auto import Auto
from policies.steering import Steering

LOOKS, POINTS = 400, 120  # in a run, and in the history
Rates = Callable[[float], Floats]  # by the share of the run that has gone by


class Problem(NamedTuple):
    name: str
    rates: Rates
    horizon: int = 100_000
    most: float | None = None  # the target for the regret
    is_steady: bool = False


def steady(*rates: float) -> Rates:
    return lambda _: np.array(rates)


def breaking(rates: Sequence[float], to: float, at: float = 0.5) -> Rates:
    """The last arm leads, until then."""
    return lambda time: np.array([*rates[:-1], to if time >= at else rates[-1]])


def daily(rates: Rates, swing: float, days: float, start: float = 0.0) -> Rates:
    return lambda time: rates(time) * (1 + swing * math.sin(2 * math.pi * (days * time + start)))


def nights(rates: Rates, left: float, days: int) -> Rates:
    return lambda time: rates(time) * (left if days * time % 1 > 0.6 else 1.0)


THREE, TEN = (0.05, 0.08, 0.1), np.linspace(0.02, 0.06, 10).tolist()
TARGETED = [
    Problem("the leader falls from 10% to 2%", breaking(THREE, 0.02), most=0.35),
    Problem("the leader falls from 10% to 5%", breaking(THREE, 0.05), most=0.35),
    Problem("nothing changes; 3 arms", steady(*THREE), most=1.15, is_steady=True),
    Problem("nothing changes; 10% and 12%", steady(0.1, 0.12), most=1.15, is_steady=True),
    Problem("five days of ±50%", daily(steady(*THREE), 0.5, 5), most=1.3),
    Problem("ten days of ±80%; 10% and 12%", daily(steady(0.1, 0.12), 0.8, 10), most=1.3),
]
HELD_OUT = [
    Problem("the best of 10 falls from 6% to 0", breaking(TEN, 0.0, 0.3), 200_000),
    Problem("the leader falls from 30% to 15%, under 25%", breaking((0.25, 0.3), 0.15), 20_000),
    Problem("the leader falls from 1.5% to 0.5%", breaking((0.008, 0.01, 0.015), 0.005), 500_000),
    Problem("the leader falls from 10% to 7%, under 8%", breaking(THREE, 0.07)),
    Problem("it falls to 2% amid days of ±50%", daily(breaking(THREE, 0.02, 0.7), 0.5, 5)),
    Problem("nothing changes; 10 arms", steady(*TEN), 200_000, is_steady=True),
    Problem("nothing changes; equal arms", steady(0.3, 0.3, 0.3), 1_000_000, is_steady=True),
    Problem("nights at a third; wide gaps", nights(steady(0.02, 0.05, 0.1), 1 / 3, 7)),
    Problem("three days of ±50% from noon; 10 arms", daily(steady(*TEN), 0.5, 3, 0.25), 200_000),
    Problem("two days of ±60% from midnight", daily(steady(0.04, 0.05, 0.06), 0.6, 2, 0.75)),
]


class Player:
    """What the agent and its watcher do, with each reward reported before the next look."""

    def __init__(self, arms: int, *, forgets: bool) -> None:
        self.sums = np.zeros((2, arms))  # rewards and trials
        self.has_warned = False
        self._forgets, self._spacing, self._looks = forgets, 1, 0
        self._points = [self.sums]
        self._forgotten = self._since = self._began = self.sums
        self._retrial: retrial.Retrial | None = None
        self._explained: retrial.Lull | None = None

    @property
    def evidence(self) -> Evidence:
        won, tried = self.sums - self._forgotten
        return Evidence.from_counts(won, tried - won)

    def propensities(self) -> Floats:
        steering = Steering(Auto(), retrial=self._retrial)
        return np.array(steering.propensities(self.evidence, range(self.sums.shape[1])).values)

    def look(self, added: Floats) -> None:
        self.sums, self._looks = self.sums + added, self._looks + 1
        if not self._forgets:
            self.has_warned = self.has_warned or bool(shifts(self._periods()))
        elif self._retrial:
            self._judge(self._retrial)
        else:
            self._begin()
        if self._looks % self._spacing == 0:
            self._points.append(self.sums)
        if len(self._points) > POINTS:
            self._points, self._spacing = self._points[::2], 2 * self._spacing

    def _periods(self) -> Periods:
        since = np.maximum(np.array([*self._points, self.sums]) - self._since, 0)
        rewards, trials = np.diff(since, axis=0).swapaxes(0, 1)
        return Periods(rewards, trials, np.ones(self.sums.shape[1]))

    def _begin(self) -> None:
        periods = self._periods()
        for shift in shifts(periods):
            leader, active = int(Auto().belief(self.evidence).mean.argmax()), periods.sizes > 0
            if found := retrial.proposed(periods, shift, leader, active, self._explained):
                self._retrial, self._began = found, self.sums
                return

    def _judge(self, trying: retrial.Retrial) -> None:
        rewards, trials = self.sums - self._began
        found = retrial.judged(trying, rewards, trials, np.ones(len(trials)))
        self._retrial = None if isinstance(found, bool) else found
        if found is True:
            arms = retrial.outdated(trying, rewards, trials)
            self._forgotten = np.where(arms, self._began, self._forgotten)
            self._explained, self._since = None, self._began
        elif found is False:
            self._explained = retrial.explaining(trying, self._explained)


def play(problem: Problem, seed: int, *, forgets: bool) -> tuple[float, bool]:
    """The regret, and whether there was a warning."""
    generator, regret = np.random.default_rng(seed), 0.0
    player, batch = Player(len(problem.rates(0)), forgets=forgets), problem.horizon // LOOKS
    for look in range(LOOKS):
        rates = problem.rates(look / LOOKS)
        for size in [batch // 10] * 10 if look < 5 else [batch]:  # the start is the hardest
            served = generator.multinomial(size, player.propensities())
            added = np.array([generator.binomial(served, rates), served], dtype=float)
            regret += float(served @ (rates.max() - rates))
            player.look(added)
    return regret, player.has_warned


def print_shifts(title: str, problems: Sequence[Problem], runs: int) -> bool:
    """Whether the targets are met."""
    print_header(title, "`auto`'s regret", "with `forget`, over that", "ever warned, %")
    met = True
    for problem in problems:
        plain, forgetting = (
            np.array([play(problem, seed, forgets=forgets) for seed in range(runs)])
            for forgets in (False, True)
        )
        regret, warned = plain.mean(axis=0)
        ratio, error = 1.0, 0.0  # equal arms have no regret
        if regret:
            ratio = forgetting[:, 0].mean() / regret
            error = np.std(forgetting[:, 0] - ratio * plain[:, 0], ddof=1) / regret / runs**0.5
        target = f" (target {problem.most})" if problem.most else ""
        cells = f"{regret:,.0f}", f"{ratio:.2f} ± {error:.2f}{target}", f"{100 * warned:.1f}"
        print_row(f"{problem.name}; {problem.horizon:,}", *cells)
        met &= ratio <= (problem.most or math.inf) and not (problem.is_steady and warned > 0.05)
    print()
    return met
