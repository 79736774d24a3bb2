"""Whether nearly every recent decision is a success."""

from agent.model.recent import Point
from agent.reports.traffic import Traffic

# At a true rate of 99%, a run this long has one failure or none about once in 200,000 times.
LEAST_RUN, MOST_FAILURES = 1500, 0.001
MOST_SILENT = 0.002
MOSTLY, LEAST_WAIT = 0.9, 60_000


def run_of_successes(traffic: Traffic, *, explicit: bool) -> int | None:
    """Its length: in rewards under `explicit` feedback, and otherwise in decisions."""
    return _without_failures(traffic) if explicit else _without_silence(traffic)


def _without_failures(traffic: Traffic) -> int | None:
    now, start = traffic.now, None
    for point in reversed(traffic.points):
        if (run := now.rewards - point.rewards) >= LEAST_RUN:
            if now.failures - point.failures > MOST_FAILURES * run:
                break
            start = point
    if start is None:
        return None
    # The 0s may be still to come, if they are sent once a visitor has had time to succeed.
    longest = max((each.most_delay for each in traffic.samples), default=traffic.window)
    overdue = now.time - start.time > min(1.25 * longest, traffic.window)
    run = now.rewards - start.rewards
    recent = traffic.at(start.time - longest) if longest > LEAST_WAIT else start
    return run if overdue or run >= MOSTLY * (now.shown - recent.shown) else None


def _without_silence(traffic: Traffic) -> int | None:
    now, found = traffic.now, None
    for start in reversed(traffic.starts):
        run, successes = now.shown - start.shown, now.successes - start.successes
        samples = [each for each in traffic.samples if each > start]
        delay = traffic.usual_delay(samples)
        ripe = traffic.shown_between(start, now.time - max(LEAST_WAIT, 2 * delay))
        if successes < MOSTLY * ripe - 10:
            break  # failures since then show that any earlier run has ended
        if run >= LEAST_RUN and _are_its_own(traffic, start, samples, delay):
            found = run
    return found


def _are_its_own(traffic: Traffic, start: Point, samples: list[Point], delay: float) -> bool:
    """Whether the run is full even without the successes that belong to earlier decisions."""
    now = traffic.now
    run, successes = now.shown - start.shown, now.successes - start.successes
    late = [each for each in samples if each.time - each.most_delay < start.time]
    carried: float = late[-1].successes - start.successes if late else 0
    if not _in_step(traffic, start):  # between samples, it goes by the pace of the successes
        carried = max(carried, successes * delay / max(1, traffic.last_settled - start.time))
    return successes - carried >= (1 - MOST_SILENT) * run


def _in_step(traffic: Traffic, start: Point) -> bool:
    """One success for each decision, now and mostly along the way, so that it is no coincidence."""

    def matches(point: Point) -> bool:
        return point.successes - start.successes in (0, point.shown - start.shown)

    along = [matches(each) for each in traffic.starts if each > start]
    return matches(traffic.now) and 2 * sum(along) >= len(along)
