"""After a shift, trying a rival beside the leader to learn whether the order has changed.

With its rivals starved, a broken leader looks just like a quiet night. Only rewards from the same
hours can tell the two apart, so nothing is forgotten before those are in.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from policies.analysis.shift import Periods, Shift, others_moved
from policies.arrays import Bools, Floats

WORTH = 4.0  # a retrial waits until a broken leader would have cost so many times what it does
FIRST_SHARE, LATER_SHARE = 0.25, 0.5  # the rival's, and that while it looks the better
AHEAD, PROMISING, BEHIND = 2.5, 1.0, 1.3  # standard errors between the two
AS_BEFORE = 1.8  # the log odds that both have moved together, at which a retrial ends too
MOST_REWARDS = 120  # of the rival's. After so many the gap is small, and so is any mistake
STEADY = 1.5  # the factor within which the arm that did not shift must stay, to keep its past
# A lull that a retrial has explained is not tried again unless it is so much longer, or deeper.
LONGER, DEEPER = 6.0, 0.5
LONGER_ALONE = 2.0  # if the other arms did not move, and so it is no quiet night


@dataclass(frozen=True, slots=True)
class Lull:
    trials: float  # since it began, of all the arms
    rate: float  # the leader's


@dataclass(frozen=True, slots=True)
class Retrial:
    leader: int
    rival: int
    share: float
    # The log of the rival's rate over the leader's, if both have moved together and if not.
    together: float
    alone: float
    shifted: int  # one of the two
    others_rate: float  # what the other one's was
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
    rates = np.minimum((won + sizes) / (tried + sizes / was), was)
    if shift.arm == leader and shift.after < shift.before:
        is_rival = active & (np.arange(len(rates)) != leader)
        rival = int(np.where(is_rival, rates * (1 - 0.5 / np.sqrt(counts)), -1).argmax())
        hoped = float(rates[rival])
    elif shift.arm != leader and shift.after > shift.before:
        rival, hoped = shift.arm, shift.after
    else:
        return None
    together, alone = math.log(rates[rival] / was), math.log(hoped / now)
    others = float(rates[rival]) if shift.arm == leader else was
    lull = Lull(float(trials[shift.period :].sum()), now)
    retrial = Retrial(leader, rival, FIRST_SHARE, together, alone, shift.arm, others, lull)
    most = now * (1 + 2 * math.sqrt(sizes[leader] / lately))
    longer = LONGER_ALONE if others_moved(periods, shift) is False else LONGER
    if explained and lull.trials < longer * explained.trials and most > DEEPER * explained.rate:
        return None
    return retrial if _is_worth_it(retrial, float(counts[rival]), float(sizes[rival])) else None


def _is_worth_it(retrial: Retrial, count: float, size: float) -> bool:
    """Both sides are in rewards. A starved rival was unlucky, so it is given some benefit."""
    apart = retrial.alone - retrial.together
    if apart <= 0:
        return False
    hoped = min(retrial.alone + 1 / math.sqrt(count), apart)
    lost = retrial.lull.trials * retrial.lull.rate * math.expm1(hoped) / size
    cost = math.expm1(-retrial.together) * 2 * AS_BEFORE / apart**2
    return lost >= WORTH * (1 + cost)


def judged(retrial: Retrial, rewards: Floats, trials: Floats, sizes: Floats) -> Retrial | bool:
    """From each arm's sums since it began: whether the order has changed, or how to go on."""
    pair = [retrial.rival, retrial.leader]
    won, tried, size = rewards[pair], trials[pair], sizes[pair]
    if tried.min() < 1:
        return retrial
    # Roots make the noise of counts even, which holds better for a few than the normal curve does.
    roots = np.sqrt((won + size / 4) / tried)
    ahead = 2 * (roots[0] - roots[1]) / math.sqrt((size / tried).sum())
    counts = won / size + 0.5
    if counts[0] >= MOST_REWARDS or (ahead >= AHEAD and counts[0] > 5):
        return bool(ahead >= PROMISING)
    if ahead <= -BEHIND or (ahead < 0.5 and _odds_together(retrial, won, tried, size) >= AS_BEFORE):
        return False
    is_promising = ahead >= PROMISING and counts[0] > 3
    return replace(retrial, share=LATER_SHARE if is_promising else FIRST_SHARE)


def _odds_together(retrial: Retrial, won: Floats, tried: Floats, size: Floats) -> float:
    """Their log, from the rival's count of rewards. The leader's rate is taken as known."""
    ratios = np.exp([retrial.together, retrial.alone])
    expected = ratios * (won[1] + size[1] / 2) / tried[1] * tried[0] / size[0]
    logs = won[0] / size[0] * np.log(expected) - expected
    return float(logs[0] - logs[1])


def outdated(retrial: Retrial, rewards: Floats, trials: Floats) -> Bools:
    """After a change of order, whose past to forget: one arm's, if the other has not moved."""
    other = retrial.rival if retrial.shifted == retrial.leader else retrial.leader
    is_steady = 1 / STEADY < rewards[other] / trials[other] / retrial.others_rate < STEADY
    return np.asarray((np.arange(len(trials)) == retrial.shifted) | (not is_steady))


def explaining(retrial: Retrial, explained: Lull | None) -> Lull:
    """The longest and the deepest lull that has left the order as it was."""
    lull = retrial.lull
    if explained is None:
        return lull
    return Lull(max(lull.trials, explained.trials), min(lull.rate, explained.rate))
