"""Who looks at the lists, and what they click."""

from dataclasses import dataclass

import numpy as np

from policies.arrays import Bools, Floats, Ints

LAST_EXPOSURE = 1 / 3


def falling(positions: int, last: float = LAST_EXPOSURE) -> list[float]:
    """An exposure that falls by the same factor at each step.

    >>> falling(3, 0.25)
    [1.0, 0.5, 0.25]
    """
    return [last ** (position / (positions - 1)) for position in range(positions)]


@dataclass(eq=False)
class Audience:
    """It clicks each entry independently, at the arm's rate times the position's exposure."""

    rates: Floats
    exposure: Floats

    def chances(self, lists: Ints) -> Floats:
        """Of a click on each entry. Lists are arms, shaped [N, P]."""
        return np.minimum(self.rates[lists] * self.exposure, 1.0)

    def clicks(self, lists: Ints, generator: np.random.Generator) -> Bools:
        return generator.random(lists.shape) < self.chances(lists)

    def regret(self, lists: Ints) -> float:
        """The expected clicks that they lose to the best list, whose best arm is seen the most."""
        best = np.empty((1, len(self.exposure)), dtype=np.int64)
        best[0, np.argsort(-self.exposure)] = np.argsort(-self.rates)[: best.size]
        return float((self.chances(best) - self.chances(lists)).sum())
