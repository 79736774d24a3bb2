"""The verdict's evidence by stage, and how a race under the goal `decide` stands on it."""

from typing import NamedTuple

import numpy as np

from agent.model.experiment import Experiment
from agent.model.stages import Stage
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.rewards import reports_for
from policies.analysis import race
from policies.arrays import Bools, Floats

STANDARD_ERRORS = 3


class Standing(NamedTuple):
    leader: int
    beaten: list[int]  # the active arms that it has beaten
    wanted: Floats  # for each arm, the log evidence that the leader still needs against it
    has_won: bool


def staged_sums(experiment: Experiment, statistics: Statistics) -> tuple[Floats, Bools]:
    """By stage and arm: the sums, and whether the arm was active."""
    record, present = experiment.record, statistics.kept.stage
    # The first has no sums. It keeps every arm that was ever compared among the test's rivals.
    stages = [Stage.of(record.compared, 0 * present), *record.stages]
    stages.append(Stage.of(experiment.active, present))
    active = np.array([np.isin(np.arange(len(present)), stage.arms) for stage in stages])
    return np.array([stage.rows(*present.shape) for stage in stages]), active


def standing(view: View, statistics: Statistics) -> Standing:
    """Some arm must be active."""
    experiment, confidence = view.experiment, view.experiment.confidence
    sums, active = staged_sums(experiment, statistics)
    leader, evidence = reports_for(experiment.settings).lead(view, sums, active)
    is_beaten = race.beaten(evidence, active, confidence) & ~cancelled_more(view, leader)
    beaten, record = np.flatnonzero(is_beaten).tolist(), experiment.record
    has_raced = bool(beaten or record.course.dropped.keys() & set(record.compared))
    has_won = has_raced and len(beaten) == len(experiment.active) - 1
    return Standing(leader, beaten, race.threshold(active, confidence) - evidence, has_won)


def cancelled_more(view: View, winner: int) -> Bools:
    """The rivals that do as well when they are shown. The test counts a cancel as no success."""
    decisions, cancelled = np.maximum(view.counts[:, 0], 1), view.counts[:, 4]
    if not cancelled.any():
        return np.zeros(len(decisions), dtype=bool)
    shares, pooled = (
        cancelled / decisions,
        (cancelled + cancelled[winner]) / (decisions + decisions[winner]),
    )
    error = np.sqrt(pooled * (1 - pooled) * (1 / decisions + 1 / decisions[winner]))
    belief = view.evidence.belief
    as_good = belief.mean >= belief.mean[winner] - 2 * np.hypot(
        belief.spread, belief.spread[winner]
    )
    return np.asarray(as_good & (shares - shares[winner] > STANDARD_ERRORS * error))


def decisions_needed(view: View, found: Standing) -> int | None:
    """To two digits, or None while there is too little to go by."""
    experiment, settings = view.experiment, view.experiment.settings
    left = [arm for arm in experiment.active if arm not in (found.leader, *found.beaten)]
    evidence = view.evidence.take([found.leader, *left])
    if not left or evidence.successes.sum() < race.LEAST_REWARDS or evidence.trials.min() < 1:
        return None
    means, noise = evidence.rewards / evidence.trials, evidence.squared / evidence.trials
    if settings.feedback == "explicit" and evidence.successes.sum() > evidence.failures.sum():
        # The bets are then on failures, or on scores about their mean.
        noise = (noise - means**2) / np.maximum(evidence.successes / evidence.trials, 0.5)
    needed = race.decisions_needed(
        means,
        noise + evidence.scale**2 / evidence.trials,
        evidence.trials,
        found.wanted[[found.leader, *left]],
        experiment.confidence,
        settings.margin,
    )
    return max(int(float(f"{needed:.2g}")), 10)
