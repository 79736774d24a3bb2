"""An experiment and its evidence at one instant: all that a decision is drawn from."""

from agent.model.counts import checked_counts
from agent.model.experiment import Experiment
from agent.model.snapshot import Guard, Snapshot
from policies.steering import Propensities

REUSE_MS = 1000
REUSE_SHARE = 0.01
PROPENSITIES_KEPT = 64  # sets of eligible arms


class View:
    def __init__(self, experiment: Experiment, snapshot: Snapshot) -> None:
        self.experiment = experiment
        self.snapshot = snapshot
        self.counts = checked_counts(
            experiment.name, snapshot.counts, len(experiment.arms), snapshot.issued
        )
        self.reading = experiment.rewards.read(snapshot, self.counts)
        self.evidence = self.reading.evidence
        self.guard = self._guard()
        self._propensities: dict[tuple[int, ...], Propensities] = {}

    def propensities(self, arms: tuple[int, ...]) -> Propensities:
        """For the next decision among these arms."""
        propensities = self._propensities.get(arms)
        if propensities is None:
            propensities = self.experiment.steering.propensities(self.evidence, arms)
            if len(self._propensities) < PROPENSITIES_KEPT:
                self._propensities[arms] = propensities
        return propensities

    def _guard(self) -> Guard:
        """Unseeded randomised policies may reuse a view briefly while it misses under 1%."""
        settings, snapshot = self.experiment.settings, self.snapshot
        rewards = 0.0
        if settings.seed is None and settings.policy.randomised:
            rewards = float(self.evidence.trials.sum())
            if settings.feedback == "successes_only":  # most trials are silence, not rewards
                rewards *= snapshot.settled / max(1, snapshot.issued)
        reuse_ms = REUSE_MS
        if settings.half_life_seconds:  # in a hundredth of one, under 1% of the evidence fades
            reuse_ms = min(reuse_ms, int(REUSE_SHARE * (1000 * settings.half_life_seconds)))
        return Guard(
            snapshot.revision,
            snapshot.settled,
            snapshot.settled + _may_miss(rewards),
            snapshot.now + reuse_ms,
            snapshot.now,
            snapshot.issued + _may_miss(self.reading.shown),
        )


def _may_miss(known: float) -> int:
    return max(0, int(known * REUSE_SHARE - 1e-9))
