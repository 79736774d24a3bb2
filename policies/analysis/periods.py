"""Each arm's rate had all arms been shown the same mix of periods.

A bandit leaves most arms with few trials or none in most periods, so averaging the periods' own
rates would be all noise. Instead, successes are fitted as trials × the period's level × the arm's
rate, and each arm is then given the level of the traffic as a whole.

The second arm is better on both days, but had its traffic on the bad one:

>>> successes, trials = np.array([[900, 110], [20, 270.0]]), np.array([[9, 1], [1, 9]]) * 1000.0
>>> (successes.sum(axis=0) / trials.sum(axis=0)).tolist()
[0.092, 0.038]
>>> rates = weighted_rates(successes, trials)
>>> rates.round(3).tolist(), reversal(successes, trials, rates)
([0.062, 0.072], (0, 1))
"""

import numpy as np

from policies.arrays import Floats

# Pulls a period's level towards the usual one. That settles arms that never shared a period.
PRIOR_SUCCESSES = 0.1
MOST_ROUNDS, TOLERANCE = 500, 1e-6
# High, because the state is read again and again and every arm is a candidate.
STANDARD_ERRORS = 4.0


def weighted_rates(successes: Floats, trials: Floats) -> Floats:
    """From counts shaped [periods, arms]. An arm with no trials has the rate NaN."""
    by_arm, by_period, traffic = successes.sum(axis=0), successes.sum(axis=1), trials.sum(axis=1)
    tried = trials.sum(axis=0) > 0
    if not tried.any():
        return np.full(len(tried), np.nan)
    levels = np.ones(len(trials))
    for _ in range(MOST_ROUNDS):
        rates = _ratio(by_arm, levels @ trials)
        previous = levels
        levels = (by_period + PRIOR_SUCCESSES) / (trials @ rates + PRIOR_SUCCESSES)
        levels /= levels @ traffic / traffic.sum()
        if np.abs(levels / previous - 1).max() < TOLERANCE:
            break
    return np.where(tried, np.minimum(rates, 1.0), np.nan)


def reversal(successes: Floats, trials: Floats, weighted: Floats) -> tuple[int, int] | None:
    """The arm that leads when pooled, and one that passes it when weighted, if not by chance."""
    won = successes.sum(axis=0)
    if not won.any():
        return None
    pooled = _ratio(won, trials.sum(axis=0))
    # By a cautious rate, or the lead would go to some arm with one lucky trial.
    leader = int(np.argmax(_ratio(won - 2 * np.sqrt(won), trials.sum(axis=0))))
    rivals = np.flatnonzero((pooled < pooled[leader]) & (weighted > weighted[leader]) & (won > 0))
    if not len(rivals):
        return None
    shift = np.log(weighted[rivals] / pooled[rivals] * pooled[leader] / weighted[leader])
    # Two arms are compared only as far as they shared a period.
    own, theirs = trials[:, [leader]], trials[:, rivals]
    both = successes[:, [leader]] + successes[:, rivals]
    information = (both * _ratio(own * theirs, (own + theirs) ** 2)).sum(axis=0)
    clear = rivals[shift * np.sqrt(information) > STANDARD_ERRORS]
    return (leader, int(clear[np.argmax(weighted[clear])])) if len(clear) else None


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0))
