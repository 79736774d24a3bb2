"""Folds a stream of lessons into a state that depends on that stream alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.arrays import Floats
from policies.context.inputs import Feature, Lessons
from policies.context.layout import arrange
from policies.context.model import Model
from policies.context.posterior import Posterior, Solved, solve
from policies.context.sample import Sample, keys_of
from policies.context.state import WINDOW, State, dump, load
from policies.context.sums import LEVEL, TRIALS, Sums
from policies.context.table import starts, tabulate
from policies.context.tuning import tune

GROWTH = 0.1  # of the lessons, from one review to the next
LONGEST = WINDOW // 2  # lessons between reviews, so that each is still at hand for one
FADED, SHORTEST = 0.5, 32  # half-lives that bring a review forward, given so many lessons
YOUNG = 256  # values, up to which a feature's columns follow every change
TICKS = 32  # to a half-life. Between them, an arm with no new lesson need not be solved again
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
        arrays = [state.sums.grams, state.sums.moments, state.table, state.outcomes]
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
        outcomes = np.column_stack(
            [lessons.arms, lessons.levels, lessons.trials, lessons.rewards, lessons.squares]
        ).astype(float)
        present = ~np.isnan(table[:, starts(features)[:-1]])
        state = self._state
        while len(table):
            taken, due = self._until_review(present[:LONGEST], outcomes[:LONGEST, LEVEL])
            seen = present[:taken].sum(axis=0)
            seen[: len(state.seen)] += state.seen[: len(seen)]
            state.seen = np.trim_zeros(seen, "b") if due else seen[: len(state.seen)]
            known = features[: len(state.seen)]
            self._add(table[:taken, : starts(known)[-1]], outcomes[:taken])
            if due:
                self._review(known)
            table, outcomes, present = table[taken:], outcomes[taken:], present[taken:]

    def fit(self, features: Sequence[Feature], arms: int, level: float = 0.0) -> Model:
        state = self._state
        sums, prior, size = state.sums, state.tuning.prior, state.columns.count
        weight = sums.fading(max(level, state.level) * TICKS // 1 / TICKS)
        if weight != self._solved_at:
            self._solved, self._solved_at = {}, weight
        for arm in range(len(sums.squares)):
            if arm not in self._solved:
                self._solved[arm] = solve(prior, sums.grams[arm], sums.moments[arm], weight)
        untried = Solved(np.eye(size), np.zeros(size))
        posterior = Posterior(prior, [self._solved.get(arm, untried) for arm in range(arms)])
        table, outcomes = state.latest(RECENT)
        return Model(features, state.columns, posterior, table[outcomes[:, TRIALS] > 0])

    def _until_review(self, present: NDArray[np.bool_], levels: Floats) -> tuple[int, bool]:
        """How many of these lessons to take, and whether a review is then due."""
        state = self._state
        since = state.count - state.reviewed + np.arange(1, len(levels) + 1)
        due = since >= min(GROWTH * state.reviewed, LONGEST)
        due |= (levels >= state.reviewed_level + FADED) & (since >= SHORTEST)
        # A feature that is new or seldom present is reviewed each time its values double.
        before = np.zeros(present.shape[1], dtype=np.int64)
        before[: len(state.seen)] = state.seen
        if before.min() < LONGEST:
            seen = before + present.cumsum(axis=0)
            doubled = present & (seen & (seen - 1) == 0) & (seen <= LONGEST)
            rare = (seen == 1) | (2 * seen < (state.reviewed + since)[:, None])
            due |= (doubled & rare).any(axis=1)
        return (int(due.argmax()) + 1, True) if due.any() else (len(due), False)

    def _add(self, table: Floats, outcomes: Floats) -> None:
        state = self._state
        for arm in state.sums.add(state.columns.encode(table), outcomes):
            self._solved.pop(arm, None)
        state.keep(table, outcomes)

    def _review(self, features: Sequence[Feature]) -> None:
        state = self._state
        table, outcomes = state.latest(WINDOW)
        fresh = state.count - state.reviewed
        keys = keys_of(np.arange(state.reviewed, state.count) + 1, outcomes[-fresh:, LEVEL])
        for index, ((_, size), start) in enumerate(zip(features, starts(features), strict=False)):
            if index == len(state.samples):
                state.samples.append(Sample(np.empty(0), np.empty((0, size))))
            values = table[-fresh:, start : start + size]
            state.samples[index] = state.samples[index].joined(keys, values)
        old, whole = state.columns, state.count <= WINDOW
        young = [seen <= YOUNG or whole for seen in state.seen]
        state.columns, state.crowded = arrange(old, features, state.samples, table, young)
        if state.columns is not old:
            translation = old.translation(state.columns)
            state.base = state.base @ np.linalg.pinv(translation).T
            if whole:
                state.sums = Sums.empty(state.columns.count, state.sums.level)
            else:
                state.sums.add(old.encode(table), outcomes, sign=-1.0)
                state.sums = state.sums.translated(translation)
            state.sums.add(state.columns.encode(table), outcomes)
        weight = state.sums.fading(state.level)
        state.tuning, state.base = tune(state.tuning, state.columns, state.sums, weight, state.base)
        state.reviewed, state.reviewed_level = state.count, state.level
        self._solved = {}
