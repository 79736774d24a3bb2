"""What each policy earned on a table, with its context and without."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats
from policies.base import Policy
from policies.context.rules import RULES
from simulator.amounts.cap import figure
from simulator.context.reading import listed
from simulator.context.table import ContextTable
from simulator.replay.metrics import Figures, rounded
from simulator.report.result import ResultTable
from simulator.simulation.summary import standard_error


@dataclass(frozen=True, eq=False)
class Earned:
    """The total reward of each run, and of its closing stretch."""

    total: Floats
    closing: Floats


@dataclass(frozen=True)
class Pair:
    with_context: Earned
    without_context: Earned


def check_takes_context(policy: Policy) -> None:
    if policy.name not in RULES:
        raise ValueError(f"{policy.name} cannot use context; these can: {', '.join(RULES)}")


def closing_start(rows: int) -> int:
    """Where the last tenth begins."""
    return rows * 9 // 10


def summarise(table: ContextTable, pairs: Mapping[str, Pair]) -> Figures:
    """Every figure is for one decision."""
    rows, start = len(table.rewards), closing_start(len(table.rewards))
    ceiling = table.rewards.max(axis=1)

    def figures(earned: Earned) -> Figures:
        means = earned.total / rows
        return {
            "mean_reward": rounded(means.mean()),
            "standard_error": standard_error(means),
            "last_tenth": rounded(earned.closing.mean() / (rows - start)),
            "mean_regret": rounded(ceiling.mean() - means.mean()),
        }

    def fixed(rewards: Floats) -> Figures:
        return figures(Earned(rewards.sum(keepdims=True), rewards[start:].sum(keepdims=True)))

    def compared(pair: Pair) -> Figures:
        gains = (pair.with_context.total - pair.without_context.total) / rows
        return {
            "with_context": figures(pair.with_context),
            "without_context": figures(pair.without_context),
            "gain": {"mean": rounded(gains.mean()), "standard_error": standard_error(gains)},
        }

    best = int(np.argmax(table.rewards.sum(axis=0)))
    return {
        "policies": {label: compared(pair) for label, pair in pairs.items()},
        "best_fixed_arm": {"arm": table.arms[best], **fixed(table.rewards[:, best])},
        "best_arm_for_each_row": fixed(ceiling),
    }


def problem(table: ContextTable, runs: int) -> Figures:
    return {
        "arms": table.arms,
        "horizon": len(table.rewards),
        "runs": runs,
        "reward_cap": table.cap,
        "context": table.reading.features,
        "skipped": table.reading.skipped,
    }


def describe(table: ContextTable, runs: int) -> Sequence[str]:
    return [
        f"{len(table.rewards):,} rows; runs {runs:,}; {len(table.arms)} arms: {listed(table.arms)}",
        *table.reading.lines(),
    ]


def tabulate(summary: Figures, cap: float | None) -> ResultTable:
    ceiling = summary["best_arm_for_each_row"]["mean_reward"]
    places = max(2, 4 - int(np.ceil(np.log10(ceiling)))) if ceiling else 4

    def with_error(mean: float, error: float | None, sign: str = "") -> str:
        return f"{mean:{sign},.{places}f}" + ("" if error is None else f"±{error:,.{places}f}")

    def row(name: str, figures: Figures, gain: str = "") -> list[str]:
        mean = with_error(figures["mean_reward"], figures["standard_error"])
        rest = (with_error(figures[key], None) for key in ("last_tenth", "mean_regret"))
        return [name, mean, *rest, gain]

    rows = []
    for label, own in summary["policies"].items():
        gain = with_error(own["gain"]["mean"], own["gain"]["standard_error"], "+")
        rows.append(row(label, own["with_context"], gain))
        rows.append(row(f"{label} without context", own["without_context"]))
    rows.append(
        row(f"best fixed arm, {summary['best_fixed_arm']['arm']}", summary["best_fixed_arm"])
    )
    rows.append(row("best arm for each row", summary["best_arm_for_each_row"]))
    key = [
        "All are means for one decision. gain: what context added. "
        "±: one standard error over runs, which all meet the same rows.",
        "regret: against the best arm for each row, which counts luck that no policy can foresee.",
    ]
    if cap:
        key.append(f"Rewards are amounts, and count from 0 up to {figure(cap)}.")
    return ResultTable(["policy", "reward", "last tenth", "regret", "gain"], rows, [], key)
