"""The verdict's evidence, in stages. A stage ends when the active arms change, or the pinned one.

The store sums the present stage. The earlier ones move into the record.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats

MOST_CELLS = 5_000  # stages × arms, so that a record stays small


@dataclass(frozen=True, slots=True)
class Stage:
    arms: tuple[int, ...]  # those that were active
    sums: tuple[tuple[float, ...], ...]  # for each, as the reward model has them

    @classmethod
    def of(cls, arms: tuple[int, ...], sums: Floats) -> "Stage":
        """From a row of sums for every arm."""
        return cls(arms, tuple(map(tuple, sums[list(arms)].tolist())))

    def rows(self, arms: int, width: int) -> Floats:
        rows = np.zeros((arms, width))
        rows[list(self.arms)] = np.reshape(self.sums, (-1, width))
        return rows


def added(stages: tuple[Stage, ...], new: Stage, arms: int) -> tuple[Stage, ...]:
    """Stages with the same arms are one. Past the room, the two oldest keep the arms they share."""
    kept, shape = list(stages), (arms, len(new.sums[0]))
    same = next((each for each in kept if each.arms == new.arms), None)
    if same:
        kept.remove(same)
    kept.append(_joined(same, new, shape) if same else new)
    while len(kept) > 1 and sum(len(each.arms) for each in kept) > MOST_CELLS:
        kept[:2] = [_joined(kept[0], kept[1], shape)]
    return tuple(kept)


def among(stages: tuple[Stage, ...], rows: Mapping[int, int]) -> tuple[Stage, ...]:
    """With only these arms, each at its new row."""
    kept: dict[tuple[int, ...], Stage] = {}
    for stage in stages:
        sums = {rows[k]: each for k, each in zip(stage.arms, stage.sums, strict=True) if k in rows}
        if len(sums) > 1:
            new = Stage(tuple(sums), tuple(sums.values()))
            same = kept.pop(new.arms, None)
            kept[new.arms] = _joined(same, new, (len(rows), len(new.sums[0]))) if same else new
    return tuple(kept.values())


def _joined(one: Stage, other: Stage, shape: tuple[int, int]) -> Stage:
    shared = tuple(sorted(set(one.arms) & set(other.arms)))
    return Stage.of(shared, one.rows(*shape) + other.rows(*shape))
