"""Folds a stream of lessons into a state that depends on that stream alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.context.inputs import Feature, Lessons
from policies.context.model import Model
from policies.context.posterior import Posterior, Solved, solve
from policies.context.review import next_review, review, survey
from policies.context.state import WINDOW, State, dump, load
from policies.context.sums import ARM, LEVEL, POSITION, TRIALS
from policies.context.table import starts, tabulate

TICKS = 16  # to a half-life. Between them, an arm with no new lesson need not be solved again
RECENT = 512


class Learner:
    """Sums grow with every lesson. Columns and priors change only at reviews.

    The stream alone says when a review is due, so neither batches nor fits nor dumps leave a trace.
    """

    def __init__(self) -> None:
        self._state = State()
        self._solved: dict[int, Solved] = {}
        self._solved_at = 0.0

    @property
    def crowded(self) -> tuple[int, ...]:
        """The categories with more values than there is room for."""
        return self._state.crowded

    @property
    def nbytes(self) -> int:
        state = self._state
        arrays = [
            state.sums.grams,
            state.sums.moments,
            state.sums.squares,
            state.table,
            state.outcomes,
        ]
        arrays += [part for each in (*state.samples, *self._solved.values()) for part in each]
        return sum(array.nbytes for array in arrays)

    def dump(self) -> dict[str, NDArray[Any]]:
        return dump(self._state)

    @classmethod
    def load(cls, arrays: Mapping[str, NDArray[Any]]) -> "Learner":
        """Raises ValueError unless the arrays are a sound dump."""
        learner = cls()
        learner._state = load(arrays)
        return learner

    def learn(self, features: Sequence[Feature], lessons: Lessons) -> None:
        if not len(lessons.arms):
            return
        table = tabulate(features, lessons.contexts)
        sums = lessons.trials, lessons.rewards, lessons.squares
        outcomes = np.column_stack([lessons.positions, lessons.arms, lessons.levels, *sums])
        outcomes = outcomes.astype(float)
        present = ~np.isnan(table[:, starts(features)[:-1]])
        state = self._state
        while len(table):
            room = WINDOW - (state.count - state.sampled)
            due = next_review(state, present[:room], outcomes[:room, LEVEL])
            taken = due or min(room, len(table))
            state.meet(features, present[:taken].sum(axis=0))
            for arm in state.sums.add(state.columns.encode(table[:taken]), outcomes[:taken]):
                self._solved.pop(arm, None)
            state.keep(table[:taken, : starts(state.features)[-1]], outcomes[:taken])
            if due:
                review(state)
                self._solved = {}
            elif taken == room:
                survey(state)
            table, outcomes, present = table[taken:], outcomes[taken:], present[taken:]

    def remove(self, arm: int) -> None:
        """Forget an arm. The later ones move up by one."""
        state, sums, row = self._state, self._state.sums, slice(arm, arm + 1)
        sums.grams, sums.moments, sums.squares = (
            np.delete(each, row, axis=0) for each in (sums.grams, sums.moments, sums.squares)
        )
        arms = state.outcomes[:, ARM]
        # Its lessons keep their places, and weigh nothing.
        state.outcomes[arms == arm, TRIALS:] = 0.0
        arms[arms == arm] = 0
        arms[arms > arm] -= 1
        state.reviewed_arms -= arm < state.reviewed_arms
        self._solved = {}

    def erase(self, position: int) -> None:
        """Forget a decision's context. What it has added to the sums stays."""
        state = self._state
        rows = state.outcomes[:, POSITION] == position
        state.table[rows], state.outcomes[rows, TRIALS:] = np.nan, 0.0
        state.samples = [sample.without(position) for sample in state.samples]

    def fit(self, features: Sequence[Feature], arms: int, level: float = 0.0) -> Model:
        state = self._state
        sums, prior, size = state.sums, state.tuning.prior, state.columns.count
        weight = sums.fading(max(level, state.level) * TICKS // 1 / TICKS)
        if weight != self._solved_at:
            self._solved, self._solved_at = {}, weight
        for arm in range(min(arms, len(sums.squares))):
            if arm not in self._solved:
                self._solved[arm] = solve(prior, sums, arm, weight)
        untried = Solved(np.eye(size), np.zeros((2, size)))
        posterior = Posterior(prior, [self._solved.get(arm, untried) for arm in range(arms)], sums)
        table, outcomes = state.latest(RECENT)
        return Model(features, state.columns, posterior, table[outcomes[:, TRIALS] > 0])
