"""The randomness that a policy may ask for, and its two sources."""

import math
import random
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from policies.arrays import Floats, Ints
from policies.beta.gamma import gamma_pairs

BULK = 1_000  # draws, from which on whole-array arithmetic repays its overhead


class Rng(Protocol):
    def uniform(self, shape: tuple[int, ...]) -> Floats:
        """Draws from [0, 1)."""

    def integers(self, stop: int, shape: tuple[int, ...]) -> Ints:
        """Draws from 0 to stop − 1."""

    def beta_scores(self, alpha: Floats, beta: Floats) -> Floats:
        """A draw from each Beta, on any one increasing scale: only their order has meaning."""


@dataclass(frozen=True, slots=True)
class PythonRng:
    """The stream of a seeded experiment: one standard-library call per value, in array order."""

    stream: random.Random

    def uniform(self, shape: tuple[int, ...]) -> Floats:
        return np.array([self.stream.random() for _ in range(math.prod(shape))]).reshape(shape)

    def integers(self, stop: int, shape: tuple[int, ...]) -> Ints:
        draws = [self.stream.randrange(stop) for _ in range(math.prod(shape))]
        return np.array(draws, dtype=np.int64).reshape(shape)

    def beta_scores(self, alpha: Floats, beta: Floats) -> Floats:
        draws = map(self.stream.betavariate, alpha.ravel().tolist(), beta.ravel().tolist())
        return np.array(list(draws)).reshape(alpha.shape)


@dataclass(frozen=True, slots=True)
class NumpyRng:
    """Whole arrays at a time, for many runs side by side."""

    generator: np.random.Generator

    def uniform(self, shape: tuple[int, ...]) -> Floats:
        return self.generator.random(shape)

    def integers(self, stop: int, shape: tuple[int, ...]) -> Ints:
        return self.generator.integers(stop, size=shape)

    def beta_scores(self, alpha: Floats, beta: Floats) -> Floats:
        if alpha.size >= BULK and min(alpha.min(), beta.min()) >= 1:
            # Transposed, because the simulator keeps each arm's runs next to each other.
            shapes = np.array([alpha.T, beta.T], order="C").reshape(2, -1)
            wins, losses = gamma_pairs(self.generator, shapes)
            return np.asarray(wins / losses).reshape(alpha.T.shape).T
        # Log-odds, because draws of a Beta with a tiny parameter round to 0 or 1, and then tie.
        return self._log_gamma(alpha) - self._log_gamma(beta)

    def _log_gamma(self, shape: Floats) -> Floats:
        if (shape >= 1).all():
            return np.log(self.generator.standard_gamma(shape))
        # Gamma(a) is Gamma(a + 1) × U^(1/a), whose logarithm cannot underflow.
        log_uniform = -self.generator.standard_exponential(shape.shape)
        return np.log(self.generator.standard_gamma(shape + 1)) + log_uniform / shape
