"""A view, as the state that people inspect."""

from typing import Any

import numpy as np

from agent.schemas.decisions import Problem
from agent.schemas.state import ArmCounts, ArmState, Posterior, State, Summary
from agent.store.records import Records
from agent.store.replies import COUNTS
from agent.view import View
from policies.posterior import expected_loss, interval, probability_best

SUSPICIOUS_SUCCESSES = 20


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
    alpha, beta = view.beliefs.alpha, view.beliefs.beta
    low, high = interval(alpha, beta)
    best, loss = probability_best(alpha, beta), expected_loss(alpha, beta)
    share = np.zeros(len(counts))
    if experiment.served:
        share[list(experiment.served)] = view.odds(experiment.served).propensities
    arms = [
        ArmState(
            **dict(arm) | counts[k],
            posterior=Posterior(
                alpha=alpha[k],
                beta=beta[k],
                mean=alpha[k] / (alpha[k] + beta[k]),
                low=low[k],
                high=high[k],
            ),
            probability_best=best[k],
            expected_loss=loss[k],
            share=share[k],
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
        warnings=_warnings(view),
    )


def _counts(view: View) -> list[dict[str, Any]]:
    return [
        dict(zip(COUNTS, row, strict=True))
        | {"name": arm.name, "active": arm.active, "pending": row[0] - sum(row[1:])}
        for arm, row in zip(view.experiment.arms, view.counts.tolist(), strict=True)
    ]


def _warnings(view: View) -> list[Problem]:
    settings, warnings = view.experiment.settings, []
    _, successes, failures, _, _ = view.counts.sum(axis=0)
    if settings.feedback == "explicit" and successes >= SUSPICIOUS_SUCCESSES and not failures:
        message = (
            f"{successes} rewards of 1 and none of 0: every arm looks perfect, so none can win. "
            "Report a 0 for each decision that fails, or use the feedback successes_only."
        )
        warnings.append(Problem(code="no_failures", message=message))
    if settings.seed is not None and settings.reads_clock:
        message = "The evidence depends on the clock, so the seed cannot make the arms repeat."
        warnings.append(Problem(code="seed_reads_clock", message=message))
    return warnings
