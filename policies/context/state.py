"""All that a learner knows, and its form as named arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from policies.arrays import Floats, Ints
from policies.context.columns import Block, Columns
from policies.context.inputs import Feature
from policies.context.posterior import Prior
from policies.context.sample import Sample
from policies.context.sums import LEVEL, OUTCOME, Sums
from policies.context.table import resized
from policies.context.tuning import Tuning, untuned

WINDOW = 4096  # the latest lessons, which are kept whole so that they can be encoded again
FORMAT = 1
KINDS: tuple[Literal["category", "number", "vector"], ...] = ("category", "number", "vector")


@dataclass(slots=True, eq=False)
class State:
    count: int = 0  # of lessons
    level: float = 0.0  # the highest of any
    reviewed: int = 0  # `count` at the last review
    reviewed_level: float = 0.0
    seen: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # each feature's values
    samples: list[Sample] = field(default_factory=list)
    columns: Columns = field(default_factory=Columns)
    crowded: tuple[int, ...] = ()
    sums: Sums = field(default_factory=lambda: Sums.empty(1))
    tuning: Tuning = field(default_factory=untuned)
    base: Floats = field(default_factory=lambda: np.ones(1))
    # The window, as rings in which lesson n is at row n modulo WINDOW.
    table: Floats = field(default_factory=lambda: np.zeros((WINDOW, 0)))
    outcomes: Floats = field(default_factory=lambda: np.zeros((WINDOW, OUTCOME)))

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
    sums, prior, columns = state.sums, state.tuning.prior, state.columns
    table, outcomes = state.latest(WINDOW)
    arrays: dict[str, Any] = {
        "counts": [FORMAT, state.count, state.reviewed],
        "levels": [state.level, state.reviewed_level, sums.level],
        "features": [(KINDS.index(kind), size) for kind, size in columns.features],
        "seen": state.seen,
        "crowded": state.crowded,
        "grams": sums.grams,
        "moments": sums.moments,
        "squares": sums.squares,
        "sizes": state.tuning.sizes,
        "prior": [prior.basis, prior.precision],
        "reward": [prior.centre, prior.noise],
        "base": state.base,
        "table": table,
        "outcomes": outcomes,
    }
    for index, (block, sample) in enumerate(zip(columns.blocks, state.samples, strict=True)):
        arrays[f"block{index}"] = block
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
        if not np.isfinite(array).all() and name != "table" and not name.startswith("sample"):
            raise ValueError(f"{name} is not finite")
        return array

    version, count, reviewed = map(int, take("counts", 3))
    if version != FORMAT:
        raise ValueError(f"its format is {version}")
    if not 0 <= reviewed <= count < reviewed + WINDOW:
        raise ValueError("its counts disagree")
    level, reviewed_level, sums_level = take("levels", 3).tolist()
    features = [Feature(KINDS[kind], size) for kind, size in arrays["features"].tolist()]
    blocks = [Block(*take(f"block{index}", 2, None)) for index in range(len(features))]
    kept = [take(f"sample{index}", None, 1 + size) for index, (_, size) in enumerate(features)]
    columns = Columns(features, blocks)
    squares, size = take("squares", None), columns.count
    arms = len(squares)
    sums = Sums(take("grams", arms, size, size), take("moments", arms, size), squares, sums_level)
    (basis, precision), (centre, noise) = take("prior", 2, size, size), take("reward", 2).tolist()
    sizes = take("sizes", 2, 2 + 2 * len(features))
    if min(noise, sizes.min(), *(block.widths.min(initial=1.0) for block in blocks)) <= 0:
        raise ValueError("a variance or a width is not positive")
    window = min(count, WINDOW)
    state = State(
        count=count - window,
        level=level,
        reviewed=reviewed,
        reviewed_level=reviewed_level,
        seen=take("seen", len(features)).astype(np.int64),
        samples=[Sample(sample[:, 0], sample[:, 1:]) for sample in kept],
        columns=columns,
        crowded=tuple(map(int, take("crowded", None))),
        sums=sums,
        tuning=Tuning(sizes, Prior(basis, precision, centre, noise)),
        base=take("base", size),
    )
    table = take("table", window, sum(feature.size for feature in features))
    if window:
        state.keep(table, take("outcomes", window, OUTCOME))
    return state
