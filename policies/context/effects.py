"""The effects that features may have: directions among the columns, in groups of one variance."""

from typing import NamedTuple

import numpy as np

from policies.arrays import Floats, Ints
from policies.context.columns import Block, Columns

# The first groups. Then each feature has two: a number's slope and its bends, or else one and none.
CONSTANT, PROPORTION = 0, 1
FIRST = 2
STEEPEST = 3.0  # times the median ramp's part in a number's slope, so that no tail is all of it


class Effects(NamedTuple):
    directions: Floats  # [D, J]. Over the contexts, a group's squares add up to about 1
    groups: Ints  # [J]


def effects_of(columns: Columns, gram: Floats, base: Floats) -> Effects:
    """`gram` is the mean of x xᵀ. `base` gives a context's base rate, over the mean reward."""
    constant = np.eye(columns.count, 1)
    parts, groups = [constant, base[:, None]], [CONSTANT, PROPORTION]
    for index, ((kind, _), block, span) in enumerate(
        zip(columns.features, columns.blocks, columns.spans, strict=True)
    ):
        present, size = gram[0, span.start], len(block.marks)
        shapes = np.zeros((columns.count, size + 1))
        shapes[span] = np.eye(size + 1)
        if kind == "category":
            shapes[span.start + 1 : span.stop, 0] = -1.0  # the values that have no column
            shapes = np.hstack([shapes, constant - shapes.sum(axis=1, keepdims=True)])  # none
            shapes[0] -= np.clip(gram[0] @ shapes, 0.0, 1.0)
        else:
            means = gram[0, span][1:] / max(present, 1e-9)
            shapes[span.start, 1:] = -np.clip(means, -5.0, 5.0)
            shapes[0, 0] = -present
        if kind == "number" and size:
            slope = shapes[:, 1:] @ _rises(block)
            parts.append(_normalised(slope[:, None], gram, present))
            groups.append(FIRST + 2 * index)
        parts.append(_normalised(shapes, gram, present))
        groups += [FIRST + 2 * index + (kind == "number")] * shapes.shape[1]
    return Effects(np.hstack(parts), np.array(groups))


def _rises(block: Block) -> Floats:
    typical = np.sort(block.widths)[(len(block.widths) - 1) // 2]
    return np.asarray(np.minimum(block.widths / STEEPEST, typical) / typical * STEEPEST)


def _normalised(shapes: Floats, gram: Floats, present: float) -> Floats:
    """Where the feature is present. One that hardly varies is not blown up to make up for it."""
    spread = float(np.sum(shapes * (gram @ shapes))) / max(present, 1e-9)
    return np.asarray(shapes / np.sqrt(max(spread, 0.2)))
