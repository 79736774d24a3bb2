"""What an experiment has shown: the verdict in words, and the lift."""

from dataclasses import asdict

from agent.model.events import listed
from agent.model.experiment import Experiment
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports import race
from agent.reports.rewards import reports_for
from agent.schemas.state import Group, Lift, Verdict
from policies.analysis.verdict import Status
from policies.rules.random import Random

MOSTLY = 0.5  # of recent decisions
STARVED = 0.2  # of an even split's share


def reached(view: View, statistics: Statistics) -> Verdict | None:
    """What the test has found, if anything. It costs far less than saying why it has not."""
    experiment, settings = view.experiment, view.experiment.settings
    if final := experiment.record.course.final:
        return Verdict(**asdict(final))
    if experiment.features or settings.positions or not experiment.active:
        return None
    reports = reports_for(settings)
    status, leader = map(int, reports.judge(view, *race.staged_sums(experiment, statistics)))
    sure = _sure(experiment)
    if status == Status.EQUIVALENT:
        margin = f"{100 * settings.margin:.10g}%"
        whose = "remaining arms'" if experiment.record.course.dropped else "arms'"
        message = (
            f"The {whose} {reports.measure}s are within {margin} of each other, {sure}: "
            "any of them will do."
        )
        return Verdict(status="equivalent", message=message)
    if settings.goal == "decide":  # the race spends the whole chance of error, so it alone counts
        leader, _, wanted, has_won = race.standing(view, statistics)
        rivals = [arm for arm in experiment.active if arm != leader]
        is_ahead = has_won or (bool(rivals) and max(wanted[rivals]) <= 0)
    else:
        is_ahead = status == Status.WINNER
    if not is_ahead:
        return None
    arm, suspect = experiment.arms[leader].name, race.cancelled_more(view, leader)
    if (rival := next((each for each in experiment.active if suspect[each]), None)) is None:
        return Verdict(status="winner", arm=arm, message=f"'{arm}' is the best arm, {sure}.")
    message = (
        f"No verdict: '{arm}' leads only because more of the decisions for "
        f"'{experiment.arms[rival].name}' are cancelled. Cancel by the visitor, "
        "whatever the arm, and report an arm that could not be shown as a 0."
    )
    return Verdict(status="running", message=message)


def verdict(view: View, statistics: Statistics) -> Verdict:
    if final := view.experiment.record.course.final:
        return Verdict(**asdict(final))
    if view.experiment.features or view.experiment.settings.positions:
        return Verdict(status="running", message=_no_one_arm(view.experiment))
    found = reached(view, statistics) or _running(view, statistics)
    reports = reports_for(view.experiment.settings)
    if caveat := reports.caveat(view, is_reached=found.status != "running"):
        found.message += f" {caveat}"
    return found


def _no_one_arm(experiment: Experiment) -> str:
    how = "The lift says" if experiment.settings.holdout else "Set a holdout, and the lift will say"
    why = "each is chosen by context" if experiment.features else "each list ranks several"
    return f"No one arm is the answer, since {why}. {how} what that earns."


def _running(view: View, statistics: Statistics) -> Verdict:
    experiment, settings = view.experiment, view.experiment.settings
    if len(experiment.active) < 2:
        message = "A verdict needs two active arms to compare: add one, or resume one."
        if breached := [experiment.arms[arm].name for arm in experiment.record.course.breached]:
            message = (
                f"No verdict: a guardrail has paused {listed(breached)}, which leaves no arms to "
                "compare. Finish on the arm that is left, or add a mended one."
            )
        return Verdict(status="running", message=message)
    is_even = isinstance(experiment.steering.policy, Random)
    explores = bool(settings.min_share or (settings.holdout and not settings.control) or is_even)
    obstacle, needed = _obstacle(view, statistics, explores), None
    message = f"No verdict yet: it is too early to name the best arm {_sure(experiment)}."
    if settings.goal == "decide" and not obstacle:
        needed = race.decisions_needed(view, race.standing(view, statistics))
    if needed:
        message += f" If the arms are as they seem, it will take about {needed:,} more decisions."
    return Verdict(
        status="running",
        message=obstacle or message,
        needs_exploration=not (explores or settings.only_arm),
        decisions_needed=needed,
    )


def _sure(experiment: Experiment) -> str:
    return f"with {100 * experiment.settings.confidence:.10g}% confidence"


def _obstacle(view: View, statistics: Statistics, explores: bool) -> str | None:
    """What holds the verdict back, if anything but time does, and what would help."""
    experiment, signs = view.experiment, statistics.recent.signs
    if experiment.settings.finished:
        return "No verdict: the experiment is finished. Reopen it to compare the arms."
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
    floor = "min_share" if experiment.settings.control else "min_share or holdout"
    if not explores:
        unless = f"unless {floor} keeps some traffic on every arm"
        if not experiment.settings.policy.randomised:
            return f"No verdict can come from a policy with no chance in it, {unless}."
        return f"No verdict yet, and one may take very long {unless}."
    least = min(following.values)
    if not following.warming and least * len(experiment.active) < STARVED:
        return (
            f"No verdict yet, and it learns only as fast as the least served arm, which gets "
            f"{100 * least:.2g}% of the traffic: a higher {floor} would speed it up."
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
