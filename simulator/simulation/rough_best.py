"""Thompson's probabilities for many runs at once, roughly, at a small part of the cost.

>>> rough_best(np.array([[31.0, 21.0]]), np.array([[971.0, 981.0]])).round(2).tolist()
[[0.92, 0.08]]
"""

import numpy as np
from scipy.special import ndtr

from policies.arrays import Floats

# In standard deviations: where the range of the highest rate is cut into cells.
CUTS = np.array([-3.5, -2.4, -1.7, -1.1, -0.55, 0.0, 0.55, 1.1, 1.7, 2.4, 3.3])[:, None, None]


def rough_best(alpha: Floats, beta: Floats) -> Floats:
    """The chance that each Beta is the highest. Parameters are 1 or more, shaped [runs, K]."""
    alpha, beta = np.ascontiguousarray(alpha.T), np.ascontiguousarray(beta.T)
    # The cube root of a Gamma is nearly normal, and a Beta's odds are a ratio of two Gammas.
    centre, won, lost = np.cbrt(alpha / beta), 1 / (9 * alpha), 1 / (9 * beta)
    cuts = np.log(centre) + CUTS * np.sqrt(won + lost)
    # A well-known leader can lie inside one cell of a vague rival, so it has cuts of its own.
    leader = np.take_along_axis(cuts[5:], cuts[:1].argmax(axis=1, keepdims=True), axis=1)
    edges = np.exp(np.sort(np.concatenate([cuts.max(axis=1, keepdims=True), leader]), axis=0))
    ratio = edges / centre
    below = ndtr((ratio * (1 - lost) - (1 - won)) / np.sqrt(ratio * ratio * lost + won))
    # The highest rate's chance of a cell is shared by how far each arm's log CDF rises in it.
    rises = np.maximum(np.diff(np.log(below), axis=0, append=0.0), 1e-300)
    cells = np.maximum(np.diff(below.prod(axis=1), axis=0, append=1.0), 0.0)
    shares = (rises * (cells / rises.sum(axis=1))[:, None]).sum(axis=0)
    return np.asarray((shares / shares.sum(axis=0)).T)
