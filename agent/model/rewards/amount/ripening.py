"""The delay correction for what comes after a decision's first sale: repeat orders and refunds.

Silence is corrected as for any success. But an arm whose traffic is young has also had fewer of
its repeat orders and refunds than the others, so its sales look too small or too large. Every arm
is therefore read as if its decisions were as old as those of the ripest arm. Going on to their
final worth would let a few early refunds speak for all the traffic.
"""

from collections.abc import Callable

import numpy as np

from agent.model.counts import table
from agent.model.rewards.amount.totals import PARTS
from policies.arrays import Floats
from policies.evidence.delay import BINS

# `follow_ups` has a row for repeat orders and one for refunds: a count for each bin of delay, and
# last their money, in parts of the cap.
WIDTH = 128
MOST = 4.0  # times, either way
HALF_TRUST = 3.0  # the repeat orders, or the refunds, at which half their rate is believed
LEAST_SHARE = 0.5  # of an even split's trials, for an arm to set the age


def growth(
    follow_ups: bytes, counted: float, sales: Floats, trials: Callable[[Floats], Floats]
) -> Floats:
    """How many times larger each arm's sales would be at the ripest arm's age.

    `counted` is all the money so far, in caps, and `sales` is the first sales' delays. `trials`
    gives each arm's trials so far, for events that have such delays.
    """
    rows = table(follow_ups, 2, WIDTH).astype(np.float64)
    repeats, refunds = rows[:, -1] / PARTS
    money = np.array([counted - repeats + refunds, repeats, -refunds])
    ripe = np.array([trials(delays) for delays in (sales, *rows[:, :BINS])])
    rates = money / np.maximum(ripe.sum(axis=1), 1e-9)
    events = rows[:, :BINS].sum(axis=1)
    rates[1:] *= events / (events + HALF_TRUST)
    ripeness = ripe / np.maximum(ripe[0], 1e-9)
    large = ripe[0] >= LEAST_SHARE * ripe[0].mean()
    ripest = np.argmax(large * (np.abs(rates) @ ripeness))
    so_far = rates @ ripeness
    ratio = np.divide(so_far[ripest], so_far, out=np.ones(len(so_far)), where=so_far > 0)
    return np.asarray(np.clip(ratio, 1 / MOST, MOST))
