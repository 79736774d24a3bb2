"""A race: the arms share the traffic evenly, and each is dropped once the leader has beaten it.

docs/verdict.md has the proof. Of three arms, the second leads and the third is beaten:

>>> from policies.analysis.verdict import Sums, lead
>>> sums = Sums.of_successes(np.array([500.0, 520.0, 350.0]))
>>> leader, evidence = lead(sums)
>>> int(leader), beaten(evidence, sums.active, confidence=0.95).tolist()
(1, [False, False, True])
"""

import math

import numpy as np

from policies.arrays import Bools, Floats

MIXING = 1.5  # the log evidence that the bets lose by not knowing the best stake
LEAST_REWARDS = 20  # before the traffic that is needed can be guessed at


def threshold(active: Bools, confidence: float) -> float:
    """The log evidence that drops an arm. `active` is [stages, K]: all who ever raced count."""
    rivals = max(int(active.any(axis=0).sum()) - 1, 1)
    return math.log(2 * rivals / (1 - confidence))


def beaten(evidence: Floats, active: Bools, confidence: float) -> Bools:
    """Which arms leave the race, given the leader's log evidence against each."""
    return np.asarray(active[-1] & (evidence >= threshold(active, confidence)))


def decisions_needed(
    means: Floats, noise: Floats, trials: Floats, wanted: Floats, confidence: float, margin: float
) -> float:
    """How many more the race should take, if the means are about what they seem.

    The arrays are of the arms in the race, the leader first. `noise` is the mean square of what a
    decision adds to a bet, and `wanted` is the log evidence that each rival still needs to go.
    """
    gaps, spread = np.abs(means[0] - means[1:]), noise[0] + noise[1:]
    errors = np.sqrt(noise[0] / trials[0] + noise[1:] / trials[1:])
    # A bet at the best stake gains gap² / 2 spread with each decision of both arms.
    to_drop = 2 * spread * np.maximum(wanted[1:], 0) / np.maximum(gaps, errors) ** 2
    room = np.maximum(margin * means[0] - gaps, 1e-6 * means[0])
    to_tie = 2 * spread * (MIXING - math.log1p(-confidence)) / room**2
    each = np.minimum(to_drop, np.maximum(to_tie - trials[1:], 0.1 * to_tie))
    return float(each.sum() + each.max())
