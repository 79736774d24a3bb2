"""Rewards of 0 or 1, such as clicks."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import GetCoreSchemaHandler, GetPydanticSchema
from pydantic_core import CoreSchema, core_schema

from agent.model.delay import Waiting
from agent.model.fading import Fading
from agent.model.record import Record
from agent.model.rewards.base import Reading
from agent.model.settings import Imported
from agent.model.snapshot import Snapshot
from agent.model.ticket import Outcome
from policies.arrays import Floats, Ints
from policies.evidence import delay
from policies.evidence.counts import Evidence
from policies.evidence.fading import mean_weight
from policies.evidence.pending import Backlog, kept

LEAST_SUCCESSES = 20  # before they are taken to be the commoner outcome
FADED_SUMS = 3  # for each arm: successes, failures and decisions shown
_OUTCOMES: dict[float | None, bytes] = {
    0: bytes([Outcome.FAILURE]),
    1: bytes([Outcome.SUCCESS]),
    None: bytes([Outcome.CANCELLED]),
}
_REWARDS: dict[int, int] = {Outcome.FAILURE: 0, Outcome.SUCCESS: 1}


def _zero_or_one(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """One complaint about a bad reward, rather than one for each way to write a good one."""
    return core_schema.custom_error_schema(
        handler(source), "reward", custom_error_message="must be 0 or 1"
    )


Reward = Annotated[Literal[0, 1] | bool, GetPydanticSchema(_zero_or_one)]


class BinaryRewards:
    def __init__(self, record: Record) -> None:
        arms = record.settings.arms
        self._window = record.settings.window_seconds
        self._counts_pending = record.settings.policy.counts_pending
        self._seeded = record.settings.seed is not None
        self._priors = (
            np.array([arm.prior.alpha if arm.prior else 1.0 for arm in arms]),
            np.array([arm.prior.beta if arm.prior else 1.0 for arm in arms]),
            np.array([arm.prior is not None for arm in arms]),
        )
        self.imported: Floats | None = None
        if any(arm.imported for arm in arms):
            counts = [arm.imported or Imported(0, 0) for arm in arms]
            self.imported = np.array([(each.successes, each.failures) for each in counts], float).T
            self._levels = np.array([record.imported_levels.get(arm.name, 0.0) for arm in arms])

    def report(self, ticket: bytes, reward: float | None) -> bytes:
        return ticket + _OUTCOMES[reward]

    def reward(self, outcome: int) -> int | None:
        return _REWARDS.get(outcome)

    def read(self, snapshot: Snapshot, counts: Ints) -> Reading:
        """Fade the counts, let silence count as far as it has ripened, and add the imported."""
        decisions, successes, failures, expired, cancelled = counts.T.astype(float)
        shown = lifetime_shown = decisions - cancelled
        answered = successes + failures
        by_failures = not snapshot.sums[1] and _mostly_successes(counts)
        fading, waiting = Fading.parse(snapshot.sums[0]), Waiting.parse(snapshot.sums[1])
        if fading:
            successes, failures, shown = fading.totals(len(counts), FADED_SUMS)
        spare = b""
        if waiting:
            buckets, weights = waiting.buckets(lifetime_shown, snapshot.now), None
            if fading:
                ages = np.array([buckets.oldest, buckets.youngest])
                oldest, youngest = fading.half_lives(ages, snapshot.now)
                weights = mean_weight(oldest, youngest, half_life=1)
            reported = waiting.as_reported(buckets, snapshot.now)
            unripe = delay.unripe(reported, lifetime_shown, waiting.delays, self._window)
            trials = delay.trials(shown, buckets, unripe, weights)
            failures = np.maximum(trials - successes, failures)
            spare = waiting.spare(buckets, snapshot.now, self._window)
        backlog = awaited = None
        if self._counts_pending:
            pending = lifetime_shown - answered
            if not self._seeded:  # the clock expires decisions, and a seed may not depend on that
                pending -= expired
            if waiting:
                backlog = Backlog(shown, successes + failures, pending)
            else:
                remaining = kept(successes + failures, answered) if fading else None
                backlog = Backlog(lifetime_shown, answered, pending, remaining)
            awaited = backlog.awaited() if np.count_nonzero(pending) else None
        if self.imported is not None:
            left = np.exp2(np.minimum(self._levels - fading.level, 0)) if fading else 1.0
            won, lost = self.imported * left
            successes, failures = successes + won, failures + lost
        evidence = Evidence(successes, failures, decisions, *self._priors, awaited)
        return Reading(evidence, sum(shown.tolist()), fading, waiting, spare, by_failures, backlog)


def _mostly_successes(counts: Ints) -> bool:
    """And failures are not rare merely because the application seldom reports them."""
    decisions, successes, failures, _, cancelled = map(sum, counts.T.tolist())
    reported = 200 * failures >= successes and 4 * successes > decisions - cancelled
    return bool(reported and successes >= max(LEAST_SUCCESSES, failures + cancelled))
