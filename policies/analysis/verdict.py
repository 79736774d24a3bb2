"""Whether an experiment has a winner, by a test that may be read after every reward.

Each success adds its `weight` to its arm's total. Both verdicts are bets on those totals that
cannot be expected to gain while the verdict is false; docs/verdict.md has the proof.

>>> status, arm = judge(np.array([[500.0, 520.0], [500.0, 700.0], [9e4, 9e4]]), 0.95, 0.02)
>>> [Status(code).name for code in status], arm.tolist()
(['RUNNING', 'WINNER', 'EQUIVALENT'], [-1, 1, -1])
"""

import math
from enum import IntEnum

import numpy as np

from policies.arrays import Floats, Ints

NO_ARM = -1

# A stake of s is the best bet on a relative difference of about 2s.
_WINNER_STAKES = 0.01 * 2.0 ** np.arange(7)
# As parts of the best stake on equal arms. The smaller ones suit arms that differ a little.
_EQUIVALENCE_STAKES = np.array([0.25, 0.5, 1.0])


class Status(IntEnum):
    RUNNING = 0
    WINNER = 1
    EQUIVALENT = 2


def weight(propensity: float, smallest: float) -> float:
    """What a decision's success adds to its arm, given the smallest propensity of any arm."""
    return smallest / propensity if propensity else 0.0


def judge(weights: Floats, confidence: float, margin: float) -> tuple[Ints, Ints]:
    """The `Status` and the winner (or `NO_ARM`), shaped [...], from the active arms' [..., K].

    `EQUIVALENT` says that no arm's rate is `1 + margin` times another's or more. It outranks
    `WINNER`: a difference that is real but inside the margin is one the owner chose to ignore.
    """
    *leading, arms = weights.shape
    if arms < 2:
        return np.full(leading, Status.RUNNING), np.full(leading, NO_ARM)
    ranked = np.sort(weights, axis=-1)
    last, second, first = ranked[..., 0], ranked[..., -2], ranked[..., -1]
    needed = -math.log1p(-confidence)

    wins = _log_wealth(first, second, _WINNER_STAKES, 1.0) >= needed + math.log(arms)
    # Every pair must pass, and last against first is the hardest.
    stakes = _EQUIVALENCE_STAKES * margin / (2 * (1 + margin))
    close = _log_wealth(last, first, stakes, 1 + margin) >= needed

    status = np.select([close, wins], [Status.EQUIVALENT, Status.WINNER], Status.RUNNING)
    return status, np.where(status == Status.WINNER, weights.argmax(axis=-1), NO_ARM)


def _log_wealth(backed: Floats, rival: Floats, stakes: Floats, payout: float) -> Floats:
    """Log evidence that `payout` times the backed arm's rate exceeds the rival's."""
    logs = backed[..., None] * np.log1p(payout * stakes) + rival[..., None] * np.log1p(-stakes)
    return np.asarray(np.logaddexp.reduce(logs, axis=-1) - math.log(len(stakes)))
