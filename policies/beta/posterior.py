"""What Beta posteriors say about the arms. Parameters are arrays shaped [..., K]."""

import numpy as np
from scipy.special import betainc, betaincinv, expit

from policies.arrays import Floats
from policies.beta import shared_mesh
from policies.beta.quadrature import maximum

_Arms = list[tuple[float, float]]


def probability_best(alpha: Floats, beta: Floats) -> Floats:
    """The chance that each arm has the highest rate, within 1e-6. Equal arms get equal shares.

    >>> probability_best(np.array([2.0, 1.0]), np.array([1.0, 1.0])).round(6).tolist()
    [0.666667, 0.333333]
    """
    if alpha.ndim > 1:
        alpha, beta = np.broadcast_arrays(alpha, beta)
        rows = (-1, alpha.shape[-1])
        shares = shared_mesh.probability_best(alpha.reshape(rows), beta.reshape(rows))
        if shares is not None:
            return shares.reshape(alpha.shape)
    return _each_experiment(alpha, beta)


def comparison(alpha: Floats, beta: Floats) -> tuple[Floats, Floats]:
    """One experiment's `probability_best`, and each arm's expected loss, for the cost of either.

    The loss is the rate that settling on an arm is expected to give up: E[highest rate] − its mean.

    >>> comparison(np.ones(2), np.ones(2))[1].round(6).tolist()
    [0.166667, 0.166667]
    """
    best, loss = _compare(list(zip(alpha.tolist(), beta.tolist(), strict=True)))
    return np.array(best), np.array(loss)


def interval(alpha: Floats, beta: Floats, mass: float = 0.95) -> tuple[Floats, Floats]:
    """The ends of each arm's equal-tailed credible interval.

    >>> [end.round(6).tolist() for end in interval(np.ones(1), np.ones(1))]
    [[0.025], [0.975]]
    """
    if not 0 < mass < 1:
        raise ValueError(f"an interval's mass must be between 0 and 1, not {mass}")
    tail = (1 - mass) / 2
    return quantile(alpha, beta, tail), quantile(alpha, beta, 1 - tail)


def quantile(alpha: Floats, beta: Floats, level: Floats | float) -> Floats:
    """The rate under which each posterior has `level` of its mass."""
    alpha, beta, levels = np.broadcast_arrays(alpha, beta, level)
    rates = np.asarray(betaincinv(alpha, beta, levels), dtype=np.float64)
    # scipy's inverse can miss by far, as for Beta(1000, 1e9), where its forward function is right.
    missed = ~(np.abs(betainc(alpha, beta, rates) - levels) < 1e-8)
    if missed.any():
        rates[missed] = _bisect(alpha[missed], beta[missed], levels[missed])
    return rates


def _bisect(alpha: Floats, beta: Floats, level: Floats) -> Floats:
    # Positive floats sort as their bits do, so 62 halvings reach neighbouring floats at any size.
    low, high = np.zeros(alpha.shape).view(np.int64), np.ones(alpha.shape).view(np.int64)
    for _ in range(62):
        middle = (low + high) // 2
        under = betainc(alpha, beta, middle.view(np.float64)) < level
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return high.view(np.float64)


def _each_experiment(alpha: Floats, beta: Floats) -> Floats:
    if alpha.shape != beta.shape:
        alpha, beta = np.broadcast_arrays(alpha, beta)
    result = np.empty(alpha.shape)
    rows = (-1, alpha.shape[-1])
    for row, a, b in zip(
        result.reshape(rows), alpha.reshape(rows), beta.reshape(rows), strict=True
    ):
        row[:] = _probability_best(list(zip(a.tolist(), b.tolist(), strict=True)))
    return result


def _tally(arms: _Arms) -> dict[tuple[float, float], int]:
    """How many arms have each posterior. Integrating each once gives equal arms equal shares."""
    copies = dict.fromkeys(arms, 0)
    for arm in arms:
        copies[arm] += 1
    return copies


def _probability_best(arms: _Arms) -> list[float]:
    copies = _tally(arms)
    if len(copies) == 1:
        return [1 / len(arms)] * len(arms)
    kinds = list(copies)
    contenders, _, mass = maximum(kinds, list(copies.values()))
    return _shares(arms, [kinds[i] for i in contenders], mass)


def _shares(arms: _Arms, contenders: _Arms, mass: Floats) -> list[float]:
    share = dict(zip(contenders, mass.sum(axis=1).tolist(), strict=True))
    shares = [share.get(arm, 0.0) for arm in arms]
    total = sum(shares)
    return [value / total for value in shares]


def _compare(arms: _Arms) -> tuple[list[float], list[float]]:
    copies = _tally(arms)
    kinds, counts = list(copies), list(copies.values())
    contenders, log_odds, mass = maximum(kinds, counts)
    weights = np.take(counts, contenders) @ mass
    means = [alpha / (alpha + beta) for alpha, beta in arms]
    highest = max(means)
    if sum(counts[i] for i in contenders) > 1:
        highest = max(highest, float(weights @ expit(log_odds) / weights.sum()))
    losses = [highest - mean for mean in means]
    if len(kinds) == 1:
        return [1 / len(arms)] * len(arms), losses
    return _shares(arms, [kinds[i] for i in contenders], mass), losses
