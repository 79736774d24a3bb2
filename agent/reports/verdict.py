"""What an experiment has shown: the verdict in words, and the lift."""

import numpy as np

from agent.model.experiment import Experiment
from agent.model.stages import Stage
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.rewards import reports_for
from agent.schemas.state import Group, Lift, Verdict
from policies.analysis.verdict import Status
from policies.arrays import Bools, Floats
from policies.rules.random import Random

MOSTLY = 0.5  # of recent decisions
STARVED = 0.2  # of an even split's share
STANDARD_ERRORS = 3
KEEP_TRAFFIC = "min_share or holdout keeps some traffic on every arm"


def reached(view: View, statistics: Statistics) -> Verdict | None:
    """What the test has found, if anything. It costs far less than saying why it has not."""
    experiment, settings = view.experiment, view.experiment.settings
    if experiment.features:
        return None
    reports = reports_for(settings)
    status, winner = reports.judge(view, *_sums(experiment, statistics))
    sure = _sure(experiment)
    if status == Status.EQUIVALENT:
        margin = f"{100 * settings.margin:.10g}%"
        message = (
            f"The arms' {reports.measure}s are within {margin} of each other, {sure}: "
            "any of them will do."
        )
        return Verdict(status="equivalent", message=message)
    if status != Status.WINNER:
        return None
    arm = experiment.arms[int(winner)].name
    if (rival := _cancelled_more(view, int(winner))) is None:
        return Verdict(status="winner", arm=arm, message=f"'{arm}' is the best arm, {sure}.")
    message = (
        f"No verdict: '{arm}' leads only because more of the decisions for "
        f"'{experiment.arms[rival].name}' are cancelled. Cancel by the visitor, "
        "whatever the arm, and report an arm that could not be shown as a 0."
    )
    return Verdict(status="running", message=message)


def verdict(view: View, statistics: Statistics) -> Verdict:
    if view.experiment.features:
        return Verdict(status="running", message=_no_one_arm(view.experiment))
    found = _verdict(view, statistics)
    reports = reports_for(view.experiment.settings)
    if caveat := reports.caveat(view, is_reached=found.status != "running"):
        found.message += f" {caveat}"
    return found


def _no_one_arm(experiment: Experiment) -> str:
    how = "The lift says" if experiment.settings.holdout else "Set a holdout, and the lift will say"
    return f"No one arm is the answer, since each is chosen by context. {how} what that earns."


def _verdict(view: View, statistics: Statistics) -> Verdict:
    experiment, settings = view.experiment, view.experiment.settings
    if len(experiment.active) < 2:
        message = "A verdict needs two active arms to compare: add one, or resume one."
        return Verdict(status="running", message=message)
    if found := reached(view, statistics):
        return found
    explores = settings.min_share or settings.holdout or isinstance(settings.policy, Random)
    obstacle = _obstacle(view, statistics, bool(explores))
    return Verdict(
        status="running",
        message=obstacle
        or f"No verdict yet: it is too early to name the best arm {_sure(experiment)}.",
        needs_exploration=not (explores or settings.pinned),
    )


def _sure(experiment: Experiment) -> str:
    return f"with {100 * experiment.settings.confidence:.10g}% confidence"


def _sums(experiment: Experiment, statistics: Statistics) -> tuple[Floats, Bools]:
    """By stage and arm: the sums, and whether the arm was active."""
    record, present = experiment.record, statistics.kept.stage
    # The first has no sums. It keeps every arm that was ever compared among the test's rivals.
    stages = [Stage.of(record.compared, 0 * present), *record.stages]
    stages.append(Stage.of(experiment.active, present))
    active = np.array([np.isin(np.arange(len(present)), stage.arms) for stage in stages])
    return np.array([stage.rows(*present.shape) for stage in stages]), active


def _cancelled_more(view: View, winner: int) -> int | None:
    """A rival that does as well when it is shown. The test counts a cancel as no success."""
    decisions, cancelled = np.maximum(view.counts[:, 0], 1), view.counts[:, 4]
    if not cancelled.any():
        return None
    shares, pooled = (
        cancelled / decisions,
        (cancelled + cancelled[winner]) / (decisions + decisions[winner]),
    )
    error = np.sqrt(pooled * (1 - pooled) * (1 / decisions + 1 / decisions[winner]))
    belief = view.evidence.belief
    as_good = belief.mean >= belief.mean[winner] - 2 * np.hypot(
        belief.spread, belief.spread[winner]
    )
    suspect = as_good & (shares - shares[winner] > STANDARD_ERRORS * error)
    return next((arm for arm in view.experiment.active if suspect[arm]), None)


def _obstacle(view: View, statistics: Statistics, explores: bool) -> str | None:
    """What holds the verdict back, if anything but time does, and what would help."""
    experiment, signs = view.experiment, statistics.recent.signs
    if pinned := experiment.settings.pinned:
        return (
            f"No verdict, and no arms are compared while '{pinned}' is pinned: unpin it to go on."
        )
    following = view.propensities(experiment.active)
    # The warm start's decisions are restricted too, once for each arm.
    if signs["restricted"] >= MOSTLY and view.snapshot.issued > 2 * len(experiment.arms):
        return (
            "No verdict yet: most recent decisions could not choose freely among the active arms, "
            "because of `eligible` or a pin, and those say nothing of which is best. Send chooses "
            "that allow every arm, pause the arms that are never eligible, or give each audience "
            "its own experiment."
        )
    if signs["outdated"] >= MOSTLY:
        return (
            "No verdict yet: most recent rewards are for decisions from before the last change of "
            "the active arms or the pin, and are left out. Leave those alone for longer than "
            "rewards take to arrive."
        )
    if not explores:
        if not experiment.settings.policy.randomised:
            return f"No verdict can come from a policy with no chance in it, unless {KEEP_TRAFFIC}."
        return f"No verdict yet, and one may take very long unless {KEEP_TRAFFIC}."
    least = min(following.values)
    if not following.warming and least * len(experiment.active) < STARVED:
        return (
            f"No verdict yet, and it learns only as fast as the least served arm, which gets "
            f"{100 * least:.2g}% of the traffic: a higher min_share or holdout would speed it up."
        )
    if view.snapshot.issued and not view.counts[:, 1].any():
        return "No verdict yet: it needs successes to compare, and none has been reported."
    return None


def lift(experiment: Experiment, statistics: Statistics) -> Lift | None:
    """It outlasts the holdout, so that ending an experiment does not erase what it earned."""
    settings = experiment.settings
    if not (settings.holdout or statistics.lift.any()):
        return None
    policy, holdout = (_group(row, settings.feedback) for row in statistics.lift.tolist())
    return reports_for(settings).lift(experiment, statistics, policy, holdout)


def _group(counts: list[int], feedback: str) -> Group:
    decisions, successes, failures, _, cancelled = counts
    # Successes still on their way lower both groups' rates alike, which leaves the ratio right.
    trials = decisions - cancelled if feedback == "successes_only" else successes + failures
    return Group(trials=trials, successes=successes, rate=successes / trials if trials else None)
