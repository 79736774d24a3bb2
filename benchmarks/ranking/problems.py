"""The problems: those that the constants were tuned on, and those that were held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from policies.arrays import Bools, Floats, Ints
from simulator.ranking.audience import Audience, falling
from simulator.ranking.run import Timing

Rates = Callable[[np.random.Generator, int], Floats]


def uniform(low: float, high: float) -> Rates:
    return lambda generator, arms: generator.uniform(low, high, arms)


def beta(alpha: float, beta: float) -> Rates:
    return lambda generator, arms: generator.beta(alpha, beta, arms)


def lognormal(median: float, sigma: float) -> Rates:
    return lambda generator, arms: np.minimum(median * generator.lognormal(0, sigma, arms), 0.9)


def one_of(*families: Rates) -> Rates:
    return lambda generator, arms: families[generator.integers(len(families))](generator, arms)


class Cascade(Audience):
    """It reads from the top and leaves at its first click, so an entry depends on those above."""

    def chances(self, lists: Ints) -> Floats:
        alone = super().chances(lists)
        return alone * np.cumprod(1 - alone, axis=1) / (1 - alone)

    def clicks(self, lists: Ints, generator: np.random.Generator) -> Bools:
        tempted = generator.random(lists.shape) < super().chances(lists)
        return np.asarray(tempted & (tempted.cumsum(axis=1) == 1))


@dataclass(frozen=True)
class Problem:
    name: str
    arms: int
    exposure: Sequence[float]
    rates: Rates
    target: float | None = None  # for auto's regret, over the position-blind baseline's
    lists: int = 50_000
    audience: type[Audience] = Audience
    timing: Timing = Timing()  # noqa: RUF009, as it is frozen
    turnover: tuple[int, int] | None = None  # after every so many lists, so many arms are replaced


USUAL = uniform(0.02, 0.2)
MIXED = one_of(USUAL, lognormal(0.06, 0.6), beta(2, 18))

TUNED = [
    Problem("3 of 20", 20, falling(3), MIXED, target=0.7),
    Problem("5 of 50", 50, falling(5), MIXED, target=0.7),
    Problem("3 of 20; no bias", 20, [1.0] * 3, MIXED, target=0.9),
    Problem("5 of 50; no bias", 50, [1.0] * 5, MIXED, target=0.9),
]

HELD_OUT = [
    Problem("5 of 50; rates near 0.5%", 50, falling(5), lognormal(0.005, 0.5)),
    Problem("5 of 50; rates of 30% to 80%", 50, falling(5), uniform(0.3, 0.8)),
    Problem("5 of 50; rates of 4% to 6%", 50, falling(5), uniform(0.04, 0.06)),
    Problem("5 of 50; a few hits", 50, falling(5), beta(0.5, 12)),
    Problem("10 of 100", 100, falling(10), USUAL),
    Problem("2 of 6", 6, falling(2, 0.5), USUAL),
    Problem("5 of 5", 5, falling(5), USUAL),
    Problem("5 of 50; exposure falls to 0.1", 50, falling(5, 0.1), USUAL),
    Problem("5 of 50; exposure 1, 0.5, 0.8, 0.3, 0.6", 50, [1, 0.5, 0.8, 0.3, 0.6], USUAL),
    Problem("5 of 50; cascade", 50, falling(5, 0.6), USUAL, audience=Cascade),
    Problem("5 of 50; batches of 1,000", 50, falling(5), USUAL, timing=Timing(batch=1_000)),
    Problem("5 of 50; half-life 10,000", 50, falling(5), USUAL, timing=Timing(half_life=10_000)),
    Problem("5 of 50; all new every 10,000", 50, falling(5), USUAL, turnover=(10_000, 50)),
    Problem("5 of 50; 10 new every 5,000", 50, falling(5), USUAL, turnover=(5_000, 10)),
    Problem("5 of 50; 5,000 lists", 50, falling(5), USUAL, lists=5_000),
    Problem("3 of 20; 500,000 lists", 20, falling(3), USUAL, lists=500_000),
]
