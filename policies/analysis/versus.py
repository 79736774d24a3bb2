"""An arm's gain over the control, compared only within the periods that the two shared.

The ratio is Mantel and Haenszel's, and its interval is Sato's (1990), widened so that it may be
read at any time. The arm is a fifth better on both days, though it had its traffic on the bad one:

>>> rewards, trials = np.array([[900, 120], [20, 216.0]]), np.array([[9, 1], [1, 9]]) * 1000.0
>>> [round(each, 2) for each in gains(rewards, trials, np.ones(2), 0, 0.95)[1]]
[0.2, -0.1, 0.6]
"""

import math

import numpy as np

from policies.analysis.lift import Estimate
from policies.arrays import Floats

USUAL_GAIN = 0.7  # the mixture's spread, in logs: wide, so that an early drop is plain too


def gains(
    rewards: Floats, trials: Floats, noise: Floats, control: int, confidence: float
) -> list[Estimate | None]:
    """From [periods, K]. `noise` is each arm's variance of a reward over its mean."""
    theirs, their_trials = rewards[:, [control]], trials[:, [control]]
    both = np.maximum(trials + their_trials, 1e-300)
    tops = (rewards * their_trials / both).sum(axis=0)
    bottoms = (theirs * trials / both).sum(axis=0)
    ratios = tops / np.maximum(bottoms, 1e-300)
    # Of the pair's rewards in a period, the part that the ratio expects the control to have.
    part = their_trials / np.maximum(their_trials + np.minimum(ratios, 1e6) * trials, 1e-300)
    mixed = part * noise + (1 - part) * noise[control]
    spreads = ((rewards + theirs) * mixed * (trials / both) * (their_trials / both)).sum(axis=0)
    return [
        _gain(top, bottom, spread, confidence) if bottom > 0 else None
        for top, bottom, spread in zip(
            tops.tolist(), bottoms.tolist(), spreads.tolist(), strict=True
        )
    ]


def _gain(top: float, bottom: float, spread: float, confidence: float) -> Estimate:
    """The ratios r with (top − r bottom)² ≤ z² r spread, where z is Robbins' normal mixture's."""
    known = USUAL_GAIN**2 * (top + bottom) ** 2 / (4 * spread)
    z_squared = (1 + 1 / known) * (math.log1p(known) - 2 * math.log1p(-confidence))
    middle = top * bottom + z_squared * spread / 2
    high = (middle + math.sqrt(max(middle**2 - (top * bottom) ** 2, 0.0))) / bottom**2
    return Estimate(top / bottom - 1, (top / bottom) ** 2 / high - 1, high - 1)
