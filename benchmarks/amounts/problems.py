"""Arms that pay amounts. Each draws its sales from a finite list, so its true mean is exact."""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from policies.arrays import Floats, Ints

_LEVELS = (np.arange(20_000) + 0.5) / 20_000


@dataclass(frozen=True)
class Problem:
    name: str
    rates: Sequence[float]  # of conversion
    sales: Sequence[Floats]  # each arm's possible amounts, all equally likely
    cap: float
    horizon: int


class Market:
    """A problem in caps. A `generosity` of 10 is the same sales under ten times the cap."""

    def __init__(self, problem: Problem, generosity: float = 1.0) -> None:
        sales = [np.minimum(each / problem.cap, 1.0) / generosity for each in problem.sales]
        self.rates = np.array(problem.rates)
        self.means = self.rates * [each.mean() for each in sales]
        self._amounts = np.concatenate(sales)
        self._lengths = np.array([len(each) for each in sales])
        self._starts = self._lengths.cumsum() - self._lengths

    def serve(self, arms: Ints, decisions: int, generator: np.random.Generator) -> Floats:
        """The successes, sums and sums of squares from so many decisions on each of `arms`."""
        won = generator.binomial(decisions, self.rates[arms])
        owner = np.repeat(np.arange(len(arms)), won)
        arm = arms[owner]
        place = (generator.random(len(arm)) * self._lengths[arm]).astype(np.int64)
        x = self._amounts[self._starts[arm] + place]
        return np.array([won, *(np.bincount(owner, each, len(arms)) for each in (x, x * x))])


def fixed(*prices: float) -> list[Floats]:
    return [np.array([float(price)]) for price in prices]


def lognormal(sigma: ArrayLike, *means: float) -> list[Floats]:
    normal = stats.norm.ppf(_LEVELS)
    pairs = zip(np.broadcast_to(sigma, len(means)), means, strict=True)
    return [mean * np.exp(each * normal - each**2 / 2) for each, mean in pairs]


def pareto(shape: float, *least: float) -> list[Floats]:
    return [each * _LEVELS ** (-1 / shape) for each in least]


def scores(strength: ArrayLike, *means: float) -> list[Floats]:
    pairs = zip(np.broadcast_to(strength, len(means)), means, strict=True)
    return [stats.beta.ppf(_LEVELS[5::10], mean * each, (1 - mean) * each) for each, mean in pairs]


def read_cdnow(path: str) -> Floats:
    amounts = np.array([float(row["amount"]) for row in _rows(path)])
    return amounts[amounts > 0]


def read_hillstrom(path: str) -> Problem:
    spent: dict[str, list[float]] = {}
    for row in _rows(path):
        spent.setdefault(row["segment"], []).append(float(row["spend"]))
    arms = [np.array(spent[segment]) for segment in sorted(spent)]
    rates = [float((arm > 0).mean()) for arm in arms]
    return Problem("Hillstrom's three e-mails", rates, [arm[arm > 0] for arm in arms], 500, 64_000)


def _rows(path: str) -> list[dict[str, str]]:
    opener = gzip.open if Path(path).suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def targeted(cdnow: Floats | None, hillstrom: Problem | None) -> list[Problem]:
    """The constants were tuned on these, and on `tuning`."""
    problems = [
        Problem(
            "cheapest converts best", (0.06, 0.045, 0.03), lognormal(0.5, 20, 35, 65), 500, 30_000
        ),
        Problem(
            "only conversion differs", (0.03, 0.04, 0.05), lognormal(0.8, 40, 40, 40), 500, 30_000
        ),
        Problem("heavy tail", (0.05, 0.05, 0.04), lognormal(1.5, 40, 52, 45), 5_000, 50_000),
        Problem("scores", (1, 1, 1, 1), scores(8, 0.6, 0.68, 0.72, 0.75), 1, 3_000),
    ]
    if cdnow is not None:
        sales = [cdnow, cdnow * 1.3, cdnow * 0.9]
        problems.append(Problem("CDNOW orders", (0.05, 0.048, 0.06), sales, 500, 50_000))
    return problems if hillstrom is None else [*problems, hillstrom]


def tuning() -> list[Problem]:
    return [
        Problem("prices 9, 29, 99; dear best", (0.1, 0.035, 0.015), fixed(9, 29, 99), 100, 30_000),
        Problem("prices 10, 20, 40; cheap best", (0.1, 0.04, 0.015), fixed(10, 20, 40), 50, 30_000),
        Problem(
            "a rare sale 20 times as large", (0.1, 0.008), lognormal(0.6, 10, 200), 2_000, 50_000
        ),
        Problem("only the size differs", (0.1,) * 4, lognormal(0.7, 30, 33, 36, 42), 500, 20_000),
        Problem(
            "10 arms",
            np.linspace(0.02, 0.05, 10).tolist(),
            lognormal(1, 50, 40, 60, 45, 70, 40, 55, 35, 50, 38),
            1_000,
            50_000,
        ),
        Problem(
            "steady and erratic scores", (1, 1, 1), scores((100, 1.5, 10), 0.7, 0.76, 0.6), 1, 3_000
        ),
        Problem("scores near 1", (1,) * 5, scores(30, 0.9, 0.93, 0.95, 0.96, 0.8), 1, 3_000),
        Problem(
            "a fixed price and baskets",
            (0.05, 0.05),
            [*fixed(30), *lognormal(1.2, 40)],
            1_000,
            30_000,
        ),
    ]


def held_out() -> list[Problem]:
    """No constant was tuned on these."""
    many = np.random.default_rng(0)
    return [
        Problem(
            "prices 5, 15, 50, 150; dear best",
            (0.2, 0.07, 0.022, 0.01),
            fixed(5, 15, 50, 150),
            150,
            40_000,
        ),
        Problem("prices 19, 49; cheap best", (0.04, 0.012), fixed(19, 49), 100, 20_000),
        Problem(
            "prices 8, 80, 800; middle best", (0.08, 0.012, 0.0005), fixed(8, 80, 800), 800, 60_000
        ),
        Problem(
            "discounts of 0 to 30%",
            (0.02, 0.025, 0.027, 0.028),
            lognormal(0.9, 80, 72, 64, 56),
            2_000,
            100_000,
        ),
        Problem("gaps of 2%", (0.05, 0.051, 0.05), lognormal(0.6, 50, 50, 52), 500, 100_000),
        Problem("0.3% convert", (0.003, 0.004, 0.002), lognormal(1, 100, 110, 120), 3_000, 200_000),
        Problem("half convert", (0.6, 0.5, 0.35), lognormal(0.4, 4, 5.5, 7), 50, 3_000),
        Problem(
            "Pareto sales, shape 1.5", (0.03, 0.03, 0.04), pareto(1.5, 10, 15, 9), 5_000, 50_000
        ),
        Problem(
            "the worse arm has the long tail",
            (0.05, 0.05),
            lognormal((0.3, 1.8), 50, 38),
            5_000,
            40_000,
        ),
        Problem(
            "25 arms",
            many.beta(8, 192, 25).tolist(),
            lognormal(0.8, *many.lognormal(3.5, 0.3, 25)),
            1_000,
            100_000,
        ),
        Problem("a short test", (0.08, 0.05, 0.06), lognormal(0.7, 25, 60, 30), 500, 1_500),
        Problem(
            "8 scores, close and steady",
            (1,) * 8,
            scores(200, *np.linspace(0.8, 0.835, 8)),
            1,
            2_000,
        ),
        Problem("low scores", (1, 1, 1), scores(5, 0.1, 0.13, 0.17), 1, 3_000),
        Problem(
            "scores that are sometimes 0", (0.99, 0.9, 0.8), scores(12, 0.7, 0.82, 0.85), 1, 5_000
        ),
    ]
