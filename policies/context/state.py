"""All that a learner knows, and its form as named arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from policies.arrays import Floats, Ints
from policies.context.columns import Block, Cell, Columns
from policies.context.effects import Group
from policies.context.inputs import Feature
from policies.context.posterior import Prior
from policies.context.sample import Sample
from policies.context.sums import LEVEL, OUTCOME, Sums
from policies.context.table import resized
from policies.context.tuning import UNTUNED, Tuning

WINDOW = 4096  # the latest lessons, which are kept whole so that they can be encoded again
FORMAT = 1
KINDS: tuple[Literal["category", "number", "vector"], ...] = ("category", "number", "vector")


@dataclass(slots=True, eq=False)
class State:
    count: int = 0  # of lessons
    level: float = 0.0  # the highest of any
    reviewed: int = 0  # `count` at the last review
    reviewed_level: float = 0.0
    reviewed_arms: int = 0
    sampled: int = 0  # `count` when the samples were last brought up to date
    features: tuple[Feature, ...] = ()  # up to the last that has had a value
    # [2, features]: how many values each has had, by now and by the last review
    seen: Ints = field(default_factory=lambda: np.zeros((2, 0), dtype=np.int64))
    samples: list[Sample] = field(default_factory=list)
    columns: Columns = field(default_factory=Columns)
    crowded: tuple[int, ...] = ()
    newcomers: tuple[Group, ...] = ()
    sums: Sums = field(default_factory=lambda: Sums.empty(1))
    tuning: Tuning = UNTUNED
    # The window, as rings in which lesson n is at row n modulo WINDOW.
    table: Floats = field(default_factory=lambda: np.zeros((WINDOW, 0)))
    outcomes: Floats = field(default_factory=lambda: np.zeros((WINDOW, OUTCOME)))

    def meet(self, features: Sequence[Feature], values: Ints) -> None:
        """Count each feature's new values. One that has had none leaves no trace if it is last."""
        known = len(self.features)
        if values[known:].any():
            self.features = tuple(features[: np.flatnonzero(values)[-1] + 1])
            self.seen = np.pad(self.seen, ((0, 0), (0, len(self.features) - known)))
            self.samples += [Sample.empty(size) for _, size in self.features[known:]]
        self.seen[0] += values[: len(self.features)]

    def keep(self, table: Floats, outcomes: Floats) -> None:
        rows = np.arange(self.count, self.count + len(table)) % WINDOW
        self.table = resized(self.table, table.shape[1])
        self.table[rows], self.outcomes[rows] = table, outcomes
        self.count += len(table)
        self.level = max(self.level, float(outcomes[:, LEVEL].max()))

    def latest(self, lessons: int) -> tuple[Floats, Floats]:
        """Copies of their contexts and outcomes, oldest first."""
        rows = np.arange(max(self.count - lessons, 0), self.count) % WINDOW
        return self.table.take(rows, axis=0), self.outcomes.take(rows, axis=0)


def dump(state: State) -> dict[str, NDArray[Any]]:
    sums, (sizes, prior), columns = state.sums, state.tuning, state.columns
    table, outcomes = state.latest(WINDOW)
    arrays: dict[str, Any] = {
        "counts": [FORMAT, state.count, state.reviewed, state.sampled, state.reviewed_arms],
        "levels": [state.level, state.reviewed_level, sums.level],
        "features": np.reshape([(KINDS.index(k), size) for k, size in state.features], (-1, 2)),
        "marks": [len(block.marks) for block in columns.blocks],
        "blocks": np.hstack([np.empty((2, 0)), *columns.blocks]),
        "cells": np.reshape(columns.cells, (-1, 4)),
        "seen": state.seen,
        "crowded": state.crowded,
        "newcomers": np.reshape(state.newcomers, (-1, 2)),
        "grams": sums.grams,
        "moments": sums.moments,
        "squares": sums.squares,
        "taken_back": sums.taken_back,
        "sizes": np.reshape([(*group, *size) for group, size in sizes.items()], (-1, 4)),
        "prior": [prior.basis, prior.precision],
        "reward": [prior.centre, prior.square, prior.noise],
        "table": table,
        "outcomes": outcomes,
    }
    for index, sample in enumerate(state.samples):
        arrays[f"sample{index}"] = np.column_stack(sample)
    return {name: np.array(value) for name, value in arrays.items()}


def load(arrays: Mapping[str, NDArray[Any]]) -> State:
    try:
        return _read(arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"not a sound dump of a context model: {error}") from error


def _read(arrays: Mapping[str, NDArray[Any]]) -> State:
    def take(name: str, *shape: int | None) -> Floats:
        array = np.array(arrays[name], dtype=float)
        fits = all(want in (None, got) for want, got in zip(shape, array.shape, strict=False))
        if array.ndim != len(shape) or not fits:
            raise ValueError(f"{name} has the shape {array.shape}")
        if name != "table" and not np.isfinite(array).all():
            raise ValueError(f"{name} is not finite")
        return array

    def whole(name: str, *shape: int | None) -> Any:
        return take(name, *shape).astype(np.int64).tolist()

    version, count, reviewed, sampled, reviewed_arms = whole("counts", 5)
    if version != FORMAT:
        raise ValueError(f"its format is {version}")
    if not 0 <= reviewed <= sampled <= count <= sampled + WINDOW:
        raise ValueError("its counts disagree")
    level, reviewed_level, sums_level = take("levels", 3).tolist()
    features = tuple(Feature(KINDS[kind], size) for kind, size in whole("features", None, 2))
    lengths = whole("marks", None)
    marks = take("blocks", 2, sum(lengths))
    blocks = [Block(*part) for part in np.split(marks, np.cumsum(lengths, dtype=int), axis=1)[:-1]]
    cells = [Cell(int(f), int(g), *rest) for f, g, *rest in take("cells", None, 4).tolist()]
    columns = Columns(features[: len(blocks)], blocks, cells)
    kept = [take(f"sample{index}", None, 2 + size) for index, (_, size) in enumerate(features)]
    size = columns.count
    squares = take("squares", None, size)
    grams, moments = take("grams", len(squares), size, size), take("moments", len(squares), size)
    basis, precision = take("prior", 2, size, size)
    centre, square, noise = take("reward", 3).tolist()
    sizes = take("sizes", None, 4)
    if min(noise, sizes[:, 2:].min(initial=1.0), marks[1].min(initial=1.0)) <= 0:
        raise ValueError("a variance or a width is not positive")
    groups = {(int(f), g): (shared, own) for f, g, shared, own in sizes.tolist()}
    window = min(count, WINDOW)
    state = State(
        count=count - window,
        level=level,
        reviewed=reviewed,
        reviewed_level=reviewed_level,
        reviewed_arms=reviewed_arms,
        sampled=sampled,
        features=features,
        seen=take("seen", 2, len(features)).astype(np.int64),
        samples=[Sample(sample[:, 0], sample[:, 1], sample[:, 2:]) for sample in kept],
        columns=columns,
        crowded=tuple(whole("crowded", None)),
        newcomers=tuple((int(f), mark) for f, mark in take("newcomers", None, 2).tolist()),
        sums=Sums(grams, moments, squares, sums_level, bool(take("taken_back"))),
        tuning=Tuning(groups, Prior(basis, precision, centre, square, noise)),
    )
    table = take("table", window, sum(feature.size for feature in features))
    if window:
        state.keep(table, take("outcomes", window, OUTCOME))
    return state
