"""Recent traffic, as lib/recent.lua keeps it. An experiment's health is judged from this."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, Self


class Point(NamedTuple):
    """The totals just after one group of requests. Times are milliseconds."""

    time: int
    issued: int
    settled: int  # by an observe
    successes: int
    cancelled: int
    # The rest describe the group.
    observes: int = 0
    least_delay: int = 0  # from a decision to the arrival of its outcome
    most_delay: int = 0
    silence: int = 0  # the time with no outcome that it ended, if that was a minute or more
    chooses: int = 0

    @property
    def shown(self) -> int:
        return self.issued - self.cancelled

    @property
    def rewards(self) -> int:
        return self.settled - self.cancelled

    @property
    def failures(self) -> int:
        return self.rewards - self.successes


@dataclass(frozen=True, slots=True)
class Recent:
    # By name, about how many there are of late for each decision or each recorded outcome, as the
    # sign's pace in lib/recent.lua says. Each stops at a level of its own.
    signs: defaultdict[str, float]
    points: list[Point]  # oldest first
    last_settled: int  # when, or 0

    @classmethod
    def parse(cls, part: list[Any]) -> Self:
        signs, points, last_settled = part
        levels = {name.decode(): float(level) for name, level in map(bytes.split, signs)}
        distinct = {Point(*map(int, each.split())) for each in points}
        return cls(defaultdict(float, levels), sorted(distinct), last_settled)
