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

    @property
    def knots(self) -> Floats:
        return np.append(self.marks, self.marks[-1] + self.widths[-1])

    def same(self, other: "Block") -> bool:
        return np.array_equal(self.marks, other.marks) and np.array_equal(self.widths, other.widths)


EMPTY = Block(np.empty(0), np.empty(0))


class Cell(NamedTuple):
    """A column for the contexts in which two categories have these two values."""

    first: int
    second: int
    first_mark: float
    second_mark: float


class Columns:
    """A constant, then each feature's block, then the cells."""

    def __init__(
        self,
        features: Sequence[Feature] = (),
        blocks: Sequence[Block] = (),
        cells: Sequence[Cell] = (),
    ) -> None:
        self.features, self.blocks, self.cells = tuple(features), tuple(blocks), tuple(cells)
        self.spans: list[slice] = []
        # Each column's place in the table, mark, width, least and most, and whether it is a match.
        rows = [(0.0, 0.0, 1.0, 1.0, 1.0, False)]
        for (kind, _), block, start in zip(features, blocks, starts(features), strict=False):
            self.spans.append(slice(len(rows), len(rows) + 1 + len(block.marks)))
            rows.append((start, 0.0, 1.0, 1.0, 1.0, False))
            for entry, (mark, width) in enumerate(zip(*block, strict=True)):
                if kind == "vector":
                    rows.append((start + entry, mark, width, -REACH, REACH, False))
                elif kind == "number":
                    rows.append((start, mark, width, 0.0, 1.0, False))
                else:
                    rows.append((start, mark, 1.0, -1.0, 1.0, True))
        self.plain, self.count = len(rows), len(rows) + len(cells)
        at, self._marks, self._widths, self._least, self._most, matches = np.array(rows).T.copy()
        self._places, self._matches = at.astype(np.intp), matches.astype(bool)
        self._firsts = np.array([self.of_value(cell.first, cell.first_mark) for cell in cells])
        self._seconds = np.array([self.of_value(cell.second, cell.second_mark) for cell in cells])

    def encode(self, table: Floats) -> Floats:
        if not self.features:
            return np.ones((len(table), 1))
        plain = table.take(self._places, axis=1)
        plain -= self._marks
        with np.errstate(over="ignore", under="ignore"):
            plain /= self._widths
        np.maximum(plain, self._least, out=plain)
        np.minimum(plain, self._most, out=plain)
        plain = np.where(self._matches, plain == 0.0, plain)
        plain[np.isnan(plain)] = 0.0
        plain[:, 0] = 1.0
        return self.crossed(plain)

    def crossed(self, plain: Floats) -> Floats:
        """The whole design, from its columns before the cells."""
        if not self.cells:
            return plain
        cells = plain.take(self._firsts, axis=1) * plain.take(self._seconds, axis=1)
        return np.concatenate([plain, cells], axis=1)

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
        for at, cell in enumerate(self.cells, self.plain):
            if cell in new.cells:
                matrix[at, new.plain + new.cells.index(cell)] = 1.0
        return matrix

    def of_value(self, feature: int, mark: float) -> int:
        return int(self.spans[feature].start + 1 + self.blocks[feature].marks.searchsorted(mark))


def _recut(was: Block, now: Block) -> Floats:
    """Exact at the old knots, and straight between them."""
    heights = np.clip((was.knots[:, None] - now.marks) / now.widths, 0.0, 1.0)
    return np.diff(heights, axis=0, prepend=0.0)


def _moved(was: Block, now: Block) -> Floats:
    """Exact, unless the old values lie where the new columns would clip them."""
    shift = np.clip((was.marks - now.marks) / now.widths, -REACH, REACH)
    stretch = np.minimum(was.widths / now.widths, REACH) * (np.abs(shift) < REACH)
    return np.vstack([shift, np.diag(stretch)])
