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
    noise: float  # the variance of a reward about its mean

    @classmethod
    def of(cls, shared: Floats, own: Floats, centre: float, noise: float) -> "Prior":
        """From the covariances of the shared coefficients, and of an arm's own."""
        basis = np.asarray(np.linalg.cholesky(own))
        half = _inverted(np.asarray(np.linalg.cholesky(shared))) @ basis
        return cls(basis, half.T @ half, centre, noise)


class Solved(NamedTuple):
    """An arm's posterior if the shared coefficients were known to be 0."""

    covariance: Floats
    mean: Floats


def solve(prior: Prior, sums: Sums, arm: int, weight: float) -> Solved:
    gram, scale, identity = sums.grams[arm], weight / prior.noise, np.eye(len(prior.basis))
    information = prior.basis.T @ gram @ prior.basis * scale
    pull = (sums.moments[arm] - prior.centre * gram[0]) @ prior.basis * scale
    if sums.taken_back and not _is_definite(information + 1e-9 * identity):
        # Trials were taken back from other columns than they were added to. Where that leaves
        # less than no evidence, there is none.
        sizes, axes = np.linalg.eigh(information)
        information = (axes * np.maximum(sizes, 0.0)) @ axes.T
        pull = axes @ (pull @ axes * np.exp(np.clip(100.0 * sizes, -50.0, 0.0)))
    covariance = inverse(information + identity)
    return Solved(covariance, covariance @ pull)


class Posterior:
    def __init__(self, prior: Prior, arms: Sequence[Solved]) -> None:
        self.prior = prior
        self.own = np.array([arm.covariance for arm in arms])  # [K, D, D]
        alone = np.array([arm.mean for arm in arms])
        information = len(arms) * np.eye(len(prior.basis)) - self.own.sum(axis=0)
        self.shared = inverse(prior.precision + information)
        self.shared_mean = self.shared @ alone.sum(axis=0)
        self.means = alone + self.own @ self.shared_mean  # [K, D], shared and own together
        self.coefficients = prior.basis @ self.means.T  # [D, K], of the design's columns
        self.coefficients[0] += prior.centre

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
        return whole.T, np.maximum(apart, own).T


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
