"""Lessons as lib/context/lessons.lua writes them, and what each adds to the sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

import numpy as np

from agent.model.context.features import Features
from agent.model.ticket import Outcome
from policies.arrays import Floats, Ints
from policies.context.inputs import Contexts, Lessons

# A lesson is a list: when it was written; its decision's position; how that stood before and after,
# and what it counted for before and after; its arm and its level; and then its row of values.
HEAD = 8
TRIED = 5  # in the place of an `Outcome`: the decision's silence has come to count as a trial
REMOVAL = 6  # there too, in a lesson that ends with its arm: that row goes, and later ones move up
TALLIES = ("decisions", "successes", "failures", "trials", "counted")


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    sent: Sequence[Sequence[Any]]  # each feature's values, as they are stored
    contexts: Contexts
    arms: Ints
    positions: Ints
    levels: Floats
    tallies: Floats  # [N, TALLIES]: what each lesson adds
    rewards: Floats
    squares: Floats

    @classmethod
    def of(cls, lessons: list[list[Any]], features: Features, cap: int, silence: bool) -> Self:
        """`cap` is in the steps that rewards are counted in. With `silence`, age makes trials."""
        columns = list(zip_longest(*lessons))
        positions, was, now, before, after, arms = np.array(columns[1 : HEAD - 1], np.int64)

        def change(outcome: int) -> Ints:
            return np.asarray(now == outcome, np.int64) - np.asarray(was == outcome, np.int64)

        successes, failures = change(Outcome.SUCCESS), change(Outcome.FAILURE)
        trials = change(TRIED) if silence else successes + failures
        tallies = [was == Outcome.NEVER_ISSUED, successes, failures, trials, after - before]
        return cls(
            columns[HEAD:],
            features.values(columns[HEAD:], len(lessons)),
            arms,
            positions,
            np.array(columns[HEAD - 1], np.float64),
            np.array(tallies, np.float64).T,
            (after - before) / cap,
            (after / cap) ** 2 - (before / cap) ** 2,
        )

    def taught(self) -> Lessons | None:
        """Those that the model learns from. A bare decision is not one, so a seed's model does not
        depend on how many of them a worker has read."""
        _, successes, _, trials, counted = self.tallies.T
        some = np.flatnonzero((trials != 0) | (counted != 0))
        if not len(some):
            return None
        indices = some.tolist()
        return Lessons(
            [
                values[some] if isinstance(values, np.ndarray) else [values[i] for i in indices]
                for values in self.contexts
            ],
            self.arms[some],
            self.positions[some],
            self.levels[some],
            trials[some],
            successes[some],
            self.rewards[some],
            self.squares[some],
        )
