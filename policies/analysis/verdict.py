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
from typing import NamedTuple, Protocol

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


class Bets(Protocol):
    """How one kind of reward compares two arms, from sums whose first axis is its own.

    `own` and `theirs` are the two arms' sums over the stages in which both were active.
    """

    def scores(self, sums: Floats, active: Bools) -> Floats:
        """[..., a, b]: higher than [..., b, a] if a looks better than b. No guarantee needs it."""

    def better(self, own: Floats, theirs: Floats) -> Floats:
        """Log evidence that the first arm is the better."""

    def close(self, own: Floats, theirs: Floats, margin: float) -> Floats:
        """Log evidence that neither is `1 + margin` times the other: the weaker direction's."""


def judge(sums: Sums, confidence: float, margin: float) -> tuple[Ints, Ints]:
    """The `Status` and the winner (or `NO_ARM`) among the arms that are active now, shaped [...].

    `EQUIVALENT` says that no arm's rate is `1 + margin` times another's or more. It outranks
    `WINNER`: a difference that is real but inside the margin is one the owner chose to ignore.
    """
    return judge_bets(_BinaryBets(), _outcomes(sums), sums.active, confidence, margin)


def lead(sums: Sums) -> tuple[Ints, Floats]:
    """The active arm that looks best, and the log evidence that it beats each arm, [..., K]."""
    return lead_of(_BinaryBets(), _outcomes(sums), sums.active)


def _outcomes(sums: Sums) -> Floats:
    return np.stack([sums.successes, sums.successes - sums.set_aside, sums.failures])


def judge_bets(
    bets: Bets, sums: Floats, active: Bools, confidence: float, margin: float
) -> tuple[Ints, Ints]:
    """`judge` for any kind of reward, from sums shaped [its own, ..., stages, K]."""
    if active[-1].sum() < 2:
        return np.full(sums.shape[1:-2], Status.RUNNING), np.full(sums.shape[1:-2], NO_ARM)
    needed = -math.log1p(-confidence)
    leader, wins = _winner(bets, sums, active, needed + math.log(active.any(axis=0).sum()))
    close = _equivalent(bets, sums, active, needed, margin)
    status = np.select([close, wins], [Status.EQUIVALENT, Status.WINNER], Status.RUNNING)
    return status, np.where(status == Status.WINNER, leader, NO_ARM)


def shared(sums: Floats, active: Bools) -> Floats:
    """[..., a, b]: a's sum over the stages in which b was active too."""
    return np.asarray(sums.swapaxes(-1, -2) @ active.astype(float))


def lead_of(bets: Bets, sums: Floats, active: Bools) -> tuple[Ints, Floats]:
    """`lead` for any kind of reward."""
    now, scores = active[-1], bets.scores(sums, active)
    rivals = now & ~np.eye(len(now), dtype=bool)
    closest = np.where(rivals, scores - scores.swapaxes(-1, -2), np.inf).min(axis=-1)
    leader = np.where(now, closest, -np.inf).argmax(axis=-1)
    its_sums = np.take_along_axis(sums, np.asarray(leader)[None, ..., None, None], axis=-1)
    return leader, bets.better(*_pairs(its_sums[..., 0], active.T[leader], sums, active))


def _winner(bets: Bets, sums: Floats, active: Bools, needed: float) -> tuple[Ints, Bools]:
    now, (leader, evidence) = active[-1], lead_of(bets, sums, active)
    progress = _progress(evidence, needed)
    rivals = now & (np.arange(len(now)) != np.asarray(leader)[..., None])
    weakest = np.where(rivals, progress, np.inf).min(axis=-1)
    owed = np.maximum(1 - progress, 0) @ (active.any(axis=0) & ~now)
    return leader, weakest >= 1 + owed


def _equivalent(bets: Bets, sums: Floats, active: Bools, needed: float, margin: float) -> Bools:
    if not margin:
        return np.zeros(sums.shape[1:-2], dtype=bool)
    now = active[-1]
    order = np.concatenate([np.flatnonzero(now), np.flatnonzero(active.any(axis=0) & ~now)])
    sums, active = sums[..., order], active[:, order]
    weakest, owed = np.full(sums.shape[1:-2], np.inf), np.zeros(sums.shape[1:-2])
    # An arm at a time: the first nearly always settles it, which spares many arms the whole table.
    for arm in range(len(order) - 1):
        later = np.s_[..., arm + 1 :]
        own, theirs = _pairs(sums[..., arm], active[:, arm], sums[later], active[later])
        progress = _progress(bets.close(own, theirs, margin), needed)
        both_active = active[-1, arm] & active[-1][later]
        weakest = np.minimum(weakest, np.where(both_active, progress, np.inf).min(axis=-1))
        owed += np.maximum(1 - progress, 0) @ ~both_active
        if not (weakest >= 1 + owed).any():
            break
    return np.asarray(weakest >= 1 + owed)


def _pairs(own: Floats, own_active: Bools, sums: Floats, active: Bools) -> tuple[Floats, Floats]:
    """One arm's sums beside each other arm's, [..., K], over the stages that the two shared."""
    return np.einsum("...s,sk->...k", own, active), np.einsum("...s,...sk->...k", own_active, sums)


def _progress(log_wealth: Floats, needed: float) -> Floats:
    """The wealth as a share of what is needed. Far past that, its size no longer matters."""
    return np.asarray(np.exp(np.minimum(log_wealth - needed, 50)))


class _BinaryBets:
    """On all successes, those that the winner's test counts, and the failures that it counts."""

    def scores(self, sums: Floats, active: Bools) -> Floats:
        _, won, lost = sums
        return shared(won, active) + shared(lost, active).swapaxes(-1, -2)

    def better(self, own: Floats, theirs: Floats) -> Floats:
        (_, won, lost), (_, they_won, they_lost) = own, theirs
        # Each has stakes of its own: a difference is a larger part of the rarer outcome.
        by_successes = _log_wealth(won, they_won, _WINNER_STAKES, 1)
        return by_successes + _log_wealth(they_lost, lost, _WINNER_STAKES, 1)

    def close(self, own: Floats, theirs: Floats, margin: float) -> Floats:
        stakes = _EQUIVALENCE_STAKES * margin / (2 * (1 + margin))
        low, high = np.minimum(own[0], theirs[0]), np.maximum(own[0], theirs[0])
        return _log_wealth(low, high, stakes, 1 + margin)


def _log_wealth(backed: Floats, rival: Floats, stakes: Floats, payout: float) -> Floats:
    """Log evidence that `payout` times the backed arm's rate exceeds the rival's."""
    logs = backed[..., None] * np.log1p(payout * stakes) + rival[..., None] * np.log1p(-stakes)
    return np.asarray(np.logaddexp.reduce(logs, axis=-1) - math.log(len(stakes)))
