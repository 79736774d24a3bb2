"""The figures of finished runs, in the shapes of the reference file."""

from collections.abc import Iterable, Sequence
from math import fsum
from typing import Any, SupportsFloat

from simulator.inputs.problem import ReplayProblem, table_hash
from simulator.replay.runs import Run

Figures = dict[str, Any]

PLACES = 12


def figures(problem: ReplayProblem, runs: Sequence[Run]) -> Figures:
    records = [record(problem, run) for run in runs]
    labels = dict.fromkeys(run.policy.label for run in runs)
    tables = {run.seed: run.table for run in runs}
    return {
        "summary": {
            label: summary([each for each in records if each["policy"] == label])
            for label in labels
        },
        "per_seed_records": records,
        "seed_zero_full_chosen_feedback_traces": {
            run.policy.label: {"actions": run.actions, "observed_rewards": run.rewards()}
            for run in runs
            if run.seed == 0
        },
        "potential_table_sha256": [
            {"seed": seed, "sha256": table_hash(table)} for seed, table in tables.items()
        ],
    }


def record(problem: ReplayProblem, run: Run) -> Figures:
    pulls, successes = run.arm_counts()
    best = max(problem.means)
    totals = run.arm_totals()
    reward = rounded(fsum(run.rewards())) if problem.cap else sum(successes)
    regret = fsum((best - mean) * count for mean, count in zip(problem.means, pulls, strict=True))
    return {
        "seed": run.seed,
        "policy": run.policy.label,
        "policy_rng_seed": run.policy_seed,
        "cumulative_reward": reward,
        "pseudo_regret": rounded(regret),
        "realized_gap_to_best_expected_total": rounded(problem.horizon * best - reward),
        "arm_counts": pulls,
        "arm_successes": successes,
        "empirical_means": [
            rounded(total / count) if count else None
            for total, count in zip(totals, pulls, strict=True)
        ],
    }


def summary(records: Sequence[Figures]) -> Figures:
    def mean(values: Iterable[float]) -> float:
        return rounded(fsum(values) / len(records))

    averaged = ("cumulative_reward", "pseudo_regret", "realized_gap_to_best_expected_total")
    pulls_by_arm = zip(*(each["arm_counts"] for each in records), strict=True)
    return {
        "number_of_seeds": len(records),
        **{f"mean_{name}": mean(each[name] for each in records) for name in averaged},
        "mean_arm_counts": [mean(pulls) for pulls in pulls_by_arm],
    }


def rounded(value: SupportsFloat) -> float:
    return round(float(value), PLACES) + 0.0  # adding zero turns -0.0 into 0.0
