"""What a simulated policy is up against: the means, the horizon, and when things happen."""

from collections.abc import Sequence
from dataclasses import dataclass

from simulator.amounts.sales import Sales
from simulator.inputs.means import Means, TableMeans
from simulator.inputs.problem import check_means
from simulator.report.story import checkpoints

MAX_HORIZON = 10**12
MAX_DELAY = 1_000_000


@dataclass(frozen=True)
class Change:
    """The means that hold once `after` decisions have been made."""

    after: int
    means: Sequence[float]


@dataclass(frozen=True)
class Scenario:
    """A reward waits for `delay` further decisions, and then for the next multiple of `batch`.

    With `late_arm`, the last arm can be chosen only once that many decisions have been made.
    With `half_life`, a reward's weight halves in that many decisions from its arrival.
    With `sales`, rewards are amounts: the means say how often a decision pays one.
    """

    means: Means
    horizon: int
    batch: int = 1
    delay: int = 0
    changes: Sequence[Change] = ()
    late_arm: int | None = None
    half_life: int | None = None
    sales: Sales | None = None

    def __post_init__(self) -> None:
        _check_range("the horizon", self.horizon, 1, MAX_HORIZON)
        _check_range("the batch", self.batch, 1, MAX_HORIZON)
        _check_range("the delay", self.delay, 0, MAX_DELAY)
        if self.half_life is not None:
            _check_range("the half-life", self.half_life, 1, MAX_HORIZON)
        for change in self.changes:
            _check_range("the round of a change", change.after, 1, self.horizon - 1)
            check_means(change.means)
            if self.means.arm_counts != {len(change.means)}:
                arms = " or ".join(map(str, sorted(self.means.arm_counts)))
                raise ValueError(f"a change gives {len(change.means)} means for {arms} arms")
        if len({change.after for change in self.changes}) < len(self.changes):
            raise ValueError("two changes are at the same round")
        if self.late_arm is not None:
            _check_range("the round of the late arm", self.late_arm, 1, self.horizon - 1)
            if min(self.means.arm_counts) < 2:
                raise ValueError("a late arm needs another arm to be there from the start")
        if isinstance(self.means, TableMeans):
            if self.changes:
                raise ValueError("a table fixes every reward, so its means cannot change")
            if self.horizon != (rows := len(self.means.rewards)):
                raise ValueError(f"the horizon is {self.horizon:,} but the table has {rows:,} rows")
        if self.sales and not all(self.sales.can_pay(each.means) for each in self.changes):
            raise ValueError("a change makes an arm convert that has no sales to draw from")

    @property
    def checkpoints(self) -> list[int]:
        """The numbers of decisions at which a run is sampled, rising to the horizon."""
        return [int(made) for made in checkpoints(self.horizon)]

    @property
    def turning_points(self) -> set[int]:
        """Where the arms or their means change."""
        late = () if self.late_arm is None else (self.late_arm,)
        return {*late, *(change.after for change in self.changes)}

    @property
    def closing_stretch(self) -> int:
        """The start of the decisions that show where a run ends: the last tenth, unbroken."""
        return max([self.horizon * 9 // 10, *self.turning_points])

    def due(self, decision: int) -> int:
        """How many decisions have been made when the reward of this one, from 0, arrives."""
        return ((decision + self.delay) // self.batch + 1) * self.batch


def _check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value:,}")
