"""Bayesian linear regression in which an arm's coefficients are shared ones plus its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from policies.arrays import Floats
from policies.context.sums import Sums


class Prior(NamedTuple):
    """In coordinates where an arm's own coefficients are independent, with variance 1."""

    basis: Floats  # [D, D]: takes a row of the design to those coordinates
    precision: Floats  # [D, D]: of the shared coefficients
    centre: float  # the reward that is expected before any evidence
    square: float  # and its square
    noise: float  # the variance of a reward about its mean, over all contexts

    @classmethod
    def of(cls, shared: Floats, own: Floats, centre: float, square: float, noise: float) -> "Prior":
        """From the covariances of the shared coefficients, and of an arm's own."""
        basis = np.asarray(np.linalg.cholesky(own))
        half = _inverted(np.asarray(np.linalg.cholesky(shared))) @ basis
        return cls(basis, half.T @ half, centre, square, noise)


class Solved(NamedTuple):
    """An arm's posterior if the shared coefficients were known to be 0."""

    covariance: Floats
    mean: Floats  # [2, D]: for the reward, and for its square


def solve(prior: Prior, sums: Sums, arm: int, weight: float) -> Solved:
    gram, scale, identity = sums.grams[arm], weight / prior.noise, np.eye(len(prior.basis))
    information = prior.basis.T @ gram @ prior.basis * scale
    expected = np.outer([prior.centre, prior.square], gram[0])
    pull = ([sums.moments[arm], sums.squares[arm]] - expected) @ prior.basis * scale
    if sums.taken_back and not _is_definite(information + 1e-9 * identity):
        # Trials were taken back from other columns than they were added to. Where that leaves
        # less than no evidence, there is none.
        sizes, axes = np.linalg.eigh(information)
        information = (axes * np.maximum(sizes, 0.0)) @ axes.T
        pull = (pull @ axes * np.exp(np.clip(100.0 * sizes, -50.0, 0.0))) @ axes.T
    covariance = inverse(information + identity)
    return Solved(covariance, pull @ covariance)


class Posterior:
    def __init__(self, prior: Prior, arms: Sequence[Solved], sums: Sums) -> None:
        self.prior = prior
        self.own = np.array([arm.covariance for arm in arms])  # [K, D, D]
        alone = np.array([arm.mean for arm in arms])
        information = len(arms) * np.eye(len(prior.basis)) - self.own.sum(axis=0)
        self.shared = inverse(prior.precision + information)
        shared_means = alone.sum(axis=0) @ self.shared
        means = alone + shared_means @ self.own  # [K, 2, D], shared and own together
        self.shared_mean, self.means = shared_means[0], means[:, 0]
        # [D, K] each, of the design's columns: for the reward, and for its square.
        self.coefficients, self._of_squares = prior.basis @ means.transpose(1, 2, 0)
        self.coefficients[0] += prior.centre
        self._of_squares[0] += prior.square
        seen = sums.grams[:, 0].sum(axis=0)
        usual = seen @ self.coefficients.mean(axis=1) / seen[0] if seen[0] > 0 else prior.centre
        self._usual = float(np.clip(usual, prior.centre / len(arms), (1.0 + prior.centre) / 2))

    def noisiness(self, design: Floats) -> tuple[Floats, Floats]:
        """How many times the usual noise there is here, if that is more: [N, K] and [N, 1].

        Members who convert at 40% among visitors at 1% are such a place. The first is for an arm's
        interval. An arm that has been unlucky looks quiet, so it is at least the leader's.
        The second is for choosing, and follows the base rate alone: where just one arm pays, the
        others are quiet, and the leader's noise would keep them in doubt.
        """
        prior, score = self.prior, design @ self.coefficients
        mean = np.clip(score, 0.0, 1.0)
        found = (design @ self._of_squares - mean * mean) / prior.noise
        found = np.maximum(np.minimum(found, mean * (1.0 - mean) / prior.noise), 0.0)
        each = np.clip(found, 1.0, _most(mean, prior.centre))
        leader = np.take_along_axis(each, score.argmax(axis=1, keepdims=True), axis=1)
        base = np.clip(score.mean(axis=1, keepdims=True), 0.0, 1.0)
        common = np.clip(found.mean(axis=1, keepdims=True), 1.0, _most(base, self._usual))
        # Up to twice the usual may be the estimate's own error, and would only add exploration.
        return np.maximum(each, leader), np.clip(common * common / 4.0, 1.0, common)

    def variances(self, design: Floats) -> tuple[Floats, Floats]:
        """Of each arm's mean, [N, K]: in all, and less the error that the arms have in common."""
        rows = design @ self.prior.basis
        leaning = rows @ self.own  # [K, N, D]: how each mean moves with the shared coefficients
        own = np.maximum(np.vecdot(leaning, rows), 1e-30)
        spread = leaning @ self.shared
        whole = own + np.abs(np.vecdot(spread, leaning))
        # What is common is taken to be the error of the best known arms.
        weights = 1.0 / own
        weights /= weights.sum(axis=0)
        common = np.einsum("kn,knd->nd", weights, leaning)
        with_common = np.vecdot(spread, common)
        apart = whole - 2.0 * with_common + (weights * with_common).sum(axis=0)
        each, for_all = self.noisiness(design)
        return whole.T * np.maximum(each, for_all), np.maximum(apart, own).T * for_all


def _most(mean: Floats, usual: float) -> Floats:
    """A linear model of squares errs where the noise is slight, so the mean sets a limit."""
    return np.maximum(mean / usual, (1.0 - mean) / (1.0 - usual)) ** 2


def inverse(matrix: Floats) -> Floats:
    """Of a positive definite matrix: sooner than `inv`, and unlike scipy's it frees the GIL."""
    try:
        half = _inverted(np.asarray(np.linalg.cholesky(matrix)))
    except np.linalg.LinAlgError:  # rounding, in sums of very many lessons
        sizes, axes = np.linalg.eigh(matrix)
        half = (axes / np.sqrt(np.maximum(np.abs(sizes), 1e-9))).T
    return half.T @ half


def _inverted(lower: Floats) -> Floats:
    if len(lower) <= 32:
        return np.asarray(np.linalg.inv(lower))
    cut, result = len(lower) // 2, np.zeros_like(lower)
    result[:cut, :cut] = first = _inverted(lower[:cut, :cut])
    result[cut:, cut:] = second = _inverted(lower[cut:, cut:])
    result[cut:, :cut] = -second @ lower[cut:, :cut] @ first
    return result


def _is_definite(matrix: Floats) -> bool:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True
