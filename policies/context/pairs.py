"""Which pairs of categories get a column for each pair of their values."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from policies.context.columns import Block, Cell
from policies.context.inputs import Feature
from policies.context.sample import Sample
from policies.context.tuning import Sizes

CELLS = 48  # in all, since every prediction pays for them
COMMON = 0.03  # the share of its category that a value needs
LOYALTY = 4.0  # how much more promising than a pair with cells another must be, to take them


def cells_for(
    held: Sequence[Cell],
    features: Sequence[Feature],
    blocks: Sequence[Block],
    samples: Sequence[Sample],
    sizes: Sizes,
    room: int,
) -> tuple[Cell, ...]:
    """Small pairs come first, and those whose categories matter, alone or together."""
    used = {(cell.first, cell.first_mark) for cell in held}
    used |= {(cell.second, cell.second_mark) for cell in held}
    common = {}
    for index, (feature, block, sample) in enumerate(zip(features, blocks, samples, strict=True)):
        if feature.type == "category" and len(block.marks) > 1:
            shares = (sample.values == block.marks).mean(axis=0)
            marks = [
                mark
                for mark, share in zip(block.marks.tolist(), shares.tolist(), strict=True)
                if share * (2 if (index, mark) in used else 1) >= COMMON
            ]
            if len(marks) > 1:
                common[index] = marks
    paired = {(cell.first, cell.second) for cell in held}

    def promise(pair: tuple[int, int]) -> float:
        first, second = (sum(sizes.get((each, each), (0.01, 0.01))) for each in pair)
        alone = float(np.sqrt(first * second))
        worth = LOYALTY * max(alone, LOYALTY * sizes[pair][1]) if pair in paired else alone
        return worth / float(np.sqrt(len(common[pair[0]]) * len(common[pair[1]])))

    cells: list[Cell] = []
    for first, second in sorted(combinations(common, 2), key=promise, reverse=True):
        if len(cells) + len(common[first]) * len(common[second]) <= min(CELLS, room):
            cells += [Cell(first, second, *both) for both in product(common[first], common[second])]
    return tuple(sorted(cells))
