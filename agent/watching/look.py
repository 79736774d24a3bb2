"""One look at an experiment: what to change, and what to say. It has no I/O."""

from functools import cached_property

from agent.model.events import Event
from agent.model.memory import Memory
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.timeline import Timeline

MOST_SAID = 100


class Look:
    """Each duty may replace `settings` or `course`, add to `events`, and change `memory`."""

    def __init__(self, view: View, statistics: Statistics) -> None:
        self.view, self.statistics, self.experiment = view, statistics, view.experiment
        record = view.experiment.record
        self.settings, self.course = record.settings, record.course
        self.memory = Memory.of(statistics.memory, record.incarnation)
        self.events: list[Event] = []

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.view, self.statistics)

    @property
    def has_acted(self) -> bool:
        record = self.experiment.record
        return self.settings is not record.settings or self.course is not record.course

    def name(self, arm: int) -> str:
        return self.experiment.arms[arm].name

    def is_news(self, *about: object) -> bool:
        """True only the first time in this test."""
        key = " ".join(map(str, (self.course.test, *about)))
        if key in self.memory.said:
            return False
        self.memory.said = [*self.memory.said, key][-MOST_SAID:]
        return True
