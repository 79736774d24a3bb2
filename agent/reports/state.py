"""A view, as the state that people inspect."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports import control
from agent.reports.beliefs import beliefs, shares
from agent.reports.context import overall
from agent.reports.guardrails import harms_by_arm
from agent.reports.listing import arm_counts
from agent.reports.rewards import reports_for
from agent.reports.shifts import is_pooled
from agent.reports.timeline import Timeline
from agent.reports.verdict import lift, reached, verdict
from agent.reports.warnings import warnings
from agent.schemas.arm import Imported, Prior
from agent.schemas.decisions import Problem
from agent.schemas.state import ArmState, Belief, FeatureState, Gain, Posterior, State
from policies.analysis import periods
from policies.context.model import Model


def state(
    view: View, statistics: Statistics, standing: Mapping[str, str], model: Model | None = None
) -> State:
    """`standing` is the warnings about the agent itself, by code. `model` is for context."""
    experiment, timeline, ranking = (
        view.experiment,
        Timeline(view, statistics),
        view.reading.ranking,
    )
    arms, features = _arms(view, statistics, timeline, model) if experiment.arms else ([], None)
    settings: dict[str, Any] = dict(vars(experiment.settings))
    settings.update(
        arms=arms,
        guardrails=list(map(asdict, experiment.settings.guardrails)),
        warm_start=experiment.settings.warm_starts,
        sticky_seconds=experiment.settings.sticks_for,
    )
    return State(
        **settings,
        created_at=experiment.record.created_at,
        verdict=verdict(view, statistics),
        lift=lift(experiment, statistics),
        features=features,
        exposure=ranking.exposure.values.tolist() if ranking else None,
        exposure_intervals=ranking.intervals() if ranking else None,
        warnings=warnings(
            view,
            timeline,
            statistics,
            reversed_arms=_reversed_arms(view, timeline),
            standing=standing,
        ),
    )


def _arms(
    view: View, statistics: Statistics, timeline: Timeline, model: Model | None
) -> tuple[list[ArmState], list[FeatureState] | None]:
    experiment = view.experiment
    counts = arm_counts(experiment.settings, view.counts, view.reading.totals)
    posterior, features = view.blind.posterior, None
    if model:
        believed, share, features = overall(experiment, model)
    else:
        believed, share = beliefs(view), shares(view, experiment.served)
    mean, (low, high) = posterior.mean, posterior.interval()
    best, loss = posterior.comparison()
    tried = timeline.trials[-1]
    weighted = periods.weighted_rates(*timeline.periods(timeline.successes))
    versus = _versus_control(view, statistics, timeline, believed)
    harms = harms_by_arm(experiment, statistics)
    dropped = experiment.record.course.dropped
    arms = [
        ArmState(
            **counts[k],
            prior=Prior(**asdict(arm.prior)) if arm.prior else None,
            imported=Imported(**asdict(arm.imported)) if arm.imported else None,
            payload=arm.payload,
            expires_at=arm.expires_at,
            belief=believed[k],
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
            versus_control=versus[k],
            harms=harms[k] or None,
            dropped_by=experiment.arms[dropped[k]].name if k in dropped else None,
        )
        for k, arm in enumerate(experiment.arms)
    ]
    return arms, features


def _versus_control(
    view: View, statistics: Statistics, timeline: Timeline, believed: list[Belief]
) -> list[Gain | None]:
    experiment = view.experiment
    if experiment.control is None:
        return [None] * len(believed)
    if experiment.features:
        found = control.gains_by_context(believed, experiment.control)
    else:
        found = control.gains(view, statistics, timeline)
    gains = [Gain(**dict(zip(Gain.model_fields, each or (), strict=False))) for each in found]
    return [None if arm == experiment.control else each for arm, each in enumerate(gains)]


class Findings(NamedTuple):
    status: str  # of the verdict
    winner: str | None
    warnings: list[str]  # their codes


def findings(view: View, statistics: Statistics) -> Findings:
    """What the state concludes, without the posteriors' costly comparison."""
    decided = reached(view, statistics)
    status, winner = (decided.status, decided.arm) if decided else ("running", None)
    found = own_warnings(view, statistics, Timeline(view, statistics))
    return Findings(status, winner, [each.code for each in found])


def own_warnings(view: View, statistics: Statistics, timeline: Timeline) -> list[Problem]:
    """Without those about the agent."""
    reversed_arms = _reversed_arms(view, timeline)
    return warnings(view, timeline, statistics, reversed_arms=reversed_arms, standing={})


def _reversed_arms(view: View, timeline: Timeline) -> tuple[str, str] | None:
    """Only among the active arms, as those are what is being chosen between."""
    if is_pooled(view.experiment):  # each arm has visitors or positions of its own
        return None
    if view.experiment.record.course.forgotten:  # the policy no longer pools the periods
        return None
    if np.count_nonzero(view.counts[:, 1]) < 2:  # it takes two arms with a success
        return None
    arms, active = view.experiment.arms, list(view.experiment.active)
    rewards, trials = reports_for(view.experiment.settings).periods(timeline)
    weighted = periods.weighted_rates(rewards, trials)
    pair = periods.reversal(rewards[:, active], trials[:, active], weighted[active])
    return (arms[active[pair[0]]].name, arms[active[pair[1]]].name) if pair else None
