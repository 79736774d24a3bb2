"""Inverse-propensity estimates of a fixed split, from a few sums for each arm.

An interval is Clopper and Pearson's, carried over to unequal weights: a Beta with the estimate's
mean and variance, after one more row of the largest weight has gone against that end. Fay and
Feuer (1997) treat weighted Poisson counts in the same way. An amount is a fraction of a success,
in caps, so the row that goes against the upper end earns the whole cap. That, and the Beta's own
skew, keep the interval honest where a few large amounts make most of the sum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaincinv

from policies.arrays import Floats, Ints

CONFIDENCE = 0.95
TINY_PROPENSITY = 0.001
TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True, slots=True)
class Interval:
    value: float
    low: float
    high: float

    def times(self, cap: float) -> "Interval":
        return Interval(self.value * cap, self.low * cap, self.high * cap)


@dataclass(frozen=True, slots=True)
class Estimate:
    rows: int
    successes: int
    ips: Interval
    snips: Interval | None
    effective_sample_size: float
    mean_weight: float


class Sums:
    """Over rows, by arm. A row's weight, 1 / propensity, is won as far as its reward goes.

    `counts` are of rewards of 0 and above 0, and `weights` are (lost, won), both shaped [K, 2].
    `squares` are the terms of (lost + won)², shaped [K, 3]: lost², won², 2 × lost × won.
    """

    def __init__(self, arms: int) -> None:
        self.counts, self.weights = np.zeros((2, arms, 2))
        self.squares = np.zeros((arms, 3))
        self.earned = 0.0
        self.largest = np.zeros(arms)
        self.rows = self.certain = self.tiny = 0

    def add(self, arm: Ints, propensity: Floats, reward: Floats) -> None:
        """Rewards are in caps, from 0 to 1."""
        weight = 1 / propensity
        won = weight * reward
        lost = weight - won
        for total, terms in (
            (self.counts, (reward == 0, reward > 0)),
            (self.weights, (lost, won)),
            (self.squares, (lost**2, won**2, 2 * lost * won)),
        ):
            total += np.transpose([np.bincount(arm, term, len(total)) for term in terms])
        self.earned += float(reward.sum())
        np.maximum.at(self.largest, arm, weight)
        self.rows += len(arm)
        self.certain += int((propensity == 1).sum())
        self.tiny += int((propensity < TINY_PROPENSITY).sum())


class Estimator:
    """`by_context` says that the logger may have chosen by who the visitor was."""

    def __init__(self, sums: Sums, cap: float = 1.0, by_context: bool = False) -> None:
        self._sums, self._cap, self._by_context = sums, cap, by_context

    def single(self, arm: int) -> Estimate:
        return self._estimate(np.array([arm]), np.ones(1))

    def split(self, shares: Floats) -> Estimate:
        """`shares` sum to 1."""
        arms = np.flatnonzero(shares)
        return self._estimate(arms, shares[arms])

    def _estimate(self, arms: Ints, shares: Floats) -> Estimate:
        sums = self._sums
        weights, squares = shares @ sums.weights[arms], shares**2 @ sums.squares[arms]
        if not squares.any():
            return Estimate(0, 0, Interval(0.0, 0.0, self._cap), None, 0.0, 0.0)
        largest = float((shares * sums.largest[arms]).max())
        unseen, unseen_low, unseen_high = (shares @ self._unseen[arms]).tolist()
        ips = _mean(weights[1], squares[1], largest, sums.rows)
        ratio = _ratio(weights, squares, largest)
        # No mean can pass the cap, but IPS can, and then its interval reaches up to it.
        high = max(min(ips.high + unseen_high, 1.0), ips.value)
        ips = Interval(ips.value, min(ips.low, 1.0, ips.value), high)
        snips = Interval(
            ratio.value,
            min(ratio.low, ratio.low * (1 - unseen) + unseen_low),
            max(ratio.high, ratio.high * (1 - unseen) + unseen_high),
        )
        return Estimate(
            rows=int(sums.counts[arms].sum()),
            successes=int(sums.counts[arms, 1].sum()),
            ips=ips.times(self._cap),
            snips=snips.times(self._cap),
            effective_sample_size=float(weights.sum() ** 2 / squares.sum()),
            mean_weight=float(weights.sum() / sums.rows),
        )

    @cached_property
    def _unseen(self) -> Floats:
        """For each arm, the share of the log that it missed, and the least and most earned there.

        An arm's weights should add up to the number of rows. A logger that starves it leaves
        them short, with no large weight in sight to widen the interval. The shortfall, past one
        standard error, is valued at either end of the arm's own interval. Not so by context: the
        visitors that an arm missed are then unlike those that it met, and it may earn anything.
        """
        sums = self._sums
        reach = sums.weights.sum(axis=1) + np.sqrt(sums.squares.sum(axis=1))
        unseen = np.maximum(1 - reach / sums.rows, 0)[:, None] * [1.0, 0.0, 1.0]
        if self._by_context:
            return np.asarray(unseen)
        for arm in np.flatnonzero((unseen[:, 0] > 0) & (reach > 0)):
            own = _ratio(sums.weights[arm], sums.squares[arm], sums.largest[arm])
            unseen[arm, 1:] = unseen[arm, 0] * own.low, unseen[arm, 0] * own.high
        return np.asarray(unseen)


def plain_mean(total: float, squares: float, rows: int) -> Interval:
    """Of unweighted rewards from 0 to 1, given their sum and the sum of their squares."""
    terms = [rows - 2 * total + squares, squares, 2 * (total - squares)]
    return _ratio(np.array([rows - total, total]), np.array(terms), 1.0)


def _mean(won: float, square: float, largest: float, rows: int) -> Interval:
    """Of weight × reward, which lies between 0 and the largest weight."""

    def end(extra: int, level: float) -> float:
        mean = (won / largest + extra) / (rows + 1)
        variance = ((square / largest**2 + extra) / (rows + 1) - mean**2) / (rows + 1)
        return float(largest * beta_quantile(mean, variance, level))

    return Interval(float(won / rows), end(0, TAIL), end(1, 1 - TAIL))


def _ratio(weights: Floats, squares: Floats, largest: float) -> Interval:
    """Of the weight that was won to all the weight. The arrays are as in `Sums`."""

    def end(extra: Floats, level: float) -> float:
        total = weights.sum() + largest
        rest, mean = (weights + extra) / total
        spread = (squares[:2] + extra**2) @ [mean**2, rest**2] - squares[2] * mean * rest
        return beta_quantile(mean, spread / total**2, level)

    failure, success = np.eye(2) * largest
    value = float(weights[1] / weights.sum())
    return Interval(value, end(failure, TAIL), end(success, 1 - TAIL))


def beta_quantile(mean: float, variance: float, level: float) -> float:
    if variance <= 0 or not 0 < mean < 1:
        return float(min(mean, 1))
    size = mean * (1 - mean) / variance
    return float(betaincinv(mean * size, (1 - mean) * size, level))
