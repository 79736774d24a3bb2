"""Rewards that are saved up and sent together, as by a nightly job."""

from collections.abc import Iterator
from typing import NamedTuple

from agent.model.recent import Point
from agent.reports.traffic import Traffic

LEAST_SILENCE = 15 * 60_000
BURST = 0.1  # of the silence: how long an upload may take
LEAST_SUCCESSES = 10
LIVE_REWARDS = 40  # after a burst, to show that they come as they happen. Over a point's step.
STRAGGLING = 0.1  # of the outcomes that a silence's decisions would usually bring
NIGHTLY = 26 * 3_600_000


class Burst(NamedTuple):
    """The outcomes that came just after a long silence."""

    first: Point
    last: Point
    least_delay: int
    most_delay: int

    @property
    def earlier(self) -> int:
        return self.first.settled - self.first.observes


def _bursts(traffic: Traffic) -> Iterator[Burst]:
    for first in traffic.samples:
        if first.silence >= LEAST_SILENCE:
            end = first.time + BURST * first.silence
            samples = [each for each in traffic.samples if first.time <= each.time <= end]
            yield Burst(
                first,
                traffic.now if traffic.last_settled <= end else traffic.at(end),
                min(each.least_delay for each in samples),
                max(each.most_delay for each in samples),
            )


def upload_wait(traffic: Traffic) -> float:
    """How long the next upload may take to come, or 0 if there is no sign of any."""
    waits = [0.0]
    for burst in _bursts(traffic):
        silence = burst.first.silence
        if burst.most_delay < BURST * silence:
            continue  # nothing was saved up: there was no traffic, or its rewards were lost
        if _is_stragglers(traffic, burst):
            continue
        if not burst.earlier and burst.last is traffic.now:
            waits.append(NIGHTLY)  # the first upload came at any time, so it tells no period
        if traffic.last_settled - burst.first.time <= 2 * silence:
            waits.append(1.25 * silence)
    return max(waits)


def _is_stragglers(traffic: Traffic, burst: Burst) -> bool:
    """Whether it is too small to be what the silence held back: just the last of the slow ones."""
    first = burst.first
    start = traffic.after(first.time - first.silence)
    most = traffic.after(first.time + BURST * first.silence).settled - burst.earlier
    usual = (first.issued - start.issued) * burst.earlier / max(start.issued, 1)
    return most < min(LEAST_SUCCESSES, STRAGGLING * usual)


def batching_period(traffic: Traffic) -> int | None:
    """The silence before the latest successes, if they were saved up during it."""
    now = traffic.now
    for burst in _bursts(traffic):
        end, silence = burst.first.time, burst.first.silence
        count = burst.last.rewards - max(0, burst.first.rewards - burst.first.observes)
        if count < LEAST_SUCCESSES or now.rewards - burst.last.rewards > LIVE_REWARDS:
            continue
        # A fixed delay gives a burst too, but then every success has waited as long.
        if burst.most_delay - burst.least_delay < silence / 4 or burst.least_delay > 0.75 * silence:
            continue
        # So does a campaign, or the morning, but then the decisions came at the silence's end.
        start = traffic.after(end - silence)
        early = traffic.at(end - silence / 4).shown - start.shown
        # Only their share of the burst was saved up. The later decisions' successes may be prompt.
        if count * early < LEAST_SUCCESSES * (burst.last.shown - start.shown):
            continue
        if early * now.successes >= max(LEAST_SUCCESSES / 2, count / 8) * now.shown > 0:
            return silence
    return None
