"""An experiment and its evidence at one instant: all that a decision is drawn from."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from agent.model.counts import COUNTS, checked_totals, departed_counts, table
from agent.model.experiment import Experiment
from agent.model.rewards.base import Reading
from agent.model.snapshot import Guard, Snapshot
from policies.arrays import Floats, Ints
from policies.evidence import pending
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog
from policies.ranking.lists import Ranker
from policies.steering import Propensities

REUSE_MS = 1000
REUSE_SHARE = 0.01
PROPENSITIES_KEPT = 64  # sets of eligible arms
UNLIMITED = 2**52  # decisions; still exact in Lua


class View:
    def __init__(self, experiment: Experiment, snapshot: Snapshot) -> None:
        self.experiment = experiment
        self.snapshot = snapshot
        arms, departed = len(experiment.arms), snapshot.departed
        totals = checked_totals(experiment.name, snapshot.counts, arms, snapshot.issued, departed)
        self.lasts = UNLIMITED  # decisions, until they change the propensities asked for so far
        self._propensities: dict[tuple[int, ...], Propensities] = {}
        self._rankers: dict[tuple[int, ...], Ranker] = {}
        if experiment.glance:  # it may never have to be read
            trials, self.by_failures, self.spare_buckets = *experiment.glance(totals), b""
        else:
            trials = sum(self.evidence.trials.tolist())
            self.by_failures = self.reading.by_failures
            self.spare_buckets = self.reading.spare_buckets
        self.guard = self._guard(trials)

    @cached_property
    def counts(self) -> Ints:
        """A row for each arm, in the order of COUNTS."""
        return table(self.snapshot.counts, len(self.experiment.arms), len(COUNTS))

    @cached_property
    def reading(self) -> Reading:
        return self.experiment.rewards.read(self.snapshot, self.counts)

    @cached_property
    def evidence(self) -> Evidence:
        evidence, forgotten = self.reading.evidence, self.experiment.record.course.forgotten
        return forgotten.since(evidence, self.level) if forgotten else evidence

    @cached_property
    def _backlog(self) -> Backlog | None:
        return self.reading.backlog

    @property
    def is_weighed(self) -> bool:
        return bool(self._propensities)

    @property
    def level(self) -> float:
        """The half-lives gone by."""
        return self.reading.fading.level if self.reading.fading else 0.0

    @property
    def totals(self) -> Ints:
        """Each count over all the arms, the removed ones too."""
        return np.asarray(self.counts.sum(axis=0) + departed_counts(self.snapshot.departed))

    @property
    def blind(self) -> Evidence:
        """The evidence with no regard to positions, as the counts have it."""
        return self.reading.ranking.blind if self.reading.ranking else self.evidence

    def ranker(self, arms: tuple[int, ...]) -> Ranker:
        """For the next list from these arms."""
        ranker = self._rankers.get(arms)
        if ranker is None:
            settings, ranking = self.experiment.settings, self.reading.ranking
            assert ranking
            known = self.evidence, ranking.exposure
            ranker = Ranker(settings.policy, *known, arms, settings.holdout, ranking.lists)
            if len(self._rankers) < PROPENSITIES_KEPT:
                self._rankers[arms] = ranker
            if self._backlog:
                shares = ranker.shares()
                self._limit(arms, (shares / shares.sum()).tolist())
        return ranker

    def propensities(self, arms: tuple[int, ...]) -> Propensities:
        """For the next decision among these arms."""
        propensities = self._propensities.get(arms)
        if propensities is None:
            propensities = self.experiment.steering.propensities(self.evidence, arms)
            if len(self._propensities) < PROPENSITIES_KEPT:
                self._propensities[arms] = propensities
            self._limit(arms, propensities.values)
        return propensities

    def take(self, propensities: Propensities, lasts: int) -> None:
        """Those for all the arms, which were worked out elsewhere."""
        self._propensities[self.experiment.served] = propensities
        self._last(lasts)

    def after(self, decisions: Floats) -> "View":
        """To draw from, once each arm has that many more decisions, all of them pending."""
        view, awaited = copy(self), None
        if self._backlog:
            view._backlog = self._backlog.after(decisions)
            awaited = view._backlog.awaited()
        issued = self.evidence.issued + decisions
        view.evidence = replace(self.evidence, issued=issued, awaited=awaited)
        view.lasts, view._propensities, view._rankers = UNLIMITED, {}, {}
        return view

    def _limit(self, arms: tuple[int, ...], shares: list[float]) -> None:
        """Which arms the next decisions go to says how soon their backlog will matter."""
        settings = self.experiment.settings
        if self._backlog is None or len(arms) == 1 or settings.goal == "decide":
            return
        lasts = 1  # a seed's arms may not depend on when a view was read
        if self._is_short_lived():
            lasts = int(pending.RANDOMISED_SLACK)  # the least that `pending.lasts` gives
        elif settings.seed is None:
            evidence, chances = self.evidence, np.array(shares)
            if len(chances) < evidence.arms:
                chances = np.bincount(arms, chances, evidence.arms).astype(float)
            lasts = int(pending.lasts(evidence, chances, self._backlog, settings.policy.randomised))
        self._last(lasts)

    def _last(self, lasts: int) -> None:
        self.lasts = min(self.lasts, lasts)
        if (most := self.snapshot.issued + lasts - 1) < self.guard.most_issued:
            self.guard = Guard(*self.guard[:-1], most)

    def _is_short_lived(self) -> bool:
        """So little is known that the next reward ends it, as in a quiet experiment."""
        settings = self.experiment.settings
        if settings.seed is not None or not settings.policy.randomised:
            return False
        return self.evidence.awaited is None and self.guard.most_settled == self.guard.settled

    def _guard(self, trials: float) -> Guard:
        """Unseeded randomised policies may reuse a view briefly while it misses under 1%."""
        settings, snapshot = self.experiment.settings, self.snapshot
        rewards = 0.0
        if settings.seed is None and settings.policy.randomised:
            rewards = trials
            if settings.feedback == "successes_only":  # most trials are silence, not rewards
                rewards *= snapshot.settled / max(1, snapshot.issued)
        most_issued = UNLIMITED
        if settings.feedback == "successes_only":
            most_issued = snapshot.issued + _may_miss(self.reading.shown)
        reuse_ms = REUSE_MS
        if settings.half_life_seconds:  # in a hundredth of one, under 1% of the evidence fades
            reuse_ms = min(reuse_ms, int(REUSE_SHARE * (1000 * settings.half_life_seconds)))
        return Guard(
            snapshot.revision,
            snapshot.settled,
            snapshot.settled + _may_miss(rewards),
            snapshot.now + reuse_ms,
            snapshot.now,
            most_issued,
        )


def _may_miss(known: float) -> int:
    return max(0, int(known * REUSE_SHARE - 1e-9))
