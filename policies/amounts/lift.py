"""What a policy earned over an even split, in money.

A group's mean is its conversion times its mean sale, and its interval joins those of the two.

>>> gain = lift(Moments(9000, 540, 21_600, 1.7e6), Moments(1000, 50, 2000, 1.6e5), 0.95)
>>> round(gain.relative, 2), round(gain.low, 2), round(gain.high, 2), round(gain.extra_amount)
(0.2, -0.21, 0.79, 3600)
"""

import math
from typing import NamedTuple

from scipy.special import gammaincinv

from policies.analysis.lift import Estimate, rate, relative

# A few sales say little of how sales vary, so they are joined by this many that vary by their mean.
_PRIOR_SALES = 2.0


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


def lift(policy: Moments, holdout: Moments, confidence: float) -> Gain | None:
    """None until there is something to divide by."""
    if not (policy.trials and _sold(holdout)):
        return None
    # A group with no sale yet may sell as the other does.
    sales = policy if _sold(policy) else holdout
    # A small group has mostly missed the rare large sales, and then looks steadier than it is.
    larger = max(sales, holdout, key=lambda group: group.successes)
    own, even = (
        _mean(group, _sale(seen, max(_spread(seen), _spread(larger)), confidence), confidence)
        for group, seen in ((policy, sales), (holdout, holdout))
    )
    return Gain(*relative(own, even), extra_amount=policy.counted - policy.trials * even.value)


def _sold(group: Moments) -> bool:
    return min(group.trials, group.successes, group.counted) > 0


def _spread(group: Moments) -> float:
    """The variance of a sale over its squared mean."""
    seen = max(group.successes * group.squares / group.counted**2 - 1, 0)
    return (group.successes * seen + _PRIOR_SALES) / max(group.successes - 1, 1)


def _sale(group: Moments, spread: float, confidence: float) -> Estimate:
    """The mean sale, with the interval that it would have if sales were gamma distributed."""
    mean, shape = group.counted / group.successes, group.successes / spread
    tail = (1 - confidence) / 2
    high, low = (mean * shape / gammaincinv(shape, [tail, 1 - tail])).tolist()
    return Estimate(mean, min(low, mean), max(high, mean))


def _mean(group: Moments, sale: Estimate, confidence: float) -> Estimate:
    if not _sold(group):
        return Estimate(0.0, 0.0, rate(0, group.trials, confidence).high * sale.high)
    conversion = rate(min(group.successes, group.trials), group.trials, confidence)
    mean = group.counted / group.trials
    down = math.hypot(math.log(conversion.low / conversion.value), math.log(sale.low / sale.value))
    up = math.hypot(math.log(conversion.high / conversion.value), math.log(sale.high / sale.value))
    return Estimate(mean, mean * math.exp(-down), mean * math.exp(up))
