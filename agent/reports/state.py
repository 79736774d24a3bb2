"""A view, as the state that people inspect."""

from typing import Any

import numpy as np

from agent.model.snapshot import COUNTS
from agent.model.statistics import Records
from agent.model.view import View
from agent.reports.timeline import Timeline, by_period
from agent.reports.verdict import lift, verdict
from agent.reports.warnings import warnings
from agent.schemas.state import ArmCounts, ArmState, Posterior, State, Summary
from policies.analysis import periods
from policies.arrays import Floats


def summary(view: View) -> Summary:
    settings, arms = view.experiment.settings, _counts(view)
    return Summary(
        name=settings.name,
        created_at=view.experiment.record.created_at,
        policy=settings.policy,
        feedback=settings.feedback,
        decisions=sum(arm["decisions"] for arm in arms),
        arms=[ArmCounts(**arm) for arm in arms],
    )


def state(view: View, records: Records, keeps_nothing: bool) -> State:
    experiment, counts = view.experiment, _counts(view)
    belief, posterior = view.evidence.belief, view.evidence.posterior
    mean, (low, high) = posterior.mean, posterior.interval()
    best, loss = belief.probability_best(), belief.expected_loss()
    share = np.zeros(len(counts))
    if experiment.served:
        share[list(experiment.served)] = view.propensities(experiment.served).values
    timeline = Timeline(view, records)
    tried = timeline.trials[-1]
    successes, trials = by_period(timeline.successes), np.maximum(by_period(timeline.trials), 0)
    weighted = periods.weighted_rates(successes, trials)
    arms = [
        ArmState(
            **dict(arm) | counts[k],
            posterior=Posterior(
                alpha=posterior.alpha[k],
                beta=posterior.beta[k],
                mean=mean[k],
                low=low[k],
                high=high[k],
            ),
            probability_best=best[k],
            expected_loss=loss[k],
            share=share[k],
            rate=counts[k]["successes"] / tried[k] if tried[k] else None,
            period_weighted_rate=weighted[k] if tried[k] else None,
        )
        for k, arm in enumerate(experiment.arms)
    ]
    settings: dict[str, Any] = dict(experiment.settings)
    settings.update(
        arms=arms,
        warm_start=experiment.settings.warm_starts,
        sticky_seconds=experiment.settings.sticks_for,
    )
    return State(
        **settings,
        created_at=experiment.record.created_at,
        verdict=verdict(experiment, records),
        lift=lift(experiment, records),
        warnings=warnings(
            view,
            timeline,
            late=records.late,
            reversed_arms=_reversed_arms(view, successes, trials, weighted),
            keeps_nothing=keeps_nothing,
        ),
    )


def _counts(view: View) -> list[dict[str, Any]]:
    return [
        dict(zip(COUNTS, row, strict=True))
        | {"name": arm.name, "active": arm.active, "pending": row[0] - sum(row[1:])}
        for arm, row in zip(view.experiment.arms, view.counts.tolist(), strict=True)
    ]


def _reversed_arms(
    view: View, successes: Floats, trials: Floats, weighted: Floats
) -> tuple[str, str] | None:
    """Only among the active arms, as those are what is being chosen between."""
    arms, active = view.experiment.arms, list(view.experiment.active)
    pair = periods.reversal(successes[:, active], trials[:, active], weighted[active])
    return (arms[active[pair[0]]].name, arms[active[pair[1]]].name) if pair else None
