"""P(best) for many experiments that draw on few distinct posteriors, as a plan's states do.

Each distinct posterior is integrated once, on one mesh, and an experiment is then a product.
"""

import math

import numpy as np

from policies.arrays import Floats
from policies.beta.quadrature import NODES, PANEL, PARTIAL, TAIL, WEIGHTS, describe, log_densities

# Past these, a mesh for each experiment is quicker or smaller.
_FEWEST_ROWS = 256
_MOST_PANELS = 100
_MOST_KINDS = 5000
_CELLS = 50_000


def probability_best(alpha: Floats, beta: Floats) -> Floats | None:
    """For parameters shaped [rows, K]. None if the rows have too little in common."""
    rows, arms = alpha.shape
    if rows < _FEWEST_ROWS:
        return None
    kinds, kind = np.unique((alpha + 1j * beta).ravel(), return_inverse=True)
    if len(kinds) > min(rows, _MOST_KINDS):
        return None
    tail = TAIL + math.log(arms)
    densities = [describe(each.real, each.imag, tail, i) for i, each in enumerate(kinds.tolist())]
    edges = _edges(np.array(densities), arms)
    if edges is None:
        return None

    widths = edges[:-1] - edges[1:]
    log_odds = (edges[:-1] - widths * NODES).ravel()
    values = np.exp(log_densities(densities, log_odds)).reshape(len(kinds), -1, len(NODES)) * widths
    panels = (values @ WEIGHTS)[..., None]
    below = np.maximum(1 + panels - panels.cumsum(axis=1) - values @ PARTIAL, 1e-30)
    hazard = (values * WEIGHTS / below).reshape(len(kinds), -1)
    below = below.reshape(hazard.shape)

    kind = kind.reshape(rows, arms)
    shares = np.empty((rows, arms))
    step = max(_CELLS // (arms * len(log_odds)), 1)
    for start in range(0, rows, step):
        these = kind[start : start + step].T
        all_below = below[these].prod(axis=0)
        shares[start : start + step] = np.einsum("krn,rn->rk", hazard[these], all_below)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _edges(densities: Floats, arms: int) -> Floats | None:
    """A column of panel edges, downwards, each panel narrow enough for every density in it."""
    high, low, scale, alpha, beta, *_ = densities.T
    panel = PANEL / max(1.0, math.log(arms) / 3)
    first_bend, last_bend = -math.log1p(beta.max()), math.log1p(alpha.max())
    edges = [float(low.min())]
    while (ahead := high > (edge := edges[-1])).any():
        if len(edges) > _MOST_PANELS:
            return None
        detail = max(1.0, (first_bend - edge) / 8, (edge - last_bend) / 3)
        reach = np.maximum(edge + panel * np.where(scale < 1, scale, detail), low)
        edges.append(float(reach[ahead].min()))
    return np.array(edges[::-1])[:, None]
