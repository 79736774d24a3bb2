"""Old evidence counts for less: its weight halves with every half-life of its age."""

import math

import numpy as np
from scipy.special import exprel

from policies.arrays import Floats


def mean_weight(oldest: Floats, youngest: Floats, half_life: float) -> Floats:
    """The mean of 2^(-age / half_life) over ages spread evenly from `youngest` to `oldest`.

    An age below zero, from a clock that was set back, counts as zero.

    >>> mean_weight(np.array([20.0, 10.0]), np.array([20.0, 0.0]), half_life=10).round(3).tolist()
    [0.25, 0.721]
    """
    youngest = np.maximum(youngest, 0.0)
    span = np.maximum(oldest - youngest, 0.0)
    return np.asarray(np.exp2(-youngest / half_life) * exprel(-math.log(2) * span / half_life))
