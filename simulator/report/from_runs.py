"""The story of a replay, from the decisions that its runs recorded."""

import json
from collections.abc import Sequence

import numpy as np

from policies.arrays import Bools, Floats, Ints
from policies.registry import parse_policy
from simulator.inputs.problem import ReplayProblem
from simulator.inputs.table import TableProblem
from simulator.replay import metrics
from simulator.replay.runs import Run
from simulator.report.result import ResultTable
from simulator.report.story import PolicyStory, Story, checkpoints

COLUMNS = {
    "mean reward": "mean_cumulative_reward",
    "mean pseudo-regret": "mean_pseudo_regret",
    "mean realized gap": "mean_realized_gap_to_best_expected_total",
}


def replay_table(summary: metrics.Figures) -> ResultTable:
    rows = [
        [label, *(f"{figures[name]:.4f}" for name in COLUMNS.values())]
        for label, figures in summary.items()
    ]
    return ResultTable(["policy", *COLUMNS], rows, foremost=["mean pseudo-regret"])


def replay_story(problem: ReplayProblem, runs: Sequence[Run], description: str, note: str) -> Story:
    rounds = checkpoints(problem.horizon)
    by_label: dict[str, list[Run]] = {}
    for run in runs:
        by_label.setdefault(run.policy.label, []).append(run)
    summary = {
        label: metrics.summary([metrics.record(problem, run) for run in own])
        for label, own in by_label.items()
    }
    return Story(
        title="banditd replay",
        description=description,
        arms=problem.arms,
        rounds=rounds,
        policies=tuple(_policy_story(problem, own, rounds) for own in by_label.values()),
        table=replay_table(summary),
        means=np.tile(problem.means, (len(rounds), 1)),
        from_table=isinstance(problem, TableProblem),
        note=note,
        cap=problem.cap,
    )


def _policy_story(problem: ReplayProblem, runs: Sequence[Run], rounds: Ints) -> PolicyStory:
    actions = np.array([run.actions for run in runs])
    gaps = max(problem.means) - np.array(problem.means)
    regret = gaps[actions].cumsum(axis=1)[:, rounds - 1]
    checkpoint = np.searchsorted(rounds, np.arange(1, problem.horizon + 1))

    def tally(arms: Ints, weights: Floats | Bools | int) -> Floats:
        totals = np.zeros((len(rounds), len(gaps)))
        np.add.at(totals, (checkpoint, arms), weights)
        return totals

    decisions = tally(actions, 1)
    rewards = np.array(runs[0].rewards())
    in_caps = rewards / (problem.cap or 1)

    def so_far(values: Floats | Bools) -> Floats:
        return tally(actions[0], values).cumsum(axis=0)

    return PolicyStory(
        policy=parse_policy(json.dumps(runs[0].policy.settings)),
        regret_by_run=regret.T,
        final_regret=regret[:, -1],
        shares=decisions / decisions.sum(axis=1, keepdims=True),
        played=tally(actions[0], 1),
        paid=tally(actions[0], rewards).sum(axis=1),
        successes=so_far(rewards > 0),
        failures=so_far(rewards == 0),
        amounts=(so_far(in_caps), so_far(in_caps**2)) if problem.cap else None,
    )
