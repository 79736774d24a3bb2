"""The effects that features may have: directions among the columns, in groups of one variance."""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Floats
from policies.context.columns import REACH, Block, Columns

# A group is named by two features: (f, f) for one alone, and (f, g) for their cells.
# A newcomer has one more: (f, its mark) if it is a category's value, or else (f, WHOLE).
Group = tuple[int, float]
WHOLE = -3
CONSTANT: Group = (-1, -1)
SLOPE = -1  # (f, SLOPE) is a number's straight line, which leaves (f, f) its bends
PROPORTION: Group = (-2, -2)
STEEPEST = 3.0  # times the median ramp's part in a number's slope, so that no tail is all of it

# Each group's directions, [D, any]. Over the contexts, their squares add up to about 1.
Effects = dict[Group, Floats]


def effects_of(columns: Columns, gram: Floats, newcomers: Sequence[Group]) -> Effects:
    """`gram` is the mean of x xᵀ. Effects are centred, to leave an arm's constant its mean."""
    identity = np.eye(columns.count)
    effects = {CONSTANT: identity[:, :1]}
    for index, ((kind, _), block, span) in enumerate(
        zip(columns.features, columns.blocks, columns.spans, strict=True)
    ):
        present = float(np.clip(gram[0, span.start], 1e-9, 1.0))
        shapes = identity[:, span].copy()
        if kind == "category":
            missing = identity[:, :1] - shapes[:, :1]
            shapes[span.start + 1 : span.stop, 0] = -1.0  # the values that have no column
            shapes = np.hstack([shapes, missing])
            shapes[0] -= np.clip(gram[0] @ shapes, 0.0, 1.0)
        else:
            shapes[span.start, 1:] = -np.clip(gram[0, span][1:] / present, -REACH, REACH)
            shapes[0, 0] = -present
        if kind == "number" and len(block.marks):
            slope = shapes[:, 1:] @ _rises(block)
            effects[index, SLOPE] = _normalised(slope[:, None], gram, present)
        effects[index, index] = _normalised(shapes, gram, present)
    pairs = [(cell.first, cell.second) for cell in columns.cells]
    for pair in dict.fromkeys(pairs):
        shapes = identity[:, columns.plain :][:, [each == pair for each in pairs]]
        shapes[0] -= np.clip(gram[0] @ shapes, 0.0, 1.0)
        effects[pair] = shapes
    for index, mark in newcomers:
        if mark == WHOLE:
            own = (effects.get((index, each)) for each in (index, SLOPE))
            effects[index, mark] = np.hstack([each for each in own if each is not None])
        else:
            effects[index, mark] = identity[:, [columns.of_value(index, mark)]]
    return effects


def _rises(block: Block) -> Floats:
    typical = np.sort(block.widths)[(len(block.widths) - 1) // 2]
    return np.asarray(np.minimum(block.widths / STEEPEST, typical) / typical * STEEPEST)


def _normalised(shapes: Floats, gram: Floats, present: float) -> Floats:
    """Where the feature is present. One that hardly varies is not blown up to make up for it."""
    spread = float(np.sum(shapes * (gram @ shapes))) / present
    return np.asarray(shapes / np.sqrt(max(spread, 0.2)))
