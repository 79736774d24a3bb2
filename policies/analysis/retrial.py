"""After a shift, trying the leader beside its rivals to learn whether the order has changed.

With its rivals starved, a broken leader looks just like a quiet night. Only rewards from the same
hours can tell the two apart, so nothing is forgotten before those are in.
"""

import math
from dataclasses import dataclass

import numpy as np

from policies.analysis.shift import Periods, Shift
from policies.arrays import Bools, Floats

AHEAD, BEHIND = 2.5, 2.0  # standard errors by which a rival must lead, or all must trail
AS_BEFORE = 3.0  # the log odds that everyone has moved together, at which the retrial ends too
MOST_REWARDS, SLIGHTLY_AHEAD = 500, 1.0  # after so many, the gap is small and so is any mistake
# A lull that a retrial has explained is not tried again unless it is so much longer, or deeper.
LONGER, DEEPER = 4.0, 0.6


@dataclass(frozen=True, slots=True)
class Lull:
    trials: float  # since it began, of all the arms
    rate: float  # the leader's


@dataclass(frozen=True, slots=True)
class Retrial:
    leader: int
    rivals: tuple[int, ...]
    # The log of the rivals' rate over the leader's, if all have moved together and if not.
    together: float
    alone: float
    doubt: float  # the variance of both
    lull: Lull


def proposed(
    periods: Periods, shift: Shift, leader: int, active: Bools, explained: Lull | None
) -> Retrial | None:
    """The retrial that a shift calls for, if it may have changed which arm is best."""
    rewards, trials, sizes = periods
    won, tried = rewards[: shift.period].sum(axis=0), trials[: shift.period].sum(axis=0)
    lately = rewards[shift.period :, leader].sum() + sizes[leader] / 2
    now = float(lately / max(trials[shift.period :, leader].sum(), 1.0))
    was = float((won[leader] + sizes[leader] / 2) / max(tried[leader], 1.0))
    counts = won / sizes + 1  # with one reward at the leader's rate, for arms hardly tried
    rates = (won + sizes) / (tried + sizes / was)
    if shift.arm == leader and shift.after < shift.before:
        is_rival = active & (np.minimum(rates * (1 + 1 / np.sqrt(counts)), was) > now)
        is_rival[leader] = False
        rivals, change = np.flatnonzero(is_rival), was / now
    elif shift.arm != leader and shift.after > max(shift.before, now):
        rivals, change = np.array([shift.arm]), shift.after / rates[shift.arm] * was / now
    else:
        return None
    lull = Lull(float(trials[shift.period :].sum()), now)
    most = now * (1 + 2 * math.sqrt(sizes[leader] / lately))
    is_explained = (
        explained and lull.trials < LONGER * explained.trials and most > DEEPER * explained.rate
    )
    if is_explained or not len(rivals):
        return None
    together = math.log(rates[rivals].mean() / was)
    doubt = float((rates**2 / counts)[rivals].sum() / rates[rivals].sum() ** 2)
    return Retrial(
        leader, tuple(rivals.tolist()), together, together + math.log(change), doubt, lull
    )


def has_changed(retrial: Retrial, rewards: Floats, trials: Floats, sizes: Floats) -> bool | None:
    """From each arm's sums since the retrial began. None while it is too early to say."""
    leader, rivals = retrial.leader, list(retrial.rivals)
    # Each rival, and last all of them as one.
    won, tried = (np.append(each[rivals], each[rivals].sum()) for each in (rewards, trials))
    size = np.append(sizes[rivals], sizes[rivals].max())
    if trials[leader] < 1 or tried[-1] < 1:
        return None
    tried = np.maximum(tried, 1.0)
    # Roots make the noise of counts even, which holds better for a few than the normal curve does.
    gap = np.sqrt(won / tried) - math.sqrt(rewards[leader] / trials[leader])
    pooled = (won + rewards[leader]) / (tried + trials[leader])
    ahead = 2 * gap / np.sqrt(size / tried + sizes[leader] / trials[leader])
    ahead = np.where(pooled * np.minimum(tried, trials[leader]) >= 2 * size, ahead, 0.0)
    counts = won[-1] / size[-1] + 0.5, rewards[leader] / sizes[leader] + 0.5
    bar = math.sqrt(AHEAD**2 + 2 * math.log(len(rivals)))
    if ahead.max() >= bar:
        return True
    if sum(counts) >= MOST_REWARDS:
        return bool(ahead.max() >= bar - AHEAD + SLIGHTLY_AHEAD)
    seen = math.log(counts[0] * size[-1] / tried[-1] * trials[leader] / (counts[1] * sizes[leader]))
    variance = retrial.doubt + 1 / counts[0] + 1 / counts[1]
    odds = ((seen - retrial.alone) ** 2 - (seen - retrial.together) ** 2) / (2 * variance)
    return False if ahead.max() <= -BEHIND or (odds >= AS_BEFORE and ahead.max() < 1) else None


def explaining(retrial: Retrial, explained: Lull | None) -> Lull:
    """The longest and the deepest lull that has left the order as it was."""
    lull = retrial.lull
    if explained is None:
        return lull
    return Lull(max(lull.trials, explained.trials), min(lull.rate, explained.rate))
