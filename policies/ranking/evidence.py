"""An arm's counts at every position, as if they had all been made at the first."""

import numpy as np

from policies.arrays import Floats
from policies.ranking.exposure import Cells, Exposure

# Nearer to 1, a Beta is so narrow that matching any doubt at all would take all of its counts.
HIGHEST_RATE = 0.9
_TINY = 1e-100


def at_first_position(cells: Cells, exposure: Exposure) -> tuple[Floats, Floats]:
    """Each arm's successes and failures.

    A trial counts for its position's exposure. Both counts then shrink until the Beta is as wide
    as the doubt about the rate, which includes the doubt about the exposure.

    >>> cells = Cells(np.array([[10.0, 0.0], [0.0, 10.0]]), np.array([[100.0, 0.0], [0.0, 200.0]]))
    >>> exposure = Exposure(np.array([1.0, 0.5]), np.diag([0.0, 0.1]), np.array([100.0, 200.0]))
    >>> [counts.round(1).tolist() for counts in at_first_position(cells, exposure)]
    [[10.0, 4.6], [90.0, 41.5]]
    """
    successes = cells.successes.sum(axis=1)
    seen = cells.trials * exposure.values
    trials = seen.sum(axis=1)
    divisor = trials + _TINY
    mix = seen / divisor[:, None]
    rate = np.minimum(successes / divisor, HIGHEST_RATE)
    # Both are variances of the rate, in units of rate / trials.
    noise = 1 - rate * np.minimum(mix.dot(exposure.values), 1.0)
    doubt = successes * (mix.dot(exposure.covariance) * mix).sum(axis=1)
    kept = np.minimum((1 - rate) / (noise + doubt), 1.0)
    return kept * successes, kept * np.maximum(trials - successes, 0.0)
