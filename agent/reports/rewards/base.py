"""What reports ask of a kind of reward."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from agent.model.experiment import Experiment
from agent.model.settings import Settings
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.timeline import Timeline
from agent.reports.traffic import Traffic
from agent.schemas.state import Group, Lift
from policies.arrays import Bools, Floats, Ints

Fields = Iterable[dict[str, Any]]  # for each arm, what it has beyond its counts


class RewardReports(Protocol):
    measure: str  # what the arms are compared by, in the singular

    def arm_fields(self, settings: Settings, totals: bytes) -> Fields: ...

    def metrics(self, arms: list[dict[str, Any]], totals: bytes) -> list[dict[str, Any]]:
        """The same arms, with counts that never fall, and any `gauges`: series, meaning, value."""

    def history(self, view: View, timeline: Timeline, arms: list[int]) -> Callable[[int], Fields]:
        """Gives those arms' fields at a row of the timeline."""

    def periods(self, timeline: Timeline) -> tuple[Floats, Floats]:
        """Rewards and trials by period and arm, where a reward of 1 is as noisy as a success."""

    def judge(self, view: View, sums: Floats, active: Bools) -> tuple[Ints, Ints]:
        """The verdict's status and winner, from sums shaped [stages, K, width]."""

    def lead(self, view: View, sums: Floats, active: Bools) -> tuple[int, Floats]:
        """From the same, the arm that looks best and the log evidence that it beats each."""

    def moments(self, timeline: Timeline) -> tuple[Floats, Floats]:
        """The sums of the rewards and of their squares by each row, with 1 as the most."""

    def worded(self, settings: Settings, mean: float) -> str:
        """A mean of such rewards, as people read it."""

    def caveat(self, view: View, *, is_reached: bool) -> str:
        """What to add to the verdict's message, if anything."""

    def lift(
        self, experiment: Experiment, statistics: Statistics, policy: Group, holdout: Group
    ) -> Lift: ...

    def warnings(
        self, view: View, timeline: Timeline, traffic: Traffic
    ) -> Iterator[tuple[str, str]]:
        """Codes and messages."""
