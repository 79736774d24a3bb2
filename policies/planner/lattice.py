"""Numbers the states, so that a layer is an array and a move is an index into the next.

A state is 2K counts: the first arm's successes and failures, then the second's, and so on.
Layer t holds those that sum to t. With p[j] the sum of the first j counts, a state's rank is
the sum of C(p[j] + j − 1, j) for j under 2K: the combinatorial number system. The last count
takes no part, so each layer starts with the ranks of the one before, one table of moves
serves them all, and no move lowers a rank.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import comb

import numpy as np

from policies.arrays import Floats, Ints

# Arrays of this many numbers stay in the processor's cache.
_CELLS = 24_000


def layer_size(arms: int, decisions: int) -> int:
    return comb(decisions + 2 * arms - 1, decisions)


@lru_cache(maxsize=32)
def _binomials(arms: int, horizon: int) -> Ints:
    """C(p + j − 1, j) at [j, p], for p under the horizon."""
    table = np.ones((2 * arms, horizon), dtype=np.int64)
    table[1:, 0] = 0
    for j in range(1, 2 * arms):
        table[j, 1:] = table[j - 1, 1:].cumsum()
    return table


def rank(successes: Ints, failures: Ints, horizon: int) -> Ints:
    """Each state's place in its layer, from counts shaped [..., K] that total under `horizon`."""
    arms = successes.shape[-1]
    counts = np.stack([successes, failures], axis=-1).reshape(*successes.shape[:-1], 2 * arms)
    terms = _binomials(arms, horizon)[np.arange(1, 2 * arms), counts.cumsum(axis=-1)[..., :-1]]
    return np.asarray(terms.sum(axis=-1))


class Lattice:
    """The counts and moves of every state that comes before one of `horizon` decisions."""

    def __init__(self, arms: int, horizon: int) -> None:
        self.arms, self.horizon = arms, horizon
        self.width = layer_size(arms, horizon - 1)
        movers = layer_size(arms, horizon - 2) if horizon > 1 else 0
        self._counts = np.empty((2 * arms, self.width), dtype=np.min_scalar_type(-horizon))
        self._moves = np.empty((2 * arms, movers), dtype=np.int32)

        binomials = _binomials(arms, horizon + 1)
        # steps[j - 1, p] ranks share p[j] = p, so that is also what raising p[j] adds to a rank.
        steps = np.diff(binomials[1:])
        sums = np.arange(horizon, dtype=self._counts.dtype)
        leading = [np.repeat(sums, step) for step in steps]
        for start in range(0, self.width, _CELLS):
            part = slice(start, min(start + _CELLS, self.width))
            rest = np.arange(part.start, part.stop)
            moves = self._moves[:, part]
            moved = rest[: moves.shape[1]].copy()
            moves[-1] = moved
            above = np.zeros_like(rest)
            for j in range(2 * arms - 1, 0, -1):
                partial = leading[j - 1].take(rest).astype(np.int64)
                rest -= binomials[j].take(partial)
                self._counts[j, part] = above - partial
                moved += steps[j - 1].take(partial[: len(moved)])
                moves[j - 1] = moved
                above = partial
            self._counts[0, part] = above

    def parts(self, decisions: int) -> Iterator[slice]:
        """A layer in pieces, in rising order of rank."""
        size, step = layer_size(self.arms, decisions), max(_CELLS // self.arms, 256)
        return (slice(start, min(start + step, size)) for start in range(0, size, step))

    def counts(self, decisions: int, part: slice) -> tuple[Floats, Floats]:
        """Successes and failures, each shaped [K, states]."""
        successes = self._counts[::2, part].astype(np.float64)
        failures = self._counts[1::2, part].astype(np.float64)
        # The last count is stored less the layer's total.
        failures[-1] += decisions
        return successes, failures

    def after(self, values: Floats, part: slice) -> tuple[Floats, Floats]:
        """The next layer's values after each arm's success, and after its failure."""
        # Every move is in range, and "wrap" is numpy's quickest mode.
        return (
            values.take(self._moves[::2, part], mode="wrap"),
            values.take(self._moves[1::2, part], mode="wrap"),
        )
