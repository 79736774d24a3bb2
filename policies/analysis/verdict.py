"""Whether an experiment has a winner, by a test that may be read after every reward.

Each success adds its `weight` to its arm's sum. Both verdicts are bets on those sums that cannot
be expected to gain while the verdict is false; docs/verdict.md has the proof.

>>> sums = Sums.of_successes(np.array([[500.0, 520.0], [500.0, 700.0], [9e4, 9e4]]))
>>> status, arm = judge(sums, 0.95, 0.02)
>>> [Status(code).name for code in status], arm.tolist()
(['RUNNING', 'WINNER', 'EQUIVALENT'], [-1, 1, -1])
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from policies.arrays import Bools, Floats, Ints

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


class Sums(NamedTuple):
    """Weighted outcomes by stage and arm, shaped [..., stages, K]. The last is the present."""

    successes: Floats
    # While failures are the rarer outcome, the winner's test counts those in place of successes.
    set_aside: Floats  # the successes of that time
    failures: Floats
    active: Bools  # [stages, K]. The sums are 0 where this is false

    @classmethod
    def of_successes(cls, successes: Floats) -> "Sums":
        """One stage, from [..., K]."""
        only = successes[..., None, :]
        return cls(only, 0 * only, 0 * only, np.ones((1, successes.shape[-1]), dtype=bool))


def judge(sums: Sums, confidence: float, margin: float) -> tuple[Ints, Ints]:
    """The `Status` and the winner (or `NO_ARM`) among the arms that are active now, shaped [...].

    `EQUIVALENT` says that no arm's rate is `1 + margin` times another's or more. It outranks
    `WINNER`: a difference that is real but inside the margin is one the owner chose to ignore.
    """
    active, leading = sums.active[-1], sums.successes.shape[:-2]
    if active.sum() < 2:
        return np.full(leading, Status.RUNNING), np.full(leading, NO_ARM)
    members, needed = np.asarray(sums.active.any(axis=0)), -math.log1p(-confidence)
    leader, wins = _winner(sums, active, members, needed + math.log(members.sum()))
    close = _equivalent(sums, active, members, needed, margin)
    status = np.select([close, wins], [Status.EQUIVALENT, Status.WINNER], Status.RUNNING)
    return status, np.where(status == Status.WINNER, leader, NO_ARM)


def _winner(sums: Sums, active: Bools, members: Bools, needed: float) -> tuple[Ints, Bools]:
    # [a, b] speaks for a against b: a's successes, and b's failures, while both were active.
    won = _shared(sums.successes - sums.set_aside, sums.active)
    lost = _shared(sums.failures, sums.active).swapaxes(-1, -2)
    rivals, gains = active & ~np.eye(len(active), dtype=bool), won + lost
    closest = np.where(rivals, gains - gains.swapaxes(-1, -2), np.inf).min(axis=-1)
    leader = np.where(active, closest, -np.inf).argmax(axis=-1)
    at = np.asarray(leader)[..., None, None]

    def log_wealth(table: Floats) -> Floats:
        own = np.take_along_axis(table, at, axis=-2)[..., 0, :]
        return _log_wealth(own, np.take_along_axis(table, at, axis=-1)[..., 0], _WINNER_STAKES, 1)

    # Each has stakes of its own: a difference is a larger part of the rarer outcome.
    progress = _progress(log_wealth(won) + log_wealth(lost), needed)
    weakest = np.where(rivals[leader], progress, np.inf).min(axis=-1)
    owed = np.maximum(1 - progress, 0) @ (members & ~active)
    return leader, weakest >= 1 + owed


def _equivalent(sums: Sums, active: Bools, members: Bools, needed: float, margin: float) -> Bools:
    stakes = _EQUIVALENCE_STAKES * margin / (2 * (1 + margin))
    gains, others = _shared(sums.successes, sums.active), ~np.eye(len(active), dtype=bool)

    def progress(own: Floats, theirs: Floats) -> Floats:
        """Of the harder of a pair's two directions."""
        low, high = np.minimum(own, theirs), np.maximum(own, theirs)
        return _progress(_log_wealth(low, high, stakes, 1 + margin), needed)

    # One arm's pairs nearly always settle it, which spares many arms the whole table.
    first = int(active.argmax())
    row = progress(gains[..., first, :], gains[..., first])[..., active & others[first]]
    if not (row >= 1).all(axis=-1).any():
        return np.zeros(gains.shape[:-2], dtype=bool)
    pairs, both_active = progress(gains, gains.swapaxes(-1, -2)), np.outer(active, active)
    with_paused = np.triu(np.outer(members, members) & ~both_active, 1)
    owed = np.maximum(1 - pairs[..., with_paused], 0).sum(axis=-1)
    return np.asarray(pairs[..., both_active & others].min(axis=-1) >= 1 + owed)


def _shared(sums: Floats, active: Bools) -> Floats:
    """[..., a, b]: a's sum over the stages in which b was active too."""
    return np.asarray(sums.swapaxes(-1, -2) @ active.astype(float))


def _progress(log_wealth: Floats, needed: float) -> Floats:
    """The wealth as a share of what is needed. Far past that, its size no longer matters."""
    return np.asarray(np.exp(np.minimum(log_wealth - needed, 50)))


def _log_wealth(backed: Floats, rival: Floats, stakes: Floats, payout: float) -> Floats:
    """Log evidence that `payout` times the backed arm's rate exceeds the rival's."""
    logs = backed[..., None] * np.log1p(payout * stakes) + rival[..., None] * np.log1p(-stakes)
    return np.asarray(np.logaddexp.reduce(logs, axis=-1) - math.log(len(stakes)))
