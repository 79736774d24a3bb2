"""What the store keeps of a `successes_only` experiment, held in arrays for many runs at once."""

import math
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats, Ints
from policies.evidence import delay
from policies.evidence.counts import Evidence
from policies.evidence.fading import mean_weight
from policies.evidence.pending import Backlog


@dataclass
class _Bucket:
    first: float
    last: float
    counts: Floats


class Tally:
    """Counts are shaped [runs, K]. Times are seconds on a clock that never goes back."""

    def __init__(self, runs: int, arms: int, window: float, half_life: float = math.inf) -> None:
        self.shown, self.successes = np.zeros((2, runs, arms))
        self.buckets: list[_Bucket] = []
        self._window, self._half_life = window, half_life
        self._delays = np.zeros((runs, delay.BINS))
        # Shown and successes again, with the weights that they had at the last decision.
        self._faded = np.zeros((2, runs, arms))
        self._faded_at = 0.0

    def issue(self, now: float, counts: Ints) -> None:
        self._faded *= self._weight(now - self._faded_at)
        self._faded_at = now
        self._faded[0] += counts
        self.shown += counts
        if not self.buckets or int(now) != int(self.buckets[-1].last):
            self._merge(now)
            self.buckets.append(_Bucket(now, now, np.zeros(self.shown.shape)))
        self.buckets[-1].last = now
        self.buckets[-1].counts += counts

    def succeed(self, run: Ints, arm: Ints, issued: Floats, delays: Floats) -> None:
        """An entry for each success."""
        bins = np.array([delay.bin_of(each) for each in delays.tolist()], dtype=np.int64)
        np.add.at(self._delays, (run, bins), 1.0)
        np.add.at(self.successes, (run, arm), 1.0)
        np.add.at(self._faded[1], (run, arm), self._weight(self._faded_at - issued))

    def evidence(self, now: float) -> Evidence:
        oldest, youngest = self._ages(now)
        counts = np.array([each.counts for each in self.buckets]).reshape(-1, *self.shown.shape)
        buckets = delay.Buckets(oldest, youngest, counts.swapaxes(0, 1))
        unripe = delay.unripe(buckets, self.shown, self._delays, self._window)
        shown, successes = self._faded * self._weight(now - self._faded_at)
        weights = mean_weight(oldest, youngest, self._half_life)
        trials = delay.trials(shown, buckets, unripe, weights)
        return Evidence.from_counts(successes, np.maximum(trials - successes, 0), self.shown)

    def backlog(self, evidence: Evidence, now: float) -> Backlog:
        """Given the evidence of that time, before any window has closed."""
        shown = self._faded[0] * self._weight(now - self._faded_at)
        return Backlog(shown, evidence.trials, self.shown - self.successes)

    def _weight(self, age: float | Floats) -> Floats:
        return np.asarray(np.exp2(-age / self._half_life))

    def _ages(self, now: float) -> tuple[Floats, Floats]:
        times = np.array([(each.first, each.last) for each in self.buckets], dtype=np.float64)
        oldest, youngest = now - times.reshape(-1, 2).T
        return oldest, youngest

    def _merge(self, now: float) -> None:
        spare = delay.spare_buckets(*self._ages(now), self._window)
        kept: list[_Bucket] = []
        for index, bucket in enumerate(self.buckets):
            if index not in spare:
                kept.append(bucket)
            elif kept:
                kept[-1].last = bucket.last
                kept[-1].counts += bucket.counts
        self.buckets = kept
