"""The regression's columns: how a row of the table becomes a row of the design."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from policies.arrays import Floats
from policies.context.inputs import Feature
from policies.context.table import starts

REACH = 5.0  # spreads from its centre, at which a vector's entry is clipped


class Block(NamedTuple):
    """A feature's columns. The first says that it is present, and each of the rest has a mark.

    A category's marks are its values' digests. A number's column rises from 0 at its mark to 1 a
    width later, where the next begins. A vector's marks and widths are centres and spreads.
    """

    marks: Floats
    widths: Floats

    def same(self, other: "Block") -> bool:
        return np.array_equal(self.marks, other.marks) and np.array_equal(self.widths, other.widths)


EMPTY = Block(np.empty(0), np.empty(0))


class Columns:
    """A constant, then each feature's block."""

    def __init__(self, features: Sequence[Feature] = (), blocks: Sequence[Block] = ()) -> None:
        self.features, self.blocks = tuple(features), tuple(blocks)
        self.spans: list[slice] = []
        # Each column's cell of the table, mark, width, least and most, and whether it is a match.
        rows = [(0.0, 0.0, 1.0, 1.0, 1.0, False)]
        for (kind, _), block, start in zip(features, blocks, starts(features), strict=False):
            self.spans.append(slice(len(rows), len(rows) + 1 + len(block.marks)))
            rows.append((start, 0.0, 1.0, 1.0, 1.0, False))
            for at, (mark, width) in enumerate(zip(*block, strict=True)):
                if kind == "vector":
                    rows.append((start + at, mark, width, -REACH, REACH, False))
                elif kind == "number":
                    rows.append((start, mark, width, 0.0, 1.0, False))
                else:
                    rows.append((start, mark, 1.0, -1.0, 1.0, True))
        self.count = len(rows)
        cells, self._marks, self._widths, self._least, self._most, matches = np.array(rows).T.copy()
        self._cells, self._matches = cells.astype(np.intp), matches.astype(bool)

    def encode(self, table: Floats) -> Floats:
        if not self.features:
            return np.ones((len(table), 1))
        design = table.take(self._cells, axis=1)
        design -= self._marks
        with np.errstate(over="ignore", under="ignore"):
            design /= self._widths
        np.maximum(design, self._least, out=design)
        np.minimum(design, self._most, out=design)
        design = np.where(self._matches, design == 0.0, design)
        design[np.isnan(design)] = 0.0
        design[:, 0] = 1.0
        return np.asarray(design)

    def translation(self, new: "Columns") -> Floats:
        """The matrix that takes a row in these columns as near as can be to its row in `new`."""
        matrix = np.zeros((self.count, new.count))
        matrix[0, 0] = 1.0
        for index, (kind, _) in enumerate(self.features):
            was, now = self.blocks[index], new.blocks[index]
            part = matrix[self.spans[index], new.spans[index]]
            part[0, 0] = 1.0
            if kind == "category":
                part[1:, 1:] = was.marks[:, None] == now.marks
            elif len(was.marks):
                with np.errstate(over="ignore", under="ignore"):
                    part[:, 1:] = (_moved if kind == "vector" else _recut)(was, now)
        return matrix


def _recut(was: Block, now: Block) -> Floats:
    """Exact at the old knots, and straight between them."""
    knots = np.append(was.marks, was.marks[-1] + was.widths[-1])
    heights = np.clip((knots[:, None] - now.marks) / now.widths, 0.0, 1.0)
    return np.diff(heights, axis=0, prepend=0.0)


def _moved(was: Block, now: Block) -> Floats:
    """Exact, unless the old values lie where the new columns would clip them."""
    shift = np.clip((was.marks - now.marks) / now.widths, -REACH, REACH)
    stretch = np.minimum(was.widths / now.widths, REACH) * (np.abs(shift) < REACH)
    return np.vstack([shift, np.diag(stretch)])
