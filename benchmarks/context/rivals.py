"""LinUCB and Vowpal Wabbit, which are both given numbers standardised in hindsight."""

from typing import NamedTuple

import numpy as np

from policies.arrays import Floats, Ints
from simulator.context.table import ContextTable


class Wabbit(NamedTuple):
    options: str
    cost_of_nothing: float  # a reward of 1 costs 1 less


WABBITS = {
    "VW, ε 0.05": Wabbit("--epsilon 0.05", 0.0),
    "VW, SquareCB": Wabbit("--squarecb", 0.0),
    "VW, greedy": Wabbit("--first 2 --epsilon 0", 1.0),
}
WIDTHS = {"LinUCB, α 1": 1.0, "LinUCB, α 0.25": 0.25}


def design(table: ContextTable) -> Floats:
    """A column for each number, and for each value of a category."""
    parts = []
    for values in table.contexts:
        if isinstance(values, np.ndarray):
            numbers = values.reshape(len(values), -1)
            spread = np.maximum(np.nanstd(numbers, axis=0), 1e-12)
            parts.append(np.nan_to_num((numbers - np.nanmean(numbers, axis=0)) / spread))
        else:
            found, places = np.unique([str(each) for each in values], return_inverse=True)
            parts.append(np.eye(len(found))[places])
    return np.hstack(parts)


def linucb(table: ContextTable, width: float, seed: int) -> Ints:
    """Disjoint ridge regressions (Li, Chu, Langford and Schapire, 2010). Ties are drawn."""
    generator, (rows, arms) = np.random.default_rng(seed), table.rewards.shape
    contexts = np.column_stack([np.ones(rows), design(table)])
    inverses = np.tile(np.eye(contexts.shape[1]), (arms, 1, 1))
    moments, chosen = np.zeros((arms, contexts.shape[1])), np.zeros(rows, dtype=np.int64)
    for row, context in enumerate(contexts):
        leaning = inverses @ context
        doubt = leaning @ context
        bounds = np.vecdot(leaning, moments) + width * np.sqrt(doubt)
        arm = chosen[row] = np.argmax(bounds + 1e-9 * generator.random(arms))
        inverses[arm] -= np.outer(leaning[arm], leaning[arm]) / (1.0 + doubt[arm])
        moments[arm] += table.rewards[row, arm] * context
    return chosen


def vowpal_wabbit(table: ContextTable, setting: Wabbit, seed: int) -> Ints:
    from vowpalwabbit import Workspace

    generator, (rows, arms) = np.random.default_rng(seed), table.rewards.shape
    learner = Workspace(f"--cb_explore_adf -q sa --quiet --random_seed {seed} {setting.options}")
    chosen = np.zeros(rows, dtype=np.int64)
    for row, context in enumerate(design(table)):
        named = " ".join(f"x{at}:{context[at]:.6g}" for at in np.flatnonzero(context))
        lines = [f"shared |s {named}", *(f"|a arm{arm}" for arm in range(arms))]
        chances = np.array(learner.predict(lines))
        arm = chosen[row] = generator.choice(arms, p=chances / chances.sum())
        cost = setting.cost_of_nothing - table.rewards[row, arm]
        lines[1 + arm] = f"0:{cost}:{chances[arm]} {lines[1 + arm]}"
        learner.learn(lines)
    learner.finish()
    return chosen
