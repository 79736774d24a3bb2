"""The distribution of the highest of several Beta variables, by numerical integration.

Everything is in log-odds, z = log(x / (1 − x)), where every Beta density is bounded, smooth
and log-concave. All arms share one mesh of Gauss-Legendre panels, and their distribution
functions come from integrating their densities on it, with no incomplete beta function.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy.special import log_expit

from policies.arrays import Floats

_ORDER = 24
# An arm's tails are cut where its density is e^-20 of its peak, which leaves about that mass.
TAIL = 20.0
# The widest panel, in units of the finest detail that it covers.
PANEL = 5.0
# Up to this count, a·log(x) + b·log(1 − x) keeps eight decimal places.
_PLAIN_COUNT = 1e7
_EXP_LIMIT = 300.0
_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def _panel_rule() -> tuple[Floats, Floats, Floats]:
    """Nodes and weights on [0, 1], and a matrix from values there to integrals up to each node."""
    nodes, weights = legendre.leggauss(_ORDER)
    basis = np.linalg.inv(legendre.legvander(nodes, _ORDER - 1))
    partial = legendre.legval(nodes, legendre.legint(basis, lbnd=-1))
    return (nodes + 1) / 2, weights / 2, partial / 2


NODES, WEIGHTS, PARTIAL = _panel_rule()


class _Density(NamedTuple):
    """One arm's density in log-odds. `high` comes first, for sorting."""

    high: float
    low: float
    scale: float
    alpha: float
    beta: float
    log_peak: float
    position: int


class Maximum(NamedTuple):
    """`mass[i, j]` is the chance that one arm of kind `contenders[i]` is highest, at node j."""

    contenders: list[int]
    log_odds: Floats
    mass: Floats


def maximum(kinds: Sequence[tuple[float, float]], copies: Sequence[int]) -> Maximum:
    """Integrate over `copies[i]` arms with the (alpha, beta) of `kinds[i]`, for every i."""
    tail = TAIL + math.log(sum(copies))
    densities = [describe(alpha, beta, tail, i) for i, (alpha, beta) in enumerate(kinds)]
    # The maximum is never under the highest lower end, so arms wholly below that cannot win.
    floor = max([density.low for density in densities])
    densities = sorted([density for density in densities if density.high > floor])
    contenders = [density.position for density in densities]
    counts = [float(copies[i]) for i in contenders]

    # Downwards, since every contender's distribution function is known at the top: it is 1.
    edges = np.array(_edges(densities, floor, sum(counts))[::-1])[:, None]
    widths = edges[:-1] - edges[1:]
    log_odds = (edges[:-1] - widths * NODES).ravel()
    values = np.exp(log_densities(densities, log_odds)).reshape(len(densities), -1, _ORDER)
    values *= widths

    flat = values.reshape(-1, _ORDER)
    panels = flat.dot(WEIGHTS).reshape(len(densities), -1, 1)
    below = (1 + panels - panels.cumsum(axis=1)) - flat.dot(PARTIAL).reshape(values.shape)
    # Kept positive, so that an arm's own factor can be divided out of the product again.
    below = np.maximum(below, 1e-30).reshape(len(densities), -1)
    all_below = np.exp(np.dot(counts, np.log(below)))
    values *= WEIGHTS
    return Maximum(contenders, log_odds, values.reshape(below.shape) / below * all_below)


def describe(alpha: float, beta: float, tail: float, position: int) -> _Density:
    # Scalar arithmetic: for a few arms it is several times quicker than numpy's.
    total = alpha + beta
    rare = min(alpha, beta)
    rate = rare / total
    scale = math.sqrt(1 / alpha + 1 / beta)
    guess = min(math.sqrt(2 * tail) * scale, _EXP_LIMIT)
    ends = []
    for offset in (-guess, guess):
        # One Newton step from a normal curve's end. By concavity it never falls short.
        growth = math.expm1(offset)
        fall = total * math.log1p(rate * growth) - rare * offset
        slope = rare * (1 - rate) * growth / (1 + rate * growth)
        ends.append(offset + (tail - fall) / slope)
    left, right = ends if alpha <= beta else (-ends[1], -ends[0])
    mode = math.log(alpha / beta)
    correction = _stirling_error(total) - _stirling_error(alpha) - _stirling_error(beta)
    log_peak = correction - math.log(scale) - _LOG_ROOT_TAU
    return _Density(mode + right, mode + left, scale, alpha, beta, log_peak, position)


def _stirling_error(x: float) -> float:
    """log Γ(x) less Stirling's formula. Log-gammas of large counts would cancel to noise."""
    if x > 200:
        return 1 / (12 * x)
    return math.lgamma(x) - (x - 0.5) * math.log(x) + x - _LOG_ROOT_TAU


def _edges(densities: list[_Density], floor: float, arms: float) -> list[float]:
    """Panel edges from `floor` up, each panel narrow enough for every arm that reaches it."""
    # The maximum of many arms is sharper than any one of them.
    panel = PANEL / max(1.0, math.log(arms) / 3)
    # Between these, a density may bend within a unit of z. Outside, it is a plain exponential.
    first_bend = -math.log1p(max([density.beta for density in densities]))
    last_bend = math.log1p(max([density.alpha for density in densities]))

    stretches, finest = [], math.inf
    for density in reversed(densities):
        if density.scale < finest:
            finest = density.scale
            stretches.append((density.high, finest))

    edges, edge = [floor], floor
    for end, scale in reversed(stretches):
        while edge < end:
            detail = max(1.0, (first_bend - edge) / 8, (edge - last_bend) / 3)
            edge += panel * (scale if scale < 1 else detail)
            edges.append(edge)
    return edges


def log_densities(densities: list[_Density], log_odds: Floats) -> Floats:
    if max([density.alpha + density.beta for density in densities]) <= _PLAIN_COUNT:
        terms = np.array(
            [
                (a, b, log_peak + a * math.log1p(b / a) + b * math.log1p(a / b))
                for _, _, _, a, b, log_peak, _ in densities
            ]
        )
        logs = np.ones((3, len(log_odds)))
        log_expit(log_odds, out=logs[0])
        np.subtract(logs[0], log_odds, out=logs[1])
        return np.asarray(terms.dot(logs))

    # Measured from the mode and in terms of the rarer outcome, no large terms cancel.
    _, _, _, alpha, beta, log_peak, _ = np.array(densities).T[..., None]
    total, rare = alpha + beta, np.minimum(alpha, beta)
    offset = (log_odds - np.log(alpha / beta)) * np.where(alpha <= beta, 1.0, -1.0)
    near = np.minimum(offset, _EXP_LIMIT)
    rise = np.log1p(rare / total * np.expm1(near)) + (offset - near)
    return np.asarray(log_peak + rare * offset - total * rise)
