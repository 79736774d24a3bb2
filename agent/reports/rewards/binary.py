"""Reports on rewards of 0 or 1."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from agent.model.experiment import Experiment
from agent.model.settings import Settings
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.rewards.base import Fields
from agent.reports.rewards.successes import run_of_successes
from agent.reports.timeline import Timeline
from agent.reports.traffic import Traffic
from agent.schemas.state import Group, Lift
from policies.analysis.lift import lift
from policies.analysis.verdict import Sums, judge, lead
from policies.arrays import Bools, Floats, Ints

SUSPICIOUS_SUCCESSES = 20


class BinaryReports:
    measure = "rate"

    def arm_fields(self, settings: Settings, totals: bytes) -> Fields:
        return [{}] * len(settings.arms)

    def metrics(self, arms: list[dict[str, Any]], totals: bytes) -> list[dict[str, Any]]:
        return arms

    def history(self, view: View, timeline: Timeline, arms: list[int]) -> Callable[[int], Fields]:
        return lambda _: [{}] * len(arms)

    def periods(self, timeline: Timeline) -> tuple[Floats, Floats]:
        return timeline.periods(timeline.successes)

    def judge(self, view: View, sums: Floats, active: Bools) -> tuple[Ints, Ints]:
        experiment = view.experiment
        return judge(_sums(sums, active), experiment.confidence, experiment.settings.margin)

    def lead(self, view: View, sums: Floats, active: Bools) -> tuple[int, Floats]:
        leader, evidence = lead(_sums(sums, active))
        return int(leader), evidence

    def moments(self, timeline: Timeline) -> tuple[Floats, Floats]:
        return timeline.successes, timeline.successes

    def worded(self, settings: Settings, mean: float) -> str:
        return f"{100 * mean:.1f}%" if mean >= 0.01 or mean < 1e-6 else f"{100 * mean:.2g}%"

    def caveat(self, view: View, *, is_reached: bool) -> str:
        return ""

    def lift(
        self, experiment: Experiment, statistics: Statistics, policy: Group, holdout: Group
    ) -> Lift:
        counts = policy.successes, policy.trials, holdout.successes, holdout.trials
        gain = lift(*counts, experiment.settings.confidence)
        return Lift(policy=policy, holdout=holdout, **(gain._asdict() if gain else {}))

    def warnings(
        self, view: View, timeline: Timeline, traffic: Traffic
    ) -> Iterator[tuple[str, str]]:
        explicit = view.experiment.settings.feedback == "explicit"
        _, successes, failures, _, _ = view.totals.tolist()
        if explicit and successes >= SUSPICIOUS_SUCCESSES and not failures:
            message = (
                f"{successes:,} rewards of 1 and none of 0: every arm looks perfect, which "
                "misleads. Report a 0 for each decision that fails, or use the feedback "
                "successes_only."
            )
            yield "no_failures", message
        elif run := run_of_successes(traffic, explicit=explicit):
            cure = (
                "Report a 0 for each decision that fails, or use the feedback successes_only."
                if explicit
                else "Send a 1 only when the visitor succeeds, and not whenever an arm is shown."
            )
            message = (
                f"Nearly all of the last {run:,} {'rewards' if explicit else 'decisions'} are "
                f"successes: every arm looks perfect, so no rate is true. {cure}"
            )
            yield "all_successes", message


def _sums(sums: Floats, active: Bools) -> Sums:
    successes, set_aside, failures = np.moveaxis(sums, -1, 0)
    return Sums(successes, set_aside, failures, active)
