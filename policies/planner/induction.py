"""One step of backward induction: from the next layer's values to each arm's worth.

Arrays here have the arms on the first axis, so that numpy's inner loops run over states.
"""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Bools, Floats
from policies.planner.lattice import Lattice

TIE = 1e-12


def column(values: Sequence[float]) -> Floats:
    return np.array(values, dtype=np.float64)[:, None]


class Values:
    """The reward still to come in each state of one layer, starting from the last layer.

    No move lowers a rank, so a layer can overwrite the next one as it goes, in rising order.
    """

    def __init__(self, lattice: Lattice, reward_success: Floats, reward_failure: Floats) -> None:
        self.layer = np.zeros(lattice.width)
        self._lattice = lattice
        self._gain = reward_success - reward_failure
        self._floor = reward_failure if reward_failure.any() else None

    def worths(self, decisions: int, part: slice, means: Floats) -> Floats:
        """What each arm is worth in these states, shaped [K, states], given its success rate."""
        if decisions == self._lattice.horizon - 1:
            worths, lost = np.zeros((2, self._lattice.arms, part.stop - part.start))
        else:
            worths, lost = self._lattice.after(self.layer, part)
        worths -= lost
        worths += self._gain
        worths *= means
        worths += lost
        if self._floor is not None:
            worths += self._floor
        return np.asarray(worths)


def posterior_means(
    lattice: Lattice, decisions: int, part: slice, alpha: Floats, beta: Floats
) -> Floats:
    means, total = lattice.counts(decisions, part)
    means += alpha
    total += beta
    total += means
    means /= total
    return means


def best_arms(worths: Floats, scale: float = 1.0) -> Bools:
    """The arms that only rounding separates from the best, for rewards of size `scale`."""
    return np.asarray(worths >= worths.max(axis=0) - TIE * scale)
