"""What a reward model does: check a reward, and turn what Redis has summed into evidence.

Its `sums.lua` does the summing. That module returns `issued(by_arm, spare_buckets)` and
`settled(settled, drawn, by_failures)`, which the scripts call as they count, `sums()` for a
snapshot, and `lifetime_totals()`, from which a new half-life starts.
"""

from typing import NamedTuple, Protocol

from agent.model.delay import Waiting
from agent.model.fading import Fading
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


class RewardModel(Protocol):
    imported: Floats | None  # a row of successes and a row of failures

    def report(self, ticket: bytes, reward: float | None) -> bytes:
        """What observe.lua takes for a reward, or with None for a cancel."""

    def reward(self, outcome: int) -> int | None:
        """The reward of a decision with this outcome, if it has one."""

    def read(self, snapshot: Snapshot, counts: Ints) -> Reading: ...
