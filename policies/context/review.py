"""A review chooses the columns and the prior again. The stream alone says when one is due."""

import numpy as np

from policies.arrays import Bools, Floats
from policies.context.columns import Block, Columns
from policies.context.layout import MAX_COLUMNS, arrange
from policies.context.newcomers import RECENT, newcomers_among
from policies.context.pairs import cells_for
from policies.context.sample import keys_of
from policies.context.state import WINDOW, State
from policies.context.sums import LEVEL, POSITION, REWARDS, TRIALS, Sums
from policies.context.table import starts
from policies.context.tuning import tune

# Between reviews the lessons grow by 4 plus 15%, then by 2,048, then by 3%, and at last by 32,768.
FIRST, GROWTH, STEP, LATE_GROWTH, LATE_STEP = 4, 0.15, 2048, 0.03, 32768
# One comes sooner, though not within SOONEST lessons, when a feature's values have doubled or
# FADED half-lives have gone by.
SOONEST, FADED = 16, 0.5
LARGE, SLOWEST = 5e7, 8.0  # arms × columns³, past which reviews are up to so many times rarer
YOUNG = 256  # values, up to which a feature's columns follow every change
MOST_EARLY = 0.1  # successes that are ahead of their trials, for each trial


def next_review(state: State, present: Bools, levels: Floats) -> int | None:
    """After how many of these lessons. `present` says which features each one has."""
    pace = min(max((state.reviewed_arms * state.columns.count**3 / LARGE) ** 0.5, 1.0), SLOWEST)
    step = pace * min(FIRST + GROWTH * state.reviewed, STEP)
    step = max(step, min(LATE_GROWTH * state.reviewed, LATE_STEP))
    since = state.count - state.reviewed + np.arange(1, len(levels) + 1)
    seen = np.zeros((2, present.shape[1]), dtype=np.int64)
    seen[:, : len(state.features)] = state.seen
    early = np.maximum(levels, state.level) >= state.reviewed_level + FADED
    early = np.logical_or.accumulate(early)
    if (seen[0] + present.sum(axis=0) > 2 * seen[1]).any():
        early |= (seen[0] + present.cumsum(axis=0) > 2 * seen[1]).any(axis=1)
    due = (since >= step) | (early & (since >= SOONEST * pace**2))
    return int(due.argmax()) + 1 if due.any() else None


def survey(state: State) -> None:
    """Offer the samples the lessons that they have not met, before those leave the window."""
    table, outcomes = state.latest(state.count - state.sampled)
    keys = keys_of(np.arange(state.sampled, state.count) + 1, outcomes[:, LEVEL])
    kept = outcomes[:, TRIALS] >= 0.0  # a cancel is no sign that its values are common
    keys, table, edges = keys[kept], table[kept], starts(state.features)
    positions = outcomes[kept, POSITION]
    for index, sample in enumerate(state.samples):
        values = table[:, edges[index] : edges[index + 1]]
        state.samples[index] = sample.joined(keys, positions, values)
    state.sampled = state.count


def review(state: State) -> None:
    survey(state)
    table, outcomes = state.latest(WINDOW)
    old, whole = state.columns, state.count <= WINDOW
    young = [whole or seen <= YOUNG for seen in state.seen[0]]
    latest = table[outcomes[:, TRIALS] >= 0.0]
    blocks, state.crowded = arrange(old.blocks, state.features, state.samples, latest, young)
    room = MAX_COLUMNS - 1 - sum(1 + len(block.marks) for block in blocks)
    cells = cells_for(old.cells, state.features, blocks, state.samples, state.tuning.sizes, room)
    same = len(blocks) == len(old.blocks) and all(map(Block.same, blocks, old.blocks))
    if not same or cells != old.cells:
        state.columns = Columns(state.features, blocks, cells)
        if whole:
            state.sums = Sums.empty(state.columns.count)
        else:
            state.sums.add(old.encode(table), outcomes, sign=-1.0)
            state.sums = state.sums.translated(old.translation(state.columns))
        state.sums.add(state.columns.encode(table), outcomes)
    recent = slice(-max(state.count // RECENT, 1), None)
    design, ever = state.columns.encode(table[recent]), state.sums.grams[:, 0].sum(axis=0)
    state.newcomers = newcomers_among(
        state.newcomers, state.columns, design, outcomes[recent, TRIALS], ever
    )
    sums = _in_step(state, table, outcomes) if whole else state.sums
    state.tuning = tune(
        state.tuning, state.columns, state.newcomers, sums, sums.fading(state.level)
    )
    state.reviewed, state.reviewed_level = state.count, state.level
    state.reviewed_arms, state.seen[1] = len(state.sums.squares), state.seen[0]


def _in_step(state: State, table: Floats, outcomes: Floats) -> Sums:
    """The sums of all these lessons, less the successes that are ahead of their trials, if many.

    Such a success seems to be free of noise, so every feature would seem to matter. A few are
    left in, since they make up for the trials whose successes are still to come.
    """
    tried = outcomes[outcomes[:, TRIALS] > 0.0, POSITION]
    is_early = (outcomes[:, REWARDS] != 0.0) & ~np.isin(outcomes[:, POSITION], tried)
    if is_early.sum() <= MOST_EARLY * len(tried):
        return state.sums
    sums, outcomes = Sums.empty(state.columns.count), outcomes.copy()
    outcomes[is_early, REWARDS:] = 0.0
    sums.add(state.columns.encode(table), outcomes)
    return sums
