"""What a policy earned over an even split, measured against the holdout.

Chance alone puts a decision in the holdout, so both groups see the same days and the same delays.

>>> gain = lift(1200, 10_000, 100, 1000, confidence=0.95)
>>> round(gain.relative, 2), round(gain.low, 2), round(gain.high, 2), round(gain.extra_successes)
(0.2, -0.01, 0.46, 200)
"""

import math
from typing import NamedTuple

from scipy.special import betaincinv


class Gain(NamedTuple):
    relative: float  # 0.12 is 12% more successes per trial than the holdout
    low: float
    high: float
    extra_successes: float


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def lift(
    successes: int, trials: int, holdout_successes: int, holdout_trials: int, confidence: float
) -> Gain | None:
    """None until there is something to divide by."""
    if not (trials and holdout_successes):
        return None
    even = rate(holdout_successes, holdout_trials, confidence)
    gain = relative(rate(successes, trials, confidence), even)
    return Gain(*gain, extra_successes=successes - trials * even.value)


def rate(successes: float, trials: float, confidence: float) -> Estimate:
    """With its Jeffreys interval."""
    value, tail = successes / trials, (1 - confidence) / 2
    low, high = betaincinv(successes + 0.5, trials - successes + 0.5, [tail, 1 - tail]).tolist()
    return Estimate(value, min(low, value), max(high, value))


def relative(policy: Estimate, even: Estimate) -> Estimate:
    """The one over the other, less 1.

    The two intervals are joined by the method of variance estimates recovery (Donner and Zou,
    2012), which stays sound with a handful of successes.
    """
    return Estimate(
        value=policy.value / even.value - 1,
        low=_least_ratio(policy, even) - 1,
        high=(1 / _least_ratio(even, policy) if policy.value else policy.high / even.value) - 1,
    )


def _least_ratio(top: Estimate, bottom: Estimate) -> float:
    """The r at which the interval of top − r × bottom starts at 0."""
    if not top.value:
        return 0.0
    middle = top.value * bottom.value
    constant = top.low * (2 * top.value - top.low)
    square = bottom.high * (2 * bottom.value - bottom.high)
    return constant / (middle + math.sqrt(max(0.0, middle**2 - constant * square)))
