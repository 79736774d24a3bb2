"""An experiment and its evidence at one instant: all that a decision is drawn from."""

from dataclasses import replace
from functools import cached_property

from agent.experiment import Experiment
from agent.store.replies import COUNTS, Guard, Snapshot, table
from policies.beliefs import Beliefs, Ints
from policies.steering import Odds, Steering

REUSE_MS = 1000
REUSE_SHARE = 0.01


class View:
    def __init__(self, experiment: Experiment, snapshot: Snapshot) -> None:
        self.experiment = experiment
        self.snapshot = replace(snapshot, record=b"") if snapshot.record else snapshot
        self.steering = Steering(experiment.settings.policy, experiment.settings.warm_starts)

    @cached_property
    def counts(self) -> Ints:
        """A row for each arm, in the order of COUNTS."""
        return table(self.snapshot.counts, len(self.experiment.arms), len(COUNTS))

    @cached_property
    def beliefs(self) -> Beliefs:
        experiment = self.experiment
        issued, successes, failures, _, _ = self.counts.T.astype(float)
        return Beliefs(
            successes,
            failures,
            issued,
            experiment.prior_alpha,
            experiment.prior_beta,
            experiment.has_prior,
        )

    @cached_property
    def odds(self) -> Odds:
        """For the next decision among the active arms, of which there must be one."""
        return self.steering.odds(self.beliefs, self.experiment.active)

    @cached_property
    def guard(self) -> Guard:
        """Unseeded randomised policies may reuse a view briefly while it misses under 1%."""
        settings, snapshot = self.experiment.settings, self.snapshot
        allowance = 0
        if settings.seed is None and settings.policy.randomised:
            allowance = max(0, int(self.beliefs.trials.sum() * REUSE_SHARE - 1e-9))
        return Guard(
            snapshot.revision,
            snapshot.evidence,
            snapshot.evidence + allowance,
            snapshot.now + REUSE_MS,
            snapshot.now,
        )
