"""Which columns each feature gets: a number's knots, a vector's scales, a category's values."""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Floats
from policies.context.columns import EMPTY, Block
from policies.context.inputs import Feature
from policies.context.sample import Sample
from policies.context.table import starts

MAX_COLUMNS = 384
RAMPS = 6  # for a number, while there is room
TAIL = 0.01  # of a number's values lie beyond each of its outer knots
STALE = 0.1  # the share of a number's values that new knots must serve better than the old
VALUES = 128  # of one category that can have columns
COMMON = 1 / 256  # the share that earns a value a column, once its category is crowded
LOYALTY = 2.0  # how much commoner than a value with a column another must be, to take it


def arrange(
    held_blocks: Sequence[Block],
    features: Sequence[Feature],
    samples: Sequence[Sample],
    latest: Floats,
    young: Sequence[bool],
) -> tuple[list[Block], tuple[int, ...]]:
    """The blocks to go on with, and the categories that are crowded.

    A feature that is not `young` keeps its columns until they are plainly wrong, because the sums
    of lessons that are no longer at hand can be moved to new ones only roughly.
    """
    blocks = [*held_blocks, *[EMPTY] * (len(features) - len(held_blocks))]
    kinds = [feature.type for feature in features]
    spare = MAX_COLUMNS - 1 - sum(1 + size for _, size in features)
    if "category" in kinds:
        spare //= 3
    ramps = min(RAMPS, 1 + max(spare, 0) // max(kinds.count("number"), 1))
    claims = {}
    for index, (kind, start) in enumerate(zip(kinds, starts(features), strict=False)):
        values, held = samples[index].values, blocks[index]
        if not len(values):
            continue
        if kind == "category":
            claims[index] = _claims(held.marks, values[:, 0], latest[:, start])
            blocks[index] = EMPTY
        elif kind == "number":
            blocks[index] = _cut(EMPTY if young[index] else held, np.sort(values[:, 0]), ramps)
        else:
            blocks[index] = _scale(EMPTY if young[index] else held, values)
    room = MAX_COLUMNS - 1 - sum(1 + len(block.marks) for block in blocks)
    crowded = []
    shares = np.concatenate([np.empty(0), *(share for _, share, _ in claims.values())])
    granted = np.argsort(np.argsort(-shares, kind="stable")) < room
    for index, (marks, _, overflows) in claims.items():
        own, granted = granted[: len(marks)], granted[len(marks) :]
        blocks[index] = Block(marks[own], np.ones(np.count_nonzero(own)))
        lately = latest[:, starts(features)[index]]
        is_served = np.isin(lately[~np.isnan(lately)], marks[own]).all()
        if (overflows or not own.all()) and not is_served:
            crowded.append(index)
    return blocks, tuple(crowded)


def _claims(held: Floats, sample: Floats, latest: Floats) -> tuple[Floats, Floats, bool]:
    """The values that deserve a column, the strength of each claim, and whether others did too."""
    tallies = [np.unique(seen[~np.isnan(seen)], return_counts=True) for seen in (sample, latest)]
    values = np.unique(np.concatenate([held, *(found for found, _ in tallies)]))
    count, share = np.zeros((2, len(values)))
    for found, times in tallies:
        at = values.searchsorted(found)
        count[at] = np.maximum(count[at], times)
        share[at] = np.maximum(share[at], times / max(times.sum(), len(sample)))
    holds = np.zeros(len(values), dtype=bool)
    holds[values.searchsorted(held)] = True
    share[holds] *= LOYALTY
    crowded = len(values) > VALUES
    if crowded:
        wanted = (share >= COMMON) & (count >= np.where(holds, 3, 6))
        wanted[np.argsort(-share, kind="stable")[VALUES:]] = False
    else:
        wanted = holds | (count >= 2)
    return values[wanted], share[wanted], crowded


def _cut(held: Block, ordered: Floats, ramps: int) -> Block:
    values, counts = np.unique(ordered, return_counts=True)
    # A value that fills many quantiles, as 0 often does, must leave knots for the others.
    weights = counts.astype(float)
    for _ in range(4):
        weights = np.minimum(weights, max(weights.sum() / ramps, 1.0))
    ranks = np.cumsum(weights) / weights.sum()
    knots = values
    if len(values) > ramps + 1:
        knots = np.unique(values[ranks.searchsorted(np.linspace(TAIL, 1 - TAIL, ramps + 1))])
    if len(knots) == 1:
        # The knot records the constant, for the day when other values come.
        fresh = Block(knots, np.maximum(np.abs(knots) * 1e-12, 1e-300))
    else:
        fresh = Block(knots[:-1], np.diff(knots))

    def coarseness(block: Block) -> float:
        """The share of the values that lie beyond an end, or overfill one ramp."""
        below = np.append(0.0, ranks)
        shares = np.append(below[values.searchsorted(block.knots)], 1.0)
        shares -= np.append(0.0, below[values.searchsorted(block.knots, side="right")])
        return float(max(shares[0], shares[-1], shares[1:-1].max() - 1 / ramps))

    fits = 0 < len(held.marks) <= ramps and coarseness(held) < coarseness(fresh) + STALE
    return held if fits else fresh


def _scale(held: Block, values: Floats) -> Block:
    ordered = np.sort(values, axis=0)
    trim = (len(values) + 40) // 50
    low, high = ordered[trim], ordered[-1 - trim]
    # An entry that is nearly always the same has only its rare values to give it a scale.
    flat = low == high
    span = np.where(flat, ordered[-1] - ordered[0], high - low)
    span[span < 1e-300] = 1e-300
    inner = (np.clip(values, low, high) - low) / span
    centre = low + span * inner.mean(axis=0)
    spread = span * np.where(flat, 0.5, inner.std(axis=0)).clip(0.1)
    if len(held.marks):
        fits = (np.abs(centre - held.marks) <= held.widths) & (spread / 2 <= held.widths)
        fits &= flat | (held.widths / 4 <= spread)
        centre, spread = np.where(fits, held.marks, centre), np.where(fits, held.widths, spread)
    return Block(centre, spread)
