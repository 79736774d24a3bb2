"""A site's visitors, and the ways in which their clicks may depend on who they are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from policies.arrays import Floats, Ints
from policies.context.inputs import Contexts, Feature


class Visitors(NamedTuple):
    device: Ints
    country: Ints
    source: Ints
    returning: Ints
    hour: Floats
    basket: Floats

    @classmethod
    def drawn(cls, count: int, generator: np.random.Generator) -> "Visitors":
        def category(*shares: float) -> Ints:
            return generator.choice(len(shares), count, p=shares)

        return cls(
            category(0.55, 0.35, 0.1),
            category(0.3, 0.2, 0.15, 0.1, 0.1, 0.05, 0.05, 0.05),
            category(0.4, 0.3, 0.2, 0.1),
            category(0.6, 0.4),
            generator.uniform(0, 24, count),
            generator.lognormal(3.5, 1.0, count),
        )

    def contexts(self, start: int, end: int) -> Contexts:
        """A category's codes go as the numbers that the model would turn its text into."""
        return [values[start:end].astype(np.float64) for values in self]

    @property
    def segments(self) -> Ints:
        """The audiences that a team would give an experiment each."""
        return self.device * 8 + self.country


FEATURES = [*[Feature("category")] * 4, *[Feature("number")] * 2]

# Each visitor's rate for each arm, shaped [N, K].
Rates = Callable[[Visitors, np.random.Generator], Floats]


@dataclass(frozen=True)
class Problem:
    name: str
    rates: Rates
    horizon: int
    most_of_auto: float | None = None  # the targets, as shares of a rival's regret
    most_of_split: float | None = None
    orders: bool = False  # whether a click is an order, whose amount is the reward

    def rewards(self, rates: Floats, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """What each arm would pay each visitor, and its mean. Amounts are in caps."""
        clicks = (generator.random(rates.shape) < rates).astype(np.float64)
        if not self.orders:
            return clicks, rates
        sizes = np.minimum(generator.lognormal(np.log(35 / 500), 0.7, rates.shape), 1.0)
        return clicks * sizes, rates * sizes.mean()


def useless(*rates: float) -> Rates:
    return lambda visitors, _: np.tile(rates, (len(visitors.hour), 1))


def flipped(side: Callable[[Visitors], Floats | Ints], *rates: float) -> Rates:
    """The arms' order is reversed where `side` holds."""
    return lambda visitors, _: np.where(side(visitors)[:, None], rates[::-1], rates)


def several(arms: int) -> Rates:
    def rates(visitors: Visitors, generator: np.random.Generator) -> Floats:
        def effect(values: Ints, size: float) -> Floats:
            return generator.normal(0, size, (8, arms))[values]

        logs = effect(visitors.device, 0.25) + effect(visitors.country, 0.25)
        logs += np.outer(np.log(visitors.basket) - 3.5, generator.normal(0, 0.15, arms))
        return np.asarray(np.clip(0.05 * np.exp(logs), 0.02, 0.1))

    return rates


def by_segment(arms: int) -> Rates:
    """Nothing carries over from one segment to another, which suits an experiment for each."""
    return lambda visitors, generator: generator.uniform(0.02, 0.1, (24, arms))[visitors.segments]


def base_rate(*rates: float) -> Rates:
    def scaled(visitors: Visitors, _: np.random.Generator) -> Floats:
        factor = np.array([0.7, 1.4, 1.0])[visitors.device] * (0.85 + 0.4 * visitors.returning)
        return np.outer(factor, rates)

    return scaled


def base_shift(*rates: float) -> Rates:
    return lambda visitors, _: np.add.outer(np.array([0, 0.04, 0.02])[visitors.device], rates)


def on_phone(visitors: Visitors) -> Ints:
    return np.asarray(visitors.device == 0)


def in_evening(visitors: Visitors) -> Ints:
    return np.asarray(visitors.hour > 15)


def large_basket(visitors: Visitors) -> Ints:
    return np.asarray(visitors.basket > 50)


def abroad(visitors: Visitors) -> Ints:
    return np.asarray(visitors.country % 2)


TARGETED = [
    Problem("useless; 3 arms", useless(0.04, 0.05, 0.06), 50_000, 1.5),
    Problem("useless; 5 arms", useless(0.02, 0.04, 0.06, 0.08, 0.1), 20_000, 1.5),
    Problem("the device flips 3 arms", flipped(on_phone, 0.04, 0.05, 0.06), 50_000, 0.35),
    Problem("the device flips 2 arms", flipped(on_phone, 0.04, 0.08), 20_000, 0.35),
    Problem("three features matter; 4 arms", several(4), 50_000, most_of_split=1.0),
    Problem("the base rate is scaled; 3 arms", base_rate(0.04, 0.05, 0.06), 50_000),
]
HELD_OUT = [
    Problem("useless; 2 arms", useless(0.02, 0.03), 100_000),
    Problem("useless; 10 arms", useless(*np.linspace(0.02, 0.08, 10).tolist()), 30_000),
    Problem("the hour flips 4 arms", flipped(in_evening, 0.03, 0.04, 0.05, 0.07), 50_000),
    Problem("the basket flips 2 arms", flipped(large_basket, 0.02, 0.04), 50_000),
    Problem("the country flips 3 arms", flipped(abroad, 0.05, 0.07, 0.1), 30_000),
    Problem("three features matter; 8 arms", several(8), 100_000),
    Problem("every segment differs; 3 arms", by_segment(3), 100_000),
    Problem("the base rate is shifted; 4 arms", base_shift(0.02, 0.03, 0.04, 0.06), 30_000),
    Problem("orders; useless; 3 arms", useless(0.03, 0.04, 0.06), 50_000, orders=True),
    Problem("orders; the device flips 2 arms", flipped(on_phone, 0.03, 0.06), 50_000, orders=True),
]
