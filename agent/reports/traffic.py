"""An experiment's totals from its start until now, at the moments for which they are known."""

from collections.abc import Iterable
from statistics import median

from agent.model.recent import Point, Recent
from agent.model.view import View


class Traffic:
    """Times are milliseconds. Points may be missing anywhere, but each one is exact."""

    def __init__(self, view: View, recent: Recent) -> None:
        issued, successes, _, _, cancelled = view.totals.tolist()
        self.now = Point(view.snapshot.now, issued, view.snapshot.settled, successes, cancelled)
        self.window = 1000 * view.experiment.settings.window_seconds
        self.last_settled = recent.last_settled
        # Those from beyond the totals have outlived counts that were put back.
        kept = [each for each in recent.points if _is_within(each, self.now)]
        self.samples = [point for point in kept if point.observes]  # they have delays
        # The start, and the moments just before a group of chooses.
        self.starts = [Point(0, 0, 0, 0, 0)] + [
            Point(each.time, each.issued - each.chooses, *each[2:5])
            for each in kept
            if each.chooses
        ]
        self.points = sorted([*self.starts, *kept])
        self.created = round(1000 * view.experiment.record.created_at.timestamp())

    def at(self, time: float) -> Point:
        """The last point by then."""
        return next((each for each in reversed(self.points) if each.time <= time), self.points[0])

    def after(self, time: float) -> Point:
        """The first point from then on."""
        return next((each for each in self.points if each.time >= time), self.now)

    def shown_between(self, start: Point, time: float) -> int:
        """The decisions surely made after a point and by a time, and never cancelled."""
        return self.at(time).issued - self.now.cancelled - start.shown

    def usual_delay(self, samples: Iterable[Point]) -> float:
        """With no sample, the longest that any outcome can have taken."""
        delays = [(each.least_delay + each.most_delay) / 2 for each in samples]
        return median(delays) if delays else max(0, self.last_settled - self.created)


def _is_within(point: Point, totals: Point) -> bool:
    return point.issued <= totals.issued and 0 <= point.rewards <= totals.rewards
