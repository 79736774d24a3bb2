"""Each arm's harms, which of them breach a guardrail, and when the guardrails cannot see."""

import math
from collections.abc import Iterator

from agent.model.events import listed
from agent.model.experiment import Experiment
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.control import limited_share
from agent.schemas.state import Harm

STARVED = 0.08  # of an even split's share
MOSTLY = 0.5  # of recent decisions
OFTEN_CAPPED, LEAST_CAPPED = 0.02, 3


def breaches(experiment: Experiment, statistics: Statistics) -> Iterator[tuple[int, str]]:
    """The active arms that are shown to do too much harm, each with its guardrail."""
    tests = max(len(experiment.arms) + experiment.record.roster.removed - 1, 1) * len(
        statistics.harms
    )
    for name, harms in statistics.harms.items():
        needed = math.log(tests / (1 - experiment.settings.confidence))
        yield from ((arm, name) for arm in experiment.active if harms.evidence[arm] >= needed)


def harms_by_arm(experiment: Experiment, statistics: Statistics) -> list[list[Harm]]:
    breached = {*breaches(experiment, statistics), *experiment.record.course.breached.items()}
    return [
        [
            Harm(
                name=name,
                trials=each.trials[arm],
                harmed=each.harmed[arm],
                total=each.total[arm],
                counted=each.counted[arm],
                capped=each.capped[arm],
                mean=each.counted[arm] / each.trials[arm] if each.trials[arm] else None,
                breached=(arm, name) in breached,
            )
            for name, each in statistics.harms.items()
        ]
        for arm in range(len(experiment.arms))
    ]


def blindness(view: View, statistics: Statistics) -> str | None:
    causes = [cause] if (cause := _uncompared(view, statistics)) else []
    capped = [
        name
        for name, each in statistics.harms.items()
        if each.capped.sum() >= max(LEAST_CAPPED, OFTEN_CAPPED * each.harmed.sum())
    ]
    if capped:
        causes.append(
            f"Harms of {listed(capped)} often pass their cap and count as the cap, so larger ones "
            "go unseen. Raise the guardrail's cap."
        )
    return " ".join(causes) or None


def _uncompared(view: View, statistics: Statistics) -> str | None:
    experiment, settings = view.experiment, view.experiment.settings
    if settings.finished:
        return _unjudged(experiment, statistics, experiment.index[settings.finished])
    if set(experiment.active) <= {experiment.control}:
        return None
    start = "No guardrail can pause an arm"
    if experiment.control not in experiment.active:
        return f"{start} while the control, '{settings.control}', is not served. Name another."
    if settings.pinned:
        return f"{start} while '{settings.pinned}' is pinned, since nothing is compared."
    following = view.propensities(experiment.active)
    if following.warming:
        return None
    if limited_share(view, statistics) >= MOSTLY:
        return "Most recent chooses were limited by `eligible`, and guardrails leave those out."
    share = following.values[experiment.active.index(experiment.control)]
    if share * len(experiment.active) >= STARVED:
        return None
    return (
        f"The control, '{settings.control}', gets {100 * share:.1f}% of the traffic, too little "
        "to compare harms with. Set a holdout of 0.1, which the control will serve."
    )


def _unjudged(experiment: Experiment, statistics: Statistics, arm: int) -> str | None:
    """A race can end, or drop the control, before there are harms enough to show a breach."""
    suspect = []
    for name, harms in statistics.harms.items():
        means, tolerance = (
            harms.counted / harms.trials.clip(1),
            experiment.guardrails[name].tolerance,
        )
        if means[arm] > (1 + tolerance) * means[experiment.control]:
            suspect.append(name)
    if not suspect:
        return None
    return (
        f"It finished on '{experiment.arms[arm].name}', whose {listed(suspect)} so far passes the "
        "control's by more than the tolerance. That may be chance, but nothing is compared any "
        "more: look at its harms before you keep it."
    )
