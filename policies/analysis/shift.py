"""Whether an arm's rate has plainly changed: the best split of its periods into before and after.

The first arm falls from 10% to 3%, and the second is hardly served:

>>> trials = np.tile([1000.0, 5.0], (6, 1))
>>> rewards = trials * np.array([[0.1, 0.08]] * 4 + [[0.03, 0.08]] * 2)
>>> periods = Periods(rewards, trials, np.ones(2))
>>> [shift] = shifts(periods)
>>> shift.arm, shift.period, round(shift.after, 2), others_moved(periods, shift)
(0, 4, 0.03, None)
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from policies.arrays import Floats

LEAST_CHANGE = 1.2  # the higher rate over the lower
# Of all trials. An earlier change is history, and little of the evidence is from before.
LATEST = 0.8
# The log likelihood ratio for one arm with few rewards; more of either offer more chances.
NEEDED = 8.0
CLEAR = 2.5  # and that for a statement about the other arms


class Periods(NamedTuple):
    rewards: Floats  # [periods, K]
    trials: Floats
    sizes: Floats  # [K]: a sum of rewards over this is as noisy as a count of successes


class Shift(NamedTuple):
    arm: int
    period: int  # the first one after it
    before: float  # the mean reward
    after: float
    evidence: float
    needed: float = NEEDED  # the evidence that it had to reach


def shifts(periods: Periods) -> list[Shift]:
    """At most one for each arm, the plainest first."""
    if len(periods.trials) < 2:
        return []
    won, tried = (periods.rewards / periods.sizes).cumsum(axis=0), periods.trials.cumsum(axis=0)
    won_after, tried_after = np.maximum(won[-1] - won[:-1], 0), tried[-1] - tried[:-1]
    before, after = _rate(won[:-1], tried[:-1]), _rate(won_after, tried_after)
    evidence = two_rates(won[:-1], tried[:-1], won_after, tried_after)
    is_large = np.maximum(before, after) >= LEAST_CHANGE * np.minimum(before, after)
    is_late = tried_after.sum(axis=1, keepdims=True) <= LATEST * tried[-1].sum()
    evidence *= is_large & is_late & (tried[:-1] >= 1) & (tried_after >= 1)
    found, enough = [], needed(periods)
    for arm in np.flatnonzero(evidence.max(axis=0) >= enough).tolist():
        last, size = int(evidence[:, arm].argmax()), float(periods.sizes[arm])
        rates = size * float(before[last, arm]), size * float(after[last, arm])
        found.append(Shift(arm, last + 1, *rates, float(evidence[last, arm]), float(enough[arm])))
    return sorted(found, key=lambda each: -each.evidence)


def needed(periods: Periods) -> Floats:
    """The evidence at which each arm has a shift."""
    won = periods.rewards.sum(axis=0) / periods.sizes
    return np.asarray(NEEDED + math.log(len(periods.sizes)) + 0.5 * np.log1p(won / 10))


def two_rates(won: Floats, tried: Floats, won_after: Floats, tried_after: Floats) -> Floats:
    """The log likelihood ratio of a rate before and another after, over one for both."""
    apart = xlogy(won, _rate(won, tried)) + xlogy(won_after, _rate(won_after, tried_after))
    return np.asarray(apart - xlogy(won + won_after, _rate(won + won_after, tried + tried_after)))


def others_moved(periods: Periods, shift: Shift) -> bool | None:
    """Whether they changed as this arm did, or None if they are served too little to tell."""
    won, trials = periods.rewards / periods.sizes, periods.trials
    factor = min(max(_factor(shift), 0.05), 20.0)
    earlier, later = trials[: shift.period].sum(axis=0), trials[shift.period :].sum(axis=0)
    # Given its rewards in all, how an arm's fall on the two sides does not depend on its rate.
    thinned = _rate(earlier + factor * later, earlier + later)
    odds = won[shift.period :].sum(axis=0) * math.log(factor) - won.sum(axis=0) * np.log(thinned)
    total = float(np.delete(odds, shift.arm).sum())
    return total > 0 if abs(total) >= CLEAR else None


def _factor(shift: Shift) -> float:
    return shift.after / shift.before if shift.before else math.inf


def _rate(won: Floats, tried: Floats) -> Floats:
    return np.asarray(np.maximum(won, 1e-12) / np.maximum(tried, 1e-12))
