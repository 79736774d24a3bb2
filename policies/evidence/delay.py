"""How much of a trial a silent decision is, when only successes are reported, and late.

A decision of a given age counts as F(age) of a trial, where F is the distribution of the
successes' delays, estimated from all arms together. Times are seconds; leading axes are runs.

Every success here took about 10 s, so the decisions of a minute ago count and the newest do not:

>>> ages = np.array([60.0, 1.0])
>>> buckets = Buckets(ages, ages, counts=np.array([[50.0, 50.0], [5.0, 95.0]]))
>>> shown, delays = np.array([55.0, 145.0]), np.zeros(BINS)
>>> delays[bin_of(10)] = 8
>>> trials(shown, buckets, unripe(buckets, shown, delays, window=3600)).tolist()
[50.0, 50.0]
"""

import math
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats

FIRST_EDGE = 0.125
_BINS_PER_DOUBLING = 4
_INSTANT = 1e-9  # stands in for a span of zero, far below the clock's millisecond


def bin_of(delay: float) -> int:
    """The bin that counts a success reported this long after its decision."""
    if delay <= FIRST_EDGE:
        return 0
    return math.ceil(_BINS_PER_DOUBLING * math.log2(delay / FIRST_EDGE))


BINS = bin_of(92 * 86_400) + 1
# Bin j holds the delays above _EDGES[j] and up to _EDGES[j + 1].
_EDGES = np.append(0.0, FIRST_EDGE * np.exp2(np.arange(BINS) / _BINS_PER_DOUBLING))


@dataclass(frozen=True, slots=True, eq=False)
class Buckets:
    """Recent decisions by age, oldest bucket first. Those in no bucket are past their window."""

    oldest: Floats  # [B], the age of each bucket's first decision
    youngest: Floats  # [B], that of its last; the rest are taken as evenly spread between
    counts: Floats  # [..., B, K], decisions net of cancels


def quantile(delays: Floats, level: float) -> float:
    """The end of the bin by which this share of the successes had come, or 0 with none."""
    cumulative = delays.cumsum()
    return float(_EDGES[1 + np.searchsorted(cumulative, level * cumulative[-1])]) * bool(
        delays.any()
    )


def unripe(buckets: Buckets, shown: Floats, delays: Floats, window: float) -> Floats:
    """Each bucket's mean of 1 - F(age), shaped [..., B].

    `shown` [..., K] is all decisions ever, net of cancels; `delays` [..., BINS] is successes.
    """
    _, _, ahead, rates = _estimate(buckets, shown, delays, window)
    return np.asarray(rates @ ahead.T / rates.sum(axis=-1, keepdims=True))


def ripe_ages(
    buckets: Buckets, shown: Floats, delays: Floats, window: float, levels: Floats
) -> Floats:
    """The ages at which F reaches these levels, for one experiment."""
    starts, ends, _, rates = _estimate(buckets, shown, delays, window)
    reached = np.append(0, rates.cumsum()) / rates.sum()
    return np.interp(levels, np.repeat(reached, 2)[1:-1], np.column_stack([starts, ends]).ravel())


def _estimate(
    buckets: Buckets, shown: Floats, delays: Floats, window: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """The used bins' starts and ends, `_share_ahead` of them, and F's weight in each, unscaled."""
    used = np.flatnonzero(delays.reshape(-1, BINS).any(axis=0))
    # A last bin of no width at the window's end holds all of F until there is a success.
    starts, ends = np.full((2, len(used) + 1), float(window))
    np.minimum(_EDGES[used], window, out=starts[:-1])
    np.minimum(_EDGES[used + 1], window, out=ends[:-1])
    ahead = _share_ahead(buckets, starts, ends)
    seen = delays[..., used]
    successes = seen.sum(axis=-1, keepdims=True)
    decisions = np.maximum(shown.sum(axis=-1, keepdims=True), 1)
    exposed = np.maximum(decisions - buckets.counts.sum(axis=-1) @ ahead[:, :-1], 0)
    # One success's worth of decisions more, or a bin that few have reached would swamp the rest.
    rates = seen / (exposed + decisions / np.maximum(successes, 1))
    return starts, ends, ahead, np.concatenate([rates, successes == 0], axis=-1)


def trials(
    shown: Floats, buckets: Buckets, unripe: Floats, weights: Floats | None = None
) -> Floats:
    """Each arm's sum of F(age) over its decisions, shaped [..., K].

    Under fading, `shown` is the faded total and `weights` [B] each bucket's mean weight.
    """
    waiting = unripe if weights is None else unripe * weights
    return np.asarray(np.maximum(shown - (waiting[..., None, :] @ buckets.counts)[..., 0, :], 0))


def spare_buckets(oldest: Floats, youngest: Floats, window: float) -> list[int]:
    """The buckets whose start can be forgotten.

    Forgetting a leading run drops buckets wholly past the window. Forgetting any other merges it
    into the one before, where together they span at most half the age of their last decision.

    >>> ages = np.array([700.0, 120.0, 100.0, 70.0, 1.0])
    >>> spare_buckets(ages, ages, window=600)
    [0, 2]
    """
    spare: list[int] = []
    start = math.inf  # the age of the first decision in the last bucket kept
    for index, (first, last) in enumerate(zip(oldest.tolist(), youngest.tolist(), strict=True)):
        if (last >= window and start == math.inf) or start - last <= last / 2:
            spare.append(index)
        else:
            start = first
    return spare


def _share_ahead(buckets: Buckets, starts: Floats, ends: Floats) -> Floats:
    """How much of each bin a bucket's decisions have yet to live through, shaped [B, bins]."""
    youngest = buckets.youngest[:, None]
    span = np.maximum(buckets.oldest[:, None] - youngest, _INSTANT)
    before = _fraction((starts - youngest) / span)
    not_past = _fraction((ends - youngest) / span)
    age_inside = youngest + span / 2 * (before + not_past)
    left = _fraction((ends - age_inside) / np.maximum(ends - starts, _INSTANT))
    return before + (not_past - before) * left


def _fraction(values: Floats) -> Floats:
    """As np.clip to [0, 1], which costs several times as much on arrays this small."""
    return np.asarray(np.minimum(np.maximum(values, 0.0), 1.0))
