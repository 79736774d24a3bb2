"""What each feature adds to the choice of arm.

Hiding one feature at a time would find that a country does not matter, because the currency says
the same, and the other way round. So they are hidden one after another, in a few orders, and each
is credited with its average part of the loss: an estimate of its Shapley value.
"""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Floats
from policies.context.columns import Columns

ORDERS = 4  # each is also taken backwards
SLIGHT = 0.5  # standard errors. A feature that moves no gap between arms by more is left out
CLEAR = 1.5  # standard errors. Among tied arms any trifle changes the best, so less is no loss


def importance(columns: Columns, design: Floats, coefficients: Floats, doubt: Floats) -> Floats:
    """Shaped [2, features]: the share of best arms that each changes, and the reward that gains."""
    score, rows = design @ coefficients, np.arange(len(design))
    best = score.argmax(axis=1)
    gaps = score[rows, best, None] - score
    errors = np.sqrt(doubt[rows, best, None] + doubt)
    plain = design[:, : columns.plain]
    average = plain.mean(axis=0)

    def score_without(hidden: Sequence[int]) -> Floats:
        blind = plain.copy()
        for feature in hidden:
            blind[:, columns.spans[feature]] = average[columns.spans[feature]]
        return columns.crossed(blind) @ coefficients

    def matters(feature: int) -> bool:
        blind = score_without([feature])
        return bool((np.abs(blind[rows, best, None] - blind - gaps) > SLIGHT * errors).any())

    def loss_without(hidden: Sequence[int]) -> Floats:
        chosen = score_without(hidden).argmax(axis=1)
        real = gaps[rows, chosen] > CLEAR * errors[rows, chosen]
        return np.array([real.mean(), (gaps[rows, chosen] * real).mean()])

    parts = np.zeros((2, len(columns.spans)))
    features = list(filter(matters, range(len(columns.spans))))
    generator = np.random.default_rng(0)
    for _ in range(ORDERS if features else 0):
        forwards = generator.permutation(features).tolist()
        for order in forwards, forwards[::-1]:
            losses = [loss_without(order[: count + 1]) for count in range(len(order))]
            parts[:, order] += np.diff(losses, axis=0, prepend=0.0).T
    return np.maximum(parts / (2 * ORDERS), 0.0)
