"""Rewards of 0 or 1, such as clicks."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from agent.model.decision_id import Signer
from agent.model.delay import Waiting
from agent.model.fading import Fading
from agent.model.record import Record
from agent.model.rewards.base import Kept, Reading
from agent.model.settings import Imported
from agent.model.snapshot import Snapshot
from agent.model.ticket import TICKET_SIZE, Outcome
from policies.arrays import Floats, Ints
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog, kept

LEAST_SUCCESSES = 20  # before they are taken to be the commoner outcome
FADED_SUMS = 3  # for each arm: successes, failures and decisions shown


class Sums(NamedTuple):
    """As they are worth now."""

    successes: Floats
    failures: Floats
    shown: Floats
    fading: Fading | None
    waiting: Waiting | None
    spare: bytes


class BinaryRewards:
    signer = Signer
    scale = 1.0
    cap_in_steps = 1
    stage_width = 3  # as `policies.analysis.verdict.Sums`
    log_columns: tuple[str, ...] = ()
    log_row_size: ClassVar[int] = TICKET_SIZE + 1

    def __init__(self, record: Record) -> None:
        arms = record.settings.arms
        self._window = record.settings.window_seconds
        self._counts_pending = record.settings.policy.counts_pending
        self._seeded = record.settings.seed is not None
        self._priors = (
            np.array([arm.prior.alpha if arm.prior else 1.0 for arm in arms]),
            np.array([arm.prior.beta if arm.prior else 1.0 for arm in arms]),
            np.array([arm.prior is not None for arm in arms], bool),
        )
        self.imported: Floats | None = None
        if any(arm.imported for arm in arms):
            counts = [arm.imported or Imported(0, 0) for arm in arms]
            self.imported = np.array([(each.successes, each.failures) for each in counts], float).T
            self._levels = np.array([record.imported_levels.get(arm.name, 0.0) for arm in arms])

    @staticmethod
    def fits(totals: bytes, counts: Ints) -> bool:
        return not totals

    def logged(self, result: bytes) -> tuple[float, ...]:
        return (1,) if result[0] == Outcome.SUCCESS else (0,)

    def kept(self, part: list[Any]) -> Kept:
        weights, failures = part
        stage = np.zeros((len(self._priors[0]), self.stage_width))
        stage[list(map(int, weights[::2])), 0] = list(map(float, weights[1::2]))
        for field, value in zip(failures[::2], failures[1::2], strict=True):
            if field != b"stage":
                stage[int(field) // 2, 1 + int(field) % 2] = float(value)
        return Kept(stage)

    def read(self, snapshot: Snapshot, counts: Ints) -> Reading:
        sums = self._ripened(snapshot, counts)
        by_failures = not sums.waiting and _mostly_successes(list(map(sum, counts.T.tolist())))
        backlog = self._backlog(counts, sums)
        evidence = self._evidence(counts, sums.successes, sums.failures, sums.fading, backlog)
        shown = sum(sums.shown.tolist())
        return Reading(evidence, shown, sums.fading, sums.waiting, sums.spare, by_failures, backlog)

    def side_by_side(self, snapshot: Snapshot, counts: Ints) -> tuple[Evidence, Backlog | None]:
        """Of experiments with equal `weighing_class`. `counts` is [arms, experiments, 5]."""
        sums = self._ripened(snapshot, counts)
        backlog = self._backlog(counts, sums)
        return self._evidence(counts, sums.successes, sums.failures, None, backlog), backlog

    def _ripened(self, snapshot: Snapshot, counts: Ints) -> Sums:
        """Fade the counts, and let silence count as far as it has ripened."""
        decisions, successes, failures, _, cancelled = counts.T.astype(float)
        shown = lifetime_shown = decisions - cancelled
        fading, waiting = Fading.parse(snapshot.sums[0]), Waiting.parse(snapshot.sums[1])
        if fading:
            successes, failures, shown = fading.totals(len(counts), FADED_SUMS)
        spare = b""
        if waiting:
            ages = waiting.ages(lifetime_shown, snapshot.now, self._window)
            weights = fading.bucket_weights(ages.buckets, snapshot.now) if fading else None
            trials = ages.trials(waiting.delays, shown, weights)
            failures = np.maximum(trials - successes, failures)
            spare = waiting.spare(ages.buckets, snapshot.now, self._window)
        return Sums(successes, failures, shown, fading, waiting, spare)

    def _backlog(self, counts: Ints, sums: Sums) -> Backlog | None:
        if not self._counts_pending:
            return None
        decisions, successes, failures, expired, cancelled = counts.T.astype(float)
        shown, answered = decisions - cancelled, successes + failures
        pending = shown - answered
        if not self._seeded:  # the clock expires decisions, and a seed may not depend on that
            pending -= expired
        if sums.waiting:
            return Backlog(sums.shown, sums.successes + sums.failures, pending)
        remaining = kept(sums.successes + sums.failures, answered) if sums.fading else None
        return Backlog(shown, answered, pending, remaining)

    def _evidence(
        self,
        counts: Ints,
        successes: Floats,
        failures: Floats,
        fading: Fading | None,
        backlog: Backlog | None = None,
    ) -> Evidence:
        """With the imported counts added."""
        awaited = backlog.awaited() if backlog and np.count_nonzero(backlog.pending) else None
        if self.imported is not None:
            left = np.exp2(np.minimum(self._levels - fading.level, 0)) if fading else 1.0
            won, lost = self.imported * left
            successes, failures = successes + won, failures + lost
        return Evidence(successes, failures, counts.T[0].astype(float), *self._priors, awaited)


def glance(totals: list[int]) -> tuple[int, bool]:
    """The trials and a reading's `by_failures`, where the evidence is the counts alone."""
    return totals[1] + totals[2], _mostly_successes(totals)


def _mostly_successes(totals: list[int]) -> bool:
    """And failures are not rare merely because the application seldom reports them."""
    decisions, successes, failures, _, cancelled = totals
    reported = 200 * failures >= successes and 4 * successes > decisions - cancelled
    return bool(reported and successes >= max(LEAST_SUCCESSES, failures + cancelled))
