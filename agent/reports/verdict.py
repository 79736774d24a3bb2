"""What an experiment has shown: the verdict in words, and the lift."""

from agent.model.experiment import Experiment
from agent.model.statistics import Statistics
from agent.schemas.state import Group, Lift, Verdict
from policies.analysis.lift import lift as measure
from policies.analysis.verdict import Status, judge
from policies.rules.random import Random


def verdict(experiment: Experiment, statistics: Statistics) -> Verdict:
    settings, active = experiment.settings, list(experiment.active)
    if len(active) < 2:
        return Verdict(status="running", message="A verdict needs two active arms to compare.")
    status, winner = judge(statistics.weights[active], settings.confidence, settings.margin)
    sure = f"with {100 * settings.confidence:.10g}% confidence"
    if status == Status.WINNER:
        arm = experiment.arms[active[int(winner)]].name
        return Verdict(status="winner", arm=arm, message=f"'{arm}' is the best arm, {sure}.")
    if status == Status.EQUIVALENT:
        margin = f"{100 * settings.margin:.10g}%"
        message = f"The arms' rates are within {margin} of each other, {sure}: any of them will do."
        return Verdict(status="equivalent", message=message)
    if settings.pinned:
        message = f"No verdict, and no arms are compared while '{settings.pinned}' is pinned."
        return Verdict(status="running", message=message)
    if settings.min_share or settings.holdout or isinstance(settings.policy, Random):
        message = f"No verdict yet: it is too early to name the best arm {sure}."
        return Verdict(status="running", message=message)
    message = (
        "No verdict yet, and one may take very long unless min_share or holdout "
        "keeps some traffic on every arm."
    )
    return Verdict(status="running", message=message, needs_exploration=True)


def lift(experiment: Experiment, statistics: Statistics) -> Lift | None:
    """It outlasts the holdout, so that ending an experiment does not erase what it earned."""
    settings = experiment.settings
    if not (settings.holdout or statistics.lift.any()):
        return None
    policy, holdout = (_group(row, settings.feedback) for row in statistics.lift.tolist())
    gain = measure(
        policy.successes, policy.trials, holdout.successes, holdout.trials, settings.confidence
    )
    return Lift(policy=policy, holdout=holdout, **(gain._asdict() if gain else {}))


def _group(counts: list[int], feedback: str) -> Group:
    decisions, successes, failures, _, cancelled = counts
    # Successes still on their way lower both groups' rates alike, which leaves the ratio right.
    trials = decisions - cancelled if feedback == "successes_only" else successes + failures
    return Group(trials=trials, successes=successes, rate=successes / trials if trials else None)
