"""What a reward model does: turn what Redis has summed into evidence, and into statistics.

Its `sums.lua` is what the scripts that every experiment shares know of it:

- `issued(by_arm, spare_buckets, bodies)`, which a choose calls;
- `sums()` for a snapshot, `kept()` for an inspection, and `lifetime_totals()`, from which a new
  half-life starts;
- `fields_of_an_arm()`, by which a removal renumbers the faded sums;
- for context: `change(each)`, what a settled decision counted for before and after, in steps, and
  `UNSETTLED`, which makes an open decision's row in the log as long as a settled one's;
- if a decision can have several events, `TAKES_MANY_EVENTS`;
- if it sums more than counts, `TOTALS`: its keys for the `arms`, `history`, `lift` and `verdict`,
  and the `bytes` of an arm's row.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Protocol

from agent.model.decision_id import Signer
from agent.model.delay import Waiting
from agent.model.fading import Fading
from agent.model.ranking import Ranking
from agent.model.record import Record
from agent.model.snapshot import Snapshot
from policies.arrays import Floats, Ints
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog


class Reading(NamedTuple):
    """What a snapshot's sums come to."""

    evidence: Evidence
    shown: float  # decisions that were not cancelled, faded like the rest
    fading: Fading | None
    waiting: Waiting | None
    spare_buckets: bytes  # age buckets that the store should merge or drop
    by_failures: bool  # the verdict would learn more from failures than from successes
    backlog: Backlog | None = None  # for a policy that counts pending decisions
    totals: bytes = b""  # the arms', if the model has any
    ranking: Ranking | None = None


class Kept(NamedTuple):
    """What is summed for people, and not for the policy."""

    stage: Floats  # [K, stage_width]: each arm's sums in the verdict's present stage
    lift: bytes = b""  # the totals of the lift's two groups
    history: Mapping[int, bytes] = {}  # the arms' totals, by the time of each point


class RewardModel(Protocol):
    log_row_size: ClassVar[int]  # of a settled decision; an open one may be shorter

    def __init__(self, record: Record) -> None: ...

    @staticmethod
    def fits(totals: bytes, counts: Ints) -> bool:
        """Whether the arms' totals can go with these counts."""

    @property
    def signer(self) -> type[Signer]: ...

    @property
    def scale(self) -> float:
        """The reward that is a 1 in the evidence."""

    @property
    def cap_in_steps(self) -> int:
        """The same, as the scripts count it."""

    @property
    def stage_width(self) -> int: ...

    @property
    def log_columns(self) -> tuple[str, ...]:
        """Those that follow the columns of every log."""

    @property
    def imported(self) -> Floats | None:
        """A row of successes and a row of failures."""

    def logged(self, result: bytes) -> tuple[float, ...]:
        """The reward and the `log_columns`, from what follows the ticket in a row. Silence is 0."""

    def read(self, snapshot: Snapshot, counts: Ints) -> Reading: ...

    def kept(self, part: list[Any]) -> Kept: ...
