"""The stored history as periods: what each arm had tried and won by the end of each."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.traffic import Traffic
from policies.arrays import Floats, Ints
from policies.evidence import delay
from policies.evidence.fading import mean_weight

DELAYS_IN_A_PERIOD = 4
AGES = 200  # at which the delays' distribution is worked out; the rest is interpolated


class Timeline:
    """Arrays have a row for each stored point and a last row for now. Times are seconds."""

    def __init__(self, view: View, statistics: Statistics) -> None:
        self.view, self._recent = view, statistics.recent
        # Redis's clock may have been set back since the last point.
        times = np.maximum.accumulate(np.append(statistics.times, view.snapshot.now))
        self.times: Floats = times / 1000
        stored = statistics.history.reshape(len(statistics.times), *view.counts.shape)
        self.counts: Ints = np.concatenate([stored.astype(np.int64, copy=False), view.counts[None]])
        self.successes: Floats = self.counts[..., 1].astype(float)
        self.shown: Floats = (self.counts[..., 0] - self.counts[..., 4]).astype(float)
        past = (statistics.kept.history.get(time, b"") for time in statistics.times.tolist())
        self.totals = [*past, view.reading.totals]  # the reward model's own

    @cached_property
    def traffic(self) -> Traffic:
        return Traffic(self.view, self._recent)

    @cached_property
    def spans(self) -> tuple[Floats, Floats]:
        """Between which times each row's additions were made.

        Traffic that goes on for longer than the store's spacing starts a new point, and that
        spacing only doubles once the points fill `history_size`.
        """
        starts = np.append(self.times[0], self.times[:-1])
        size = self.view.experiment.record.history_points
        spacing = max(1.0, 2 * (starts[-1] - starts[0]) / (size - 1))
        return starts, np.minimum(self.times, starts + spacing)

    @cached_property
    def trials(self) -> Floats:
        """Under `successes_only`, a decision becomes a trial as its success would have arrived."""
        view = self.view
        reported = self.successes + self.counts[..., 2]
        waiting = view.reading.waiting
        if not waiting:
            return reported
        window, shown = view.experiment.settings.window_seconds, self.shown[-1]
        now = view.snapshot.now
        buckets = waiting.as_reported(waiting.buckets(shown, now), now)
        # Empty buckets read off the distribution at their ages without changing its estimate.
        ages = np.append(0.0, np.geomspace(delay.FIRST_EDGE / 8, window, AGES))
        probed = replace(
            buckets,
            oldest=np.append(ages[1:], buckets.oldest),
            youngest=np.append(ages[:-1], buckets.youngest),
            counts=np.vstack([np.zeros((AGES, len(shown))), buckets.counts]),
        )
        unripe = delay.unripe(probed, waiting.ever(shown), waiting.delays, window)
        area = np.append(0.0, np.cumsum(unripe[:AGES] * np.diff(ages)))

        starts, ends = self.spans
        # By each row, the reports had reached the last period in which a success came in.
        arrivals = np.where(by_period(self.successes).any(axis=1), ends, -np.inf)
        reached = np.maximum(
            np.maximum.accumulate(arrivals), self.times - waiting.longest_lag / 1000
        )
        reached = reached[:, None]
        oldest, youngest = np.maximum(reached - starts, 0), np.maximum(reached - ends, 0)
        oldest = np.maximum(oldest, youngest + 0.001)
        left = np.interp(oldest, ages, area) - np.interp(youngest, ages, area)
        trials = np.tril(1 - left / (oldest - youngest)) @ by_period(self.shown)
        trials[-1] = delay.trials(shown, buckets, unripe[AGES:])
        return np.asarray(np.maximum(trials, reported))

    def faded(self, cumulative: Floats) -> Floats:
        """What was left of these sums at each row, under today's half-life."""
        if self._weights is None:
            return cumulative
        return self._weights @ by_period(_net(cumulative))

    @cached_property
    def _weights(self) -> Floats | None:
        if not (half_life := self.view.experiment.settings.half_life_seconds):
            return None
        oldest, youngest = (np.maximum(self.times[:, None] - at, 0) for at in self.spans)
        return np.tril(mean_weight(oldest, youngest, half_life))

    @cached_property
    def period_ends(self) -> list[int]:
        """The rows that end the periods within which arms can be compared.

        A success is stored in the period in which it arrives, and its trial is only estimated to
        fall there. So short periods are joined until they are well longer than the delays.
        """
        waiting, kept = self.view.reading.waiting, [len(self.times) - 1]
        if not waiting:
            return list(range(len(self.times)))
        shortest = DELAYS_IN_A_PERIOD * delay.quantile(waiting.delays, 0.9)
        for row in reversed(range(len(self.times) - 1)):
            ends_a_long_one = row and self.times[row] - self.times[row - 1] >= shortest
            if ends_a_long_one or self.times[kept[-1]] - self.times[row] >= shortest:
                kept.append(row)
        return kept[::-1]

    def periods(self, rewards: Floats) -> tuple[Floats, Floats]:
        """The rewards and the trials of each."""
        earned = by_period(_net(rewards[self.period_ends]))
        return earned, np.maximum(by_period(self.trials[self.period_ends]), earned)

    def shown_before(self, age: float) -> int:
        """The decisions that are surely this old, net of cancels."""
        old = self.shown[self.spans[1] <= self.times[-1] - age].sum(axis=1)
        return int(min(old[-1], self.shown[-1].sum())) if len(old) else 0


def _net(cumulative: Floats) -> Floats:
    """A refund is taken off the latest sales before it, so that no period is left negative."""
    return np.minimum.accumulate(cumulative[::-1])[::-1]


def by_period(cumulative: Floats) -> Floats:
    return np.diff(cumulative, axis=0, prepend=0.0)
