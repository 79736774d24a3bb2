"""A story as the JSON that the page's scripts draw."""

from typing import Any

import numpy as np

from policies.amounts.evidence import AmountEvidence
from policies.arrays import Floats
from policies.base import Policy
from policies.empirical import EmpiricalPolicy
from policies.evidence.counts import Evidence
from policies.evidence.pending import anticipated
from simulator.report.result import error_of_mean, errors_of_luck, mean_with_error
from simulator.report.story import BAND, PolicyStory, Priors, Story

DIGITS = 6


def document(story: Story) -> dict[str, Any]:
    return {
        "arms": story.arms,
        "means": _plain(story.means),
        "meansAre": "column average" if story.from_table else "true mean",
        "lateArm": story.late_arm,
        "cap": story.cap,
        "priors": story.priors,
        "rounds": story.rounds.tolist(),
        "percentiles": BAND,
        "policies": [_policy(each, story.priors, story.cap or 1) for each in story.policies],
    }


def _policy(story: PolicyStory, priors: Priors | None, cap: float) -> dict[str, Any]:
    evidence = _evidence(story, priors)
    return {
        "label": story.policy.label,
        "final": float(story.final_regret.mean()),
        "estimate": mean_with_error(story.final_regret),
        "regret": _plain(story.regret),
        "bands": _bands(story.regret_by_run),
        "shares": _plain(story.shares),
        "played": [
            [[int(arm), int(times[arm])] for arm in np.flatnonzero(times)] for times in story.played
        ],
        "paid": None if story.paid is None else _plain(story.paid),
        "successes": _plain(story.successes),
        "failures": _plain(story.failures),
        "beliefs": _plain(np.stack(evidence.pooled(), axis=-1)) if story.amounts else None,
        "index": _index(story.policy, evidence, cap),
    }


def _evidence(story: PolicyStory, priors: Priors | None) -> Evidence:
    """What the policy knew at each checkpoint."""
    alpha, beta = zip(*priors, strict=True) if priors else (None, None)
    evidence = Evidence.from_counts(
        story.successes, story.failures, prior_alpha=alpha, prior_beta=beta, awaited=story.awaited
    )
    return AmountEvidence.of(evidence, *story.amounts) if story.amounts else evidence


def _bands(regret: Floats) -> dict[str, Any] | None:
    """The low and high edges of each kind of band. One run has none."""
    error = error_of_mean(regret)
    if error is None:
        return None
    mean, margin = regret.mean(axis=1), errors_of_luck(regret.shape[1]) * error
    return {
        "error": _plain(np.array([np.maximum(0, mean - margin), mean + margin])),
        "spread": _plain(np.percentile(regret, BAND, axis=1)),
    }


def _index(policy: Policy, evidence: Evidence, cap: float) -> dict[str, Any] | None:
    """The policy's own index at each checkpoint, and the mean that it starts from."""
    index = getattr(policy, "index", None)
    if index is None:
        return None
    observed = isinstance(policy, EmpiricalPolicy)
    with np.errstate(divide="ignore", invalid="ignore"):
        total = index(anticipated(evidence))
        mean = evidence.rewards / evidence.trials if observed else evidence.belief.mean
    average = "observed mean" if isinstance(evidence, AmountEvidence) else "observed rate"
    return {
        "basis": average if observed else "posterior mean",
        "mean": _plain(cap * mean),
        "bonus": _plain(cap * (total - mean)),
    }


def _plain(values: Floats) -> Any:
    """Nested lists for JSON, with null where an arm has no value."""
    rounded = np.round(values, DIGITS).astype(object)
    rounded[~np.isfinite(values)] = None
    return rounded.tolist()
