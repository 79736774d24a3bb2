"""The ages of decisions and the delays of successes, as lib/delay.lua gives them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from agent.model.counts import table
from policies.arrays import Floats
from policies.evidence.delay import BINS, Buckets, spare_buckets, trials, unripe

REACHED, LONGEST_LAG = 128, 129  # in `delays`, past the last bin


class Ages(NamedTuple):
    buckets: Buckets
    reported: Buckets  # the same, as `Waiting.as_reported` has them
    shown: Floats  # all decisions ever, net of cancels
    window: float
    ever: Floats  # the same, and last the removed arms', whose successes are among the delays

    def trials(
        self, delays: Floats, faded: Floats | None = None, weights: Floats | None = None
    ) -> Floats:
        """Each arm's, for events with these delays. The rest are for a half-life."""
        left = unripe(self.reported, self.ever, delays, self.window)
        return trials(self.shown if faded is None else faded, self.buckets, left, weights)


@dataclass(frozen=True, slots=True)
class Waiting:
    last_issue: int
    delays: Floats
    starts: list[int]
    copies: list[bytes]
    reached: int  # when the latest success occurred, or 0 if none has said
    longest_lag: int  # from a success to its report
    departed: int  # the removed arms' decisions, net of cancels
    cells: int = 1  # of each arm in a copy, which are added up

    @classmethod
    def parse(cls, part: list[Any]) -> Self | None:
        if not part:
            return None
        last_issue, delays, fields, departed = part
        copies = dict(sorted(zip(map(int, fields[::2]), fields[1::2], strict=True)))
        bins = table(delays[: 8 * BINS], BINS, 1)[:, 0].astype(float)
        reach = (int.from_bytes(delays[8 * at : 8 * at + 8]) for at in (REACHED, LONGEST_LAG))
        reached, lag = reach
        return cls(last_issue, bins, list(copies), list(copies.values()), reached, lag, departed)

    def ever(self, shown: Floats) -> Floats:
        return np.append(shown, self.departed) if self.departed else shown

    def lag(self, now: int) -> float:
        """The last seconds, of which silence says nothing, since their reports may be to come."""
        return max(0, min(now - self.reached, self.longest_lag)) / 1000

    def as_reported(self, buckets: Buckets, now: int) -> Buckets:
        """With the ages that the decisions had when the reports ended. Some may be negative."""
        lag = self.lag(now)
        return replace(buckets, oldest=buckets.oldest - lag, youngest=buckets.youngest - lag)

    def ages(self, shown: Floats, now: int, window: float) -> Ages:
        buckets = self.buckets(shown, now)
        return Ages(buckets, self.as_reported(buckets, now), shown, window, self.ever(shown))

    def spare(self, buckets: Buckets, now: int, window: float) -> bytes:
        """The buckets to merge or drop. Those just before the reports' end count as young."""
        lag, oldest, youngest = self.lag(now), buckets.oldest, buckets.youngest
        cut = int(np.count_nonzero(oldest >= lag))
        indices = spare_buckets(oldest[:cut] - lag, youngest[:cut] - lag, window - lag)
        indices += [cut + index for index in spare_buckets(oldest[cut:], youngest[cut:], window)]
        return b",".join(b"%d" % self.starts[index] for index in indices)

    def buckets(self, shown: Floats, now: int) -> Buckets:
        arms, copies = len(shown), len(self.copies)
        ends = [*(int.from_bytes(copy[:6]) for copy in self.copies), self.last_issue][1:]
        packed = b"".join([copy[6:].ljust(8 * arms * self.cells, b"\0") for copy in self.copies])
        counted = table(packed, copies, arms * self.cells)
        if self.cells > 1:
            counted = counted.reshape(copies, arms, self.cells).sum(axis=2)
        before = np.vstack([counted, shown])
        oldest, youngest = np.maximum(now - np.array([self.starts, ends]), 0) / 1000
        return Buckets(oldest, youngest, np.maximum(before[1:] - before[:-1], 0.0))
