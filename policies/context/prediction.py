"""What the model expects of each arm in each of some contexts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from policies.arrays import Bools, Floats

Z = 1.959964  # of the central 95%
REACH = 5.0  # standard deviations, past which a normal has no mass worth counting


@dataclass(frozen=True, slots=True, eq=False)
class Prediction:
    """A normal belief about each mean reward. Everything is shaped [N, K]."""

    score: Floats  # the regression's value, which still ranks the arms where it leaves 0 to 1
    variance: Floats
    doubt: Floats  # the part of the variance that the arms do not share, and so can reorder them

    @property
    def mean(self) -> Floats:
        return np.clip(self.score, 0.0, 1.0)

    def interval(self) -> tuple[Floats, Floats]:
        mean, half = self.mean, Z * np.sqrt(self.variance)
        return np.maximum(mean - half, 0.0), np.minimum(mean + half, 1.0)

    def probability_best(self, servable: Bools) -> Floats:
        return self._race(servable, 32)[0]

    def comparison(self, servable: Bools) -> tuple[Floats, Floats]:
        """Each arm's chance to be the best servable one, and the reward it is expected to lose."""
        best, highest = self._race(servable, 256)
        return best, np.clip(highest - self.score, 0.0, 1.0)

    def _race(self, servable: Bools, cells: int) -> tuple[Floats, Floats]:
        """Who has the highest mean, and its expected value, by quadrature over that value."""
        spread = np.sqrt(self.doubt)
        score = np.where(servable, self.score, -1e6)
        low = (score - REACH * spread).max(axis=1, keepdims=True)
        reach = score + REACH * spread - low
        # Every arm that matters starts at or before `low`, so cells that grow from there in
        # proportion are fine enough for the narrowest and reach as far as the widest.
        fine = np.where(reach > 0.0, REACH * spread, np.inf).min(axis=1, keepdims=True)
        steps = np.log1p(reach.max(axis=1, keepdims=True) / fine) * np.linspace(0, 1, cells + 1)
        edges = fine * np.expm1(steps)
        logs = log_ndtr((edges[:, None, :] + (low - score)[..., None]) / spread[..., None])
        rises = np.diff(logs)
        mass = np.diff(np.exp(logs.sum(axis=1)))
        best = np.matvec(rises, mass / np.maximum(rises.sum(axis=1), 1e-300)) * servable
        total = np.maximum(best.sum(axis=1, keepdims=True), 1e-300)
        above = np.vecdot(mass, edges[:, 1:] + edges[:, :-1])[:, None] / (2.0 * total)
        return best / total, low + above
