"""Bayesian linear regression in which an arm's coefficients are shared ones plus its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from policies.arrays import Floats
from policies.context.effects import Effects


class Prior(NamedTuple):
    """In coordinates where an arm's own coefficients are independent, with variance 1."""

    basis: Floats  # [D, D]: takes a row of the design to those coordinates
    precision: Floats  # [D, D]: of the shared coefficients
    centre: float  # the reward that is expected before any evidence
    noise: float  # the variance of a reward about its mean

    @classmethod
    def of(cls, effects: Effects, variances: Floats, centre: float, noise: float) -> "Prior":
        """`variances` is [2, groups]: for the shared coefficients, and for an arm's own."""
        directions, groups = effects
        shared, own = ((directions * each[groups]) @ directions.T for each in variances)
        basis = np.linalg.cholesky(own)
        return cls(basis, basis.T @ np.linalg.solve(shared, basis), centre, noise)


class Solved(NamedTuple):
    """An arm's posterior if the shared coefficients were known to be 0."""

    covariance: Floats
    mean: Floats


def solve(prior: Prior, gram: Floats, moment: Floats, weight: float) -> Solved:
    scale, identity = weight / prior.noise, np.eye(len(gram))
    information = prior.basis.T @ gram @ prior.basis * scale
    pull = (moment - prior.centre * gram[0]) @ prior.basis * scale
    try:
        np.linalg.cholesky(information + 0.1 * identity)
    except np.linalg.LinAlgError:
        # Trials were taken back from other columns than they were added to. Where that leaves
        # less than no evidence, there is none.
        sizes, axes = np.linalg.eigh(information)
        sizes, pull = np.maximum(sizes, 0.0), axes @ (pull @ axes * (sizes > -0.01))
        information = (axes * sizes) @ axes.T
    covariance = np.asarray(np.linalg.inv(information + identity))
    return Solved(covariance, covariance @ pull)


class Posterior:
    def __init__(self, prior: Prior, arms: Sequence[Solved]) -> None:
        self.prior = prior
        self.own = np.array([arm.covariance for arm in arms])  # [K, D, D]
        alone = np.array([arm.mean for arm in arms])
        information = len(arms) * np.eye(len(prior.basis)) - self.own.sum(axis=0)
        self.shared = np.linalg.inv(prior.precision + information)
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
