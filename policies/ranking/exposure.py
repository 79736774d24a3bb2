"""How much each position is seen, relative to the first.

Only an arm that was shown at two positions says how they compare. Given an arm's clicks, each fell
on a position with odds of trials × exposure, whatever the arm's rate. That is Luce's choice model,
and its likeliest exposure balances a flow between the positions, which is a linear system.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from policies.arrays import Floats

PRIOR_CLICKS = 10.0  # that each of two neighbours is presumed to have won, in equal trials
FAINT_CLICKS = 1.0  # the same, for the intervals
ROUNDS = 3  # the first is consistent already, and the others weigh the arms better
LIMIT = 1e4  # no position is taken to be seen this many times more, or less, than the first
_PRECISION = 1e-10  # a link this much weaker than the strongest would be lost to rounding
_TINY = 1e-100
_Z95 = 1.959964


@dataclass(frozen=True, slots=True, eq=False)
class Cells:
    """The counts of each arm at each position, shaped [K, P]. They may be fractions."""

    successes: Floats
    trials: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Exposure:
    values: Floats  # [P], starting at 1
    covariance: Floats  # [P, P], of the logarithms of the values
    trials: Floats  # [P], that the present arms have had at each position


def fit(cells: Cells, departed: Floats | None = None, clicks: float = PRIOR_CLICKS) -> Exposure:
    """The exposure, from the present arms and the sum of the `links` of those that are gone.

    The better arm is mostly on top, so the second position has a quarter of the first's clicks.
    But either arm gets half as many there:

    >>> trials = np.array([[90_000.0, 10_000.0], [10_000.0, 90_000.0]])
    >>> successes = trials * np.outer([0.2, 0.08], [1.0, 0.5])
    >>> fit(Cells(successes, trials)).values.round(2).tolist()
    [1.0, 0.5]
    """
    positions = cells.trials.shape[1]
    neighbours, apart, identity = _patterns(positions)
    prior = neighbours * max(clicks, _PRECISION * float(cells.successes.sum()))
    values = np.ones(positions)
    for _ in range(ROUNDS):
        flow = _flow(cells, values) + prior / (values[:, None] + values)
        if departed is not None:
            flow += departed
        flow *= apart
        balance = identity * flow.sum(axis=0) - flow
        solved = np.linalg.solve(balance[1:, 1:], flow[1:, 0])
        values[1:] = np.minimum(np.maximum(solved, 1 / LIMIT), LIMIT)

    # The information on the logarithms is the Laplacian of the clicks that two positions contest.
    contested = flow * values
    contested = (contested + contested.T) / 2
    information = identity * contested.sum(axis=0) - contested
    covariance = np.zeros((positions, positions))
    covariance[1:, 1:] = np.linalg.inv(information[1:, 1:])
    return Exposure(values, covariance, cells.trials.sum(axis=0))


def interval(
    cells: Cells, departed: Floats | None = None, fitted: Exposure | None = None
) -> tuple[Floats, Floats]:
    """The ends of each position's 95% interval, which always holds the fitted value.

    The prior's pull towards 1 adds up down a list, so the interval rests on a far fainter one.
    `fitted` is their `fit`, if the caller has it.
    """
    faint, values = fit(cells, departed, FAINT_CLICKS), (fitted or fit(cells, departed)).values
    reach = np.exp(_Z95 * np.sqrt(faint.covariance.diagonal()))
    low, high = np.maximum(faint.values / reach, 1 / LIMIT), np.minimum(faint.values * reach, LIMIT)
    return np.minimum(low, values), np.maximum(high, values)


def links(cells: Cells, exposure: Exposure) -> Floats:
    """All that these arms say about the exposure, shaped [P, P]. Links add up, and can fade."""
    _, apart, _ = _patterns(len(exposure.values))
    return _flow(cells, exposure.values) * apart


def _flow(cells: Cells, values: Floats) -> Floats:
    """Entry [p, q], times q's exposure, is the clicks at p that could as well have been at q."""
    seen = cells.trials.dot(values) + _TINY
    flow: Floats = (cells.successes.T / seen).dot(cells.trials)
    return flow


@cache
def _patterns(positions: int) -> tuple[Floats, Floats, Floats]:
    """Matrices with ones beside the diagonal, off it, and on it."""
    identity = np.eye(positions)
    return np.eye(positions, k=1) + np.eye(positions, k=-1), 1 - identity, identity
