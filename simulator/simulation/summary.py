"""The statistics of paired simulations."""

import math
from collections.abc import Mapping

import numpy as np

from policies.arrays import Bools, Floats
from simulator.amounts.cap import in_money
from simulator.replay.metrics import Figures, rounded
from simulator.report.result import ResultTable, estimate
from simulator.simulation.simulate import Result

PERCENTILES = (10, 50, 90, 99, 99.9)
BASELINE = "thompson_beta"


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


def tabulate(summary: Figures, cap: float | None = None) -> ResultTable:
    baseline = BASELINE if BASELINE in summary else next(iter(summary))
    headings = ["policy", "warm", "reward", "regret", "difference", "p50", "p99", "wrong arm"]
    rows = []
    for label, figures in summary.items():
        errors, tail = figures["standard_errors"], figures["pseudo_regret_percentiles"]
        paired = figures["paired_pseudo_regret_differences"].get(baseline)
        rows.append(
            [
                label,
                "yes" if figures["warm_start"] else "no",
                *(
                    estimate(figures[name], errors[name])
                    for name in ("mean_cumulative_reward", "mean_pseudo_regret")
                ),
                estimate(paired["mean"], paired["standard_error"], "+") if paired else "",
                f"{tail['50']:,.1f}",
                f"{tail['99']:,.1f}",
                f"{figures['wrong_arm_share']:.1%}",
            ]
        )
    key = [
        "warm: every arm is issued once first. reward, regret: means ± one standard error.",
        f"difference: regret minus that of {baseline}, run by run; under two errors may be luck.",
        "p50, p99: percentiles of regret. wrong arm: runs that end mostly on a worse arm.",
        "These figures hold for this problem only.",
    ]
    if cap:
        key.insert(0, in_money(cap))
    return ResultTable(headings, rows, foremost=["regret", "difference"], key=key)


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
