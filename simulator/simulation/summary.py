"""The statistics of paired simulations."""

import math
from collections.abc import Mapping

import numpy as np

from policies.arrays import Bools, Floats
from simulator.replay.metrics import Figures, rounded
from simulator.simulation.simulate import Result

PERCENTILES = (10, 50, 90, 99, 99.9)


def summarise(results: Mapping[str, Result]) -> Figures:
    """Each policy's figures by label: those of a replay's summary, and their uncertainty."""
    return {
        label: {
            **_figures(result),
            "paired_pseudo_regret_differences": {
                other: _difference(result, results[other]) for other in results if other != label
            },
        }
        for label, result in results.items()
    }


def standard_error(values: Floats | Bools) -> float | None:
    """Of their mean. One value has none."""
    if len(values) < 2:
        return None
    return rounded(values.std(ddof=1) / math.sqrt(len(values)))


def _figures(result: Result) -> Figures:
    per_run = {
        "cumulative_reward": result.reward,
        "pseudo_regret": result.regret,
        "realized_gap_to_best_expected_total": result.best_total - result.reward,
    }
    return {
        "number_of_seeds": len(result.regret),
        **{f"mean_{name}": rounded(values.mean()) for name, values in per_run.items()},
        "mean_arm_counts": [rounded(pulls) for pulls in result.mean_pulls],
        "wrong_arm_share": rounded(result.wrong_arm.mean()),
        "standard_errors": {
            **{f"mean_{name}": standard_error(values) for name, values in per_run.items()},
            "wrong_arm_share": standard_error(result.wrong_arm),
        },
        "pseudo_regret_percentiles": {
            str(rank): rounded(np.percentile(result.regret, rank)) for rank in PERCENTILES
        },
        "warm_start": result.warm_start,
    }


def _difference(result: Result, other: Result) -> Figures:
    differences = result.regret - other.regret
    return {"mean": rounded(differences.mean()), "standard_error": standard_error(differences)}
