"""An experiment and its evidence at one instant: all that a decision is drawn from."""

from dataclasses import replace
from functools import cached_property

from agent.model.experiment import Experiment
from agent.model.rewards.binary import Weighed, weigh
from agent.model.snapshot import COUNTS, Guard, Snapshot, table
from policies.arrays import Ints
from policies.evidence.counts import Evidence
from policies.steering import Propensities

REUSE_MS = 1000
REUSE_SHARE = 0.01
ODDS_KEPT = 64  # sets of eligible arms


class View:
    def __init__(self, experiment: Experiment, snapshot: Snapshot) -> None:
        self.experiment = experiment
        self.snapshot = replace(snapshot, record=b"") if snapshot.record else snapshot
        self._propensities: dict[tuple[int, ...], Propensities] = {}

    @cached_property
    def counts(self) -> Ints:
        """A row for each arm, in the order of COUNTS."""
        return table(self.snapshot.counts, len(self.experiment.arms), len(COUNTS))

    @cached_property
    def weighed(self) -> Weighed:
        return weigh(self.experiment, self.snapshot, self.counts)

    @cached_property
    def evidence(self) -> Evidence:
        experiment = self.experiment
        return Evidence(
            self.weighed.successes,
            self.weighed.failures,
            self.counts[:, 0].astype(float),
            experiment.prior_alpha,
            experiment.prior_beta,
            experiment.has_prior,
        )

    def propensities(self, arms: tuple[int, ...]) -> Propensities:
        """For the next decision among these arms."""
        propensities = self._propensities.get(arms)
        if propensities is None:
            propensities = self.experiment.steering.propensities(self.evidence, arms)
            if len(self._propensities) < ODDS_KEPT:
                self._propensities[arms] = propensities
        return propensities

    @cached_property
    def guard(self) -> Guard:
        """Unseeded randomised policies may reuse a view briefly while it misses under 1%."""
        settings, snapshot = self.experiment.settings, self.snapshot
        rewards = 0.0
        if settings.seed is None and settings.policy.randomised:
            rewards = float(self.evidence.trials.sum())
            if settings.feedback == "successes_only":  # most trials are silence, not rewards
                rewards *= snapshot.evidence / max(1, snapshot.issued)
        # In a hundredth of a half-life, under 1% of the evidence fades.
        half_life_ms = 1000 * (settings.half_life_seconds or REUSE_MS)
        return Guard(
            snapshot.revision,
            snapshot.evidence,
            snapshot.evidence + _allowance(rewards),
            snapshot.now + int(min(REUSE_MS, REUSE_SHARE * half_life_ms)),
            snapshot.now,
            snapshot.issued + _allowance(self.weighed.shown),
        )


def _allowance(known: float) -> int:
    return max(0, int(known * REUSE_SHARE - 1e-9))
