"""What each policy would choose once the best arms are placed, for all positions at once.

Arms come best first. Row r of a table weighs the arms from r on, as if the others were not there.
Its entries before r mean nothing, and it need not add up to 1.
"""

import numpy as np
from scipy.special import log_ndtr

from policies.arrays import Floats
from policies.rules.auto import DECAY, ONSET, RELEASE

# The mesh has edges at these standard deviations from each of the arms that shape it.
_STEPS = np.array([-3.0, -1.8, -0.9, -0.3, 0.3, 0.9, 1.5, 2.2, 3.2])
_SPARE_ARMS = 3  # that shape the mesh, beyond one for each row
_UPPER_EDGES = 24
_TINY = 1e-300


def auto(alpha: Floats, beta: Floats, rows: int) -> Floats:
    """The weights of `Auto`, with arm r as the leader of row r."""
    size = alpha + beta
    mean, rest = np.log(alpha / size), np.log(beta / size)
    x = np.maximum(alpha * (mean - mean[:rows, None]) + beta * (rest - rest[:rows, None]), 0.0)
    haste = (1.0 + RELEASE * x) / (1.0 + ONSET * x)
    return np.asarray(np.exp(np.maximum(-DECAY * x, -300.0)) * haste * (haste / size) ** 2)


def thompson(alpha: Floats, beta: Floats, rows: int) -> Floats:
    """Nearly the chance that each arm is the best of its row, for alpha and beta from 1 up.

    The exact quadrature would cost more for each row than this does for all. The chance that the
    highest rate lies between two edges is shared out by how fast each arm's log-CDF rises there.
    It is least exact among arms that have never failed, whose upper tails it makes alike.
    """
    below = _log_below(alpha, beta, _edges(alpha, beta, rows))
    rises = np.maximum(np.diff(below, axis=1, append=0.0), 0.0)
    all_below = below[:rows][::-1].cumsum(axis=0)[::-1] + below[rows:].sum(axis=0)
    all_rise = np.diff(all_below, axis=1, append=0.0)
    highest = np.diff(np.exp(all_below), axis=1, append=1.0)
    return np.asarray((highest / np.maximum(all_rise, _TINY)).clip(0.0, 1.0).dot(rises.T))


def shares(table: Floats) -> Floats:
    """Roughly how often each arm is listed, as if arms were placed independently of each other."""
    others = np.triu(table, 1)
    own = table.diagonal().tolist()
    listed = np.zeros(table.shape[1])
    for position in range(len(table)):
        left, rows = 1 - listed, others[: position + 1]
        scales, above = [], 1.0
        for leader, rest in enumerate(rows.dot(left).tolist()):
            # A row is in use if its leader is left and no arm above it is.
            leads = above * float(left[leader]) if leader < position else above
            above -= leads
            scales.append(leads / (own[leader] + rest))
            listed[leader] += scales[-1] * own[leader]
        listed = np.minimum(listed + np.dot(scales, rows) * left, 1.0)
    return listed


def _edges(alpha: Floats, beta: Floats, rows: int) -> Floats:
    """Log-odds, in order: close around each leader, and even up to where any arm may reach."""
    centre, spread = np.log(alpha / beta), np.sqrt(1 / alpha + 1 / beta)
    leaders = slice(rows + _SPARE_ARMS)
    around = centre[leaders, None] + spread[leaders, None] * _STEPS
    upper = np.linspace(centre[rows - 1], (centre + 3 * spread).max(), _UPPER_EDGES)
    return np.sort(np.concatenate([around.ravel(), upper]))


def _log_below(alpha: Floats, beta: Floats, log_odds: Floats) -> Floats:
    """Each arm's log-CDF at each edge, by taking the cube root of a Gamma variable as normal."""
    won, lost = 1 / (9 * alpha[:, None]), 1 / (9 * beta[:, None])
    root = np.cbrt(beta / alpha)[:, None] * np.exp(log_odds / 3)
    return np.asarray(log_ndtr(((1 - lost) * root - (1 - won)) / np.sqrt(lost * root**2 + won)))
