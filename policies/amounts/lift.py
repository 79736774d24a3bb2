"""What a policy earned over an even split, in money.

A group's mean is its conversion times its mean sale, and its interval joins those of the two.

>>> gain = lift(Moments(9000, 540, 21_600, 1.7e6), Moments(1000, 50, 2000, 1.6e5), 0.95, 500)
>>> round(gain.relative, 2), round(gain.low, 2), round(gain.high, 2), round(gain.extra_amount)
(0.2, -0.3, 0.85, 3600)
"""

import math
from typing import NamedTuple

from scipy.special import gammainccinv, gammaincinv

from policies.analysis.lift import Estimate, rate, relative

# A few sales say little of how sales vary, so they are joined by this many that vary by their mean.
_PRIOR_SALES = 2.0
# A group that has missed the rare large sales looks both poorer and steadier than it is. So its
# upper end allows for half an unseen sale: this many times a usual one, or the cap if that is less.
_UNSEEN_SIZE = 20.0


class Moments(NamedTuple):
    trials: float
    successes: float
    counted: float  # the sum of the amounts, in any unit
    squares: float  # the sum of their squares


class Gain(NamedTuple):
    relative: float  # 0.12 is 12% more per trial than the holdout
    low: float
    high: float
    extra_amount: float


def lift(
    policy: Moments, holdout: Moments, confidence: float, cap: float = math.inf
) -> Gain | None:
    """None until there is something to divide by. Pass the `cap`, in the same unit: without it the
    interval must allow for larger sales than there can be, and is far too wide for scores.
    """
    if not (policy.trials and _sold(holdout)):
        return None
    # A group with no sale yet may sell as the other does.
    sales = policy if _sold(policy) else holdout
    usual = max(group.squares / group.counted for group in (sales, holdout))
    unseen = min(_UNSEEN_SIZE * usual, cap)
    own = _mean(policy, _sale(sales, unseen, confidence), confidence)
    even = _mean(holdout, _sale(holdout, unseen, confidence), confidence)
    return Gain(*relative(own, even), extra_amount=policy.counted - policy.trials * even.value)


def _sold(group: Moments) -> bool:
    return min(group.trials, group.successes, group.counted) > 0


def _sale(group: Moments, unseen: float, confidence: float) -> Estimate:
    """The mean sale, with a gamma interval whose upper end allows for half an `unseen` sale."""
    _, sales, counted, squares = group
    mean, tail = counted / sales, (1 - confidence) / 2
    shape, scale = _gamma(sales, counted, squares)
    low = scale * float(gammaincinv(shape, tail))
    shape, scale = _gamma(sales + 0.5, counted + unseen / 2, squares + unseen**2 / 2)
    high = scale * float(gammainccinv(shape, tail))
    return Estimate(mean, min(low, mean), max(high, mean))


def _gamma(sales: float, counted: float, squares: float) -> tuple[float, float]:
    """The shape and scale that match the mean sale's mean and variance."""
    # A sale's variance over its squared mean. It is greatest where one sale is all of the sum.
    spread = max(sales * min(squares / counted**2, 1) - 1, 0)
    shape = sales**2 / (sales * spread + _PRIOR_SALES)
    return shape, counted / sales / shape


def _mean(group: Moments, sale: Estimate, confidence: float) -> Estimate:
    if not _sold(group):
        return Estimate(0.0, 0.0, rate(0, group.trials, confidence).high * sale.high)
    conversion = rate(min(group.successes, group.trials), group.trials, confidence)
    mean = group.counted / group.trials
    down = math.hypot(math.log(conversion.low / conversion.value), math.log(sale.low / sale.value))
    up = math.hypot(math.log(conversion.high / conversion.value), math.log(sale.high / sale.value))
    return Estimate(mean, mean * math.exp(-down), mean * math.exp(up))
