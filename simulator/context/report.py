"""What a log's contexts add to its evaluation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from simulator.context.reading import listed
from simulator.context.robust import Robust, doubly_robust
from simulator.evaluation.estimates import Interval
from simulator.evaluation.log import Log
from simulator.evaluation.support import FEW_EFFECTIVE
from simulator.inputs.spreadsheet import shown

SHORTFALL_ERRORS = 3
LEAST_SHORTFALL = 0.02


@dataclass(frozen=True, slots=True)
class ContextReport:
    features: dict[str, str]
    skipped: dict[str, str]
    even: Interval
    weighted: Interval | None
    arms: dict[str, Interval | None]  # None for one that was never logged
    best_for_context: Robust


def assess(
    log: Log, weights: Mapping[str, float], on_rows: Callable[[int], None] = lambda _: None
) -> tuple[ContextReport, list[tuple[str, str]]]:
    """The doubly robust estimates, and warnings as (code, message)."""
    assert log.contexts is not None
    names = list(log.arms | dict(weights))
    splits = np.vstack(
        [
            np.array([name in log.arms for name in names]) / len(log.arms),
            [weights.get(name, 0.0) for name in names],
            np.eye(len(names)),
        ]
    )
    even, weighted, *singles, best = doubly_robust(log, splits, on_rows)
    arms = dict(zip(names, singles, strict=True))
    report = ContextReport(
        log.contexts.reading.features,
        log.contexts.reading.skipped,
        even.dr,
        weighted.dr if weighted.mean_weight else None,
        {name: each.dr if each.mean_weight else None for name, each in arms.items()},
        best,
    )
    stray = [("stray_cells", message) for message in log.contexts.warnings]
    return report, [*stray, *_about_support(arms, best)]


def _about_support(arms: Mapping[str, Robust], best: Robust) -> Iterator[tuple[str, str]]:
    policies = {f"arm {shown(name)}": each for name, each in arms.items() if each.mean_weight}
    policies["the best arm for each context"] = best
    if short := [
        f"{name} ({1 - each.mean_weight:.0%})" for name, each in policies.items() if _starved(each)
    ]:
        yield (
            "starved_in_contexts",
            f"The logger seldom or never served these in a share of the contexts: {listed(short)}. "
            "There, IPS counts 0, SNIPS and replays assume the same rewards as elsewhere, and DR "
            "is the model's guess. The intervals of all but replays allow for any reward there. "
            "Log with min_share or holdout.",
        )
    if best.effective_sample_size < FEW_EFFECTIVE:
        yield (
            "low_ess",
            f"The effective sample size is under {FEW_EFFECTIVE} for the best arm "
            "for each context.",
        )


def _starved(estimate: Robust) -> bool:
    """Weights average 1 only if the policy's arm had a chance in every context."""
    size = estimate.effective_sample_size
    chance = SHORTFALL_ERRORS * estimate.mean_weight / size**0.5 if size else 0
    return bool(1 - estimate.mean_weight > max(chance, LEAST_SHORTFALL))
