"""A view, as the state that people inspect."""

from typing import Any

import numpy as np

from agent.schemas.decisions import Problem
from agent.schemas.state import ArmCounts, ArmState, Posterior, State, Summary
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


def state(view: View) -> State:
    experiment, counts = view.experiment, _counts(view)
    alpha, beta = view.beliefs.alpha, view.beliefs.beta
    low, high = interval(alpha, beta)
    best, loss = probability_best(alpha, beta), expected_loss(alpha, beta)
    share = np.zeros(len(counts))
    if experiment.active:
        share[list(view.odds.arms)] = view.odds.propensities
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
    settings.update(arms=arms, warm_start=experiment.settings.warm_starts)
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
    _, successes, failures, _, _ = view.counts.sum(axis=0)
    if successes >= SUSPICIOUS_SUCCESSES and not failures:
        message = (
            f"{successes} rewards of 1 and none of 0: every arm looks perfect, so none can win. "
            "Report a 0 for each decision that fails."
        )
        return [Problem(code="no_failures", message=message)]
    return []
