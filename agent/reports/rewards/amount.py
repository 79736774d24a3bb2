"""Reports on amounts, in the reward's own units."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from agent.model.experiment import Experiment
from agent.model.rewards.amount.steps import Steps
from agent.model.rewards.amount.totals import PARTS, WIDTH, Totals, in_caps, read_totals
from agent.model.settings import Settings
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.beliefs import means
from agent.reports.rewards.amount_warnings import amount_warnings
from agent.reports.rewards.base import Fields
from agent.reports.timeline import Timeline
from agent.reports.traffic import Traffic
from agent.schemas.state import Group, Lift
from policies.amounts.evidence import AmountEvidence
from policies.amounts.lift import Moments, lift
from policies.amounts.verdict import judge, lead, without_refunded
from policies.analysis.lift import lift as conversion_lift
from policies.analysis.verdict import NO_ARM, Status
from policies.arrays import Bools, Floats, Ints

NEARLY_ALL = 0.9  # of the decisions: with fewer answered, those missing may be the zeros


class AmountReports:
    measure = "mean amount"

    def arm_fields(self, settings: Settings, totals: bytes) -> Fields:
        return [{"amount": amount} for amount in _amounts(settings, totals)]

    def metrics(self, arms: list[dict[str, Any]], totals: bytes) -> list[dict[str, Any]]:
        """Prometheus takes a counter that falls for a restart, so what refunds lower is a gauge."""
        return [
            arm
            | {
                "successes": arm["successes"] + sums.former_successes,
                "failures": arm["failures"] + sums.former_failures,
                "gauges": [
                    ("banditd_arm_amount", "Net of refunds.", arm["amount"]["total"]),
                    ("banditd_arm_amount_counted", "Held to the cap.", arm["amount"]["counted"]),
                    ("banditd_arm_capped", "Decisions over the cap.", sums.capped),
                    ("banditd_arm_conversions", "Decisions with a total over 0.", arm["successes"]),
                ],
            }
            for arm, sums in zip(arms, read_totals(totals, len(arms)), strict=True)
        ]

    def history(self, view: View, timeline: Timeline, arms: list[int]) -> Callable[[int], Fields]:
        experiment = view.experiment
        believed = None if experiment.features else self._past_means(view, timeline)

        def fields(row: int) -> Fields:
            amounts = _amounts(experiment.settings, timeline.totals[row])
            if believed is None:  # each arm saw other visitors, and past models are not kept
                return ({"amount": amounts[k]} for k in arms)
            return (
                {"amount": amounts[k], "belief": {"mean": believed[row, k].item()}} for k in arms
            )

        return fields

    def _past_means(self, view: View, timeline: Timeline) -> Floats:
        experiment = view.experiment
        successes, trials, counted, squares = (
            timeline.faded(each) for each in (timeline.successes, timeline.trials, *_sums(timeline))
        )
        failures, issued = np.maximum(trials - successes, 0), timeline.counts[..., 0].astype(float)
        conversion = replace(
            view.evidence, successes=successes, failures=failures, issued=issued, awaited=None
        )
        believed = means(experiment, AmountEvidence.of(conversion, counted, squares))
        believed[-1] = means(experiment, view.evidence)
        return believed

    def periods(self, timeline: Timeline) -> tuple[Floats, Floats]:
        counted, squares = _sums(timeline)
        earned, trials = timeline.periods(counted)
        sales_in_a_cap = counted[-1].sum() / squares[-1].sum() if squares[-1].any() else 1.0
        return earned * sales_in_a_cap, trials * sales_in_a_cap

    def judge(self, view: View, sums: Floats, active: Bools) -> tuple[Ints, Ints]:
        settings = view.experiment.settings
        test = partial(
            judge,
            active=active,
            confidence=view.experiment.confidence,
            margin=settings.margin,
            zeros_reported=_zeros_reported(view),
        )
        found, missed = test(sums), np.array([each.missed for each in _totals(view)]) / PARTS
        if missed.any() and test(without_refunded(sums, missed)) != found:
            return np.array(Status.RUNNING), np.array(NO_ARM)
        return found

    def lead(self, view: View, sums: Floats, active: Bools) -> tuple[int, Floats]:
        test = partial(lead, active=active, zeros_reported=_zeros_reported(view))
        leader, evidence = test(sums)
        missed = np.array([each.missed for each in _totals(view)]) / PARTS
        if missed.any():
            other, without = test(without_refunded(sums, missed))
            evidence = np.minimum(evidence, without if other == leader else 0.0)
        return int(leader), evidence

    def moments(self, timeline: Timeline) -> tuple[Floats, Floats]:
        return _sums(timeline)

    def worded(self, settings: Settings, mean: float) -> str:
        amount = mean * (settings.reward_cap or 1)
        return f"{amount:,.2f}" if amount >= 0.1 or mean < 1e-9 else f"{amount:.2g}"

    def caveat(self, view: View, *, is_reached: bool) -> str:
        settle, by_arm = view.experiment.settings.settle_seconds, _totals(view)
        late, caveats = sum(each.late_refunds for each in by_arm), []
        if late and not settle:
            caveats.append(
                "There are refunds, and those still to come can overturn a verdict: an experiment "
                "with settle_seconds waits for them."
            )
        elif late:
            caveats.append(
                f"{late:,} {'refund' if late == 1 else 'refunds'} came later than the "
                f"{_duration(settle)} of settle_seconds, and more such can overturn a verdict."
            )
        elif settle and not is_reached:
            caveats.append(f"It counts a decision only after {_duration(settle)}.")
        if not is_reached and any(each.missed for each in by_arm):
            caveats.append(
                "Sales from before the last change of the arms or the pin have been refunded, "
                "and a verdict must hold both with them and without."
            )
        return " ".join(caveats)

    def lift(
        self, experiment: Experiment, statistics: Statistics, policy: Group, holdout: Group
    ) -> Lift:
        steps, confidence = _steps(experiment.settings), experiment.settings.confidence
        part = experiment.rewards.scale / PARTS
        moments = []
        for group, sums in zip(
            (policy, holdout), read_totals(statistics.kept.lift, 2), strict=True
        ):
            group.counted = steps.amount(sums.counted)
            group.mean = group.counted / group.trials if group.trials else None
            squares = sums.squares * part**2
            moments.append(Moments(group.trials, group.successes, group.counted, squares))
        gain = lift(moments[0], moments[1], confidence, experiment.rewards.scale)
        counts = policy.successes, policy.trials, holdout.successes, holdout.trials
        conversion = conversion_lift(*counts, confidence)
        return Lift(
            policy=policy,
            holdout=holdout,
            extra_successes=conversion.extra_successes if conversion else None,
            **(gain._asdict() if gain else {}),
        )

    def warnings(
        self, view: View, timeline: Timeline, traffic: Traffic
    ) -> Iterator[tuple[str, str]]:
        return amount_warnings(view, timeline, _totals(view))


def _zeros_reported(view: View) -> bool:
    decisions, successes, failures, _, cancelled = view.counts.sum(axis=0).tolist()
    answered = successes + failures >= NEARLY_ALL * (decisions - cancelled)
    return bool(view.experiment.settings.feedback == "explicit" and answered)


def _duration(seconds: int) -> str:
    units = (86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")
    size, unit = next(each for each in units if seconds % each[0] == 0)
    return f"{seconds // size:,} {unit}{'' if seconds == size else 's'}"


def _steps(settings: Settings) -> Steps:
    assert settings.reward_cap
    return Steps(settings.reward_cap)


def _totals(view: View) -> list[Totals]:
    return read_totals(view.reading.totals, len(view.experiment.arms))


def _amounts(settings: Settings, packed: bytes) -> list[dict[str, float]]:
    amount = _steps(settings).amount
    return [
        {"total": amount(each.total), "counted": amount(each.counted), "capped": each.capped}
        for each in read_totals(packed, len(settings.arms))
    ]


def _sums(timeline: Timeline) -> tuple[Floats, Floats]:
    """Of what counts and of its squares, in caps, by each row."""
    rows, arms = timeline.successes.shape
    packed = b"".join(each.ljust(8 * WIDTH * arms, b"\0") for each in timeline.totals)
    cap = _steps(timeline.view.experiment.settings).cap
    counted, squares = in_caps(packed, rows * arms, cap)
    return counted.reshape(rows, arms), squares.reshape(rows, arms)
