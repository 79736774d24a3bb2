"""The regression's sufficient statistics, for each arm."""

from dataclasses import dataclass, replace

import numpy as np

from policies.arrays import Floats

# A lesson without its context is a row of these.
POSITION, ARM, LEVEL, TRIALS, REWARDS, SQUARES = range(6)
OUTCOME = 6
STRIDE = 16  # half-lives by which the sums' own level moves, so that no weight overflows


@dataclass(slots=True, eq=False)
class Sums:
    """With x a row of the design, and each lesson weighing 2^(its level − `level`)."""

    grams: Floats  # [K, D, D]: of trials × x xᵀ
    moments: Floats  # [K, D]: of rewards × x
    squares: Floats  # [K, D]: of squared rewards × x
    level: float = 0.0
    taken_back: bool = False  # whether any lesson has had negative trials

    @classmethod
    def empty(cls, columns: int, level: float = 0.0) -> "Sums":
        moments, squares = np.zeros((2, 0, columns))
        return cls(np.zeros((0, columns, columns)), moments, squares, level)

    def add(self, design: Floats, outcomes: Floats, sign: float = 1.0) -> list[int]:
        """Returns the arms that it has changed."""
        self._reach(float(outcomes[:, LEVEL].max()))
        self.taken_back |= bool(outcomes[:, TRIALS].min() < 0.0)
        order = np.argsort(outcomes[:, ARM], kind="stable")
        design, outcomes = design[order], outcomes[order]
        weights = sign * np.exp2(np.maximum(outcomes[:, LEVEL] - self.level, -300.0))
        trials, rewards, squares = outcomes[:, TRIALS:].T * weights
        counts = np.bincount(outcomes[:, ARM].astype(np.intp))
        self._widen(len(counts))
        arms: list[int] = np.flatnonzero(counts).tolist()
        weighted, end = design * trials[:, None], 0
        for arm in arms:
            own = slice(end, end := end + counts[arm])
            self.grams[arm] += np.dot(weighted[own].T, design[own])
            self.moments[arm] += rewards[own] @ design[own]
            self.squares[arm] += squares[own] @ design[own]
        return arms

    def translated(self, matrix: Floats) -> "Sums":
        grams = matrix.T @ self.grams @ matrix
        return replace(
            self, grams=grams, moments=self.moments @ matrix, squares=self.squares @ matrix
        )

    def fading(self, level: float) -> float:
        """What the sums are to be multiplied by, at that level."""
        return float(2.0 ** max(self.level - level, -300.0))

    def _reach(self, level: float) -> None:
        if level >= self.level + STRIDE:
            level = level // STRIDE * STRIDE
            for sums in self.grams, self.moments, self.squares:
                sums *= self.fading(level)
                sums[np.abs(sums) < 1e-60] = 0.0  # arithmetic that underflows is slow
            self.level = level

    def _widen(self, arms: int) -> None:
        if (more := arms - len(self.squares)) > 0:
            self.grams = np.pad(self.grams, ((0, more), (0, 0), (0, 0)))
            self.moments = np.pad(self.moments, ((0, more), (0, 0)))
            self.squares = np.pad(self.squares, ((0, more), (0, 0)))
