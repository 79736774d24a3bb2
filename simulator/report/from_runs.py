"""The story of a replay, from the decisions that its runs recorded."""

import json
from collections.abc import Sequence

import numpy as np

from policies.arrays import Floats, Ints
from policies.registry import parse_policy
from simulator.inputs.problem import ReplayProblem
from simulator.replay.runs import Run
from simulator.report.story import BAND, PolicyStory, Story, checkpoints


def replay_story(problem: ReplayProblem, runs: Sequence[Run], description: str, note: str) -> Story:
    rounds = checkpoints(problem.horizon)
    by_label: dict[str, list[Run]] = {}
    for run in runs:
        by_label.setdefault(run.policy.label, []).append(run)
    policies = tuple(_policy_story(problem, own, rounds) for own in by_label.values())
    return Story("banditd replay", description, problem.arms, rounds, policies, problem.means, note)


def _policy_story(problem: ReplayProblem, runs: Sequence[Run], rounds: Ints) -> PolicyStory:
    actions = np.array([run.actions for run in runs])
    gaps = max(problem.means) - np.array(problem.means)
    regret = gaps[actions].cumsum(axis=1)[:, rounds - 1]
    low, high = np.percentile(regret, BAND, axis=0)
    checkpoint = np.searchsorted(rounds, np.arange(1, problem.horizon + 1))

    def tally(arms: Ints, weights: Ints | int) -> Floats:
        totals = np.zeros((len(rounds), len(gaps)))
        np.add.at(totals, (checkpoint, arms), weights)
        return totals

    decisions = tally(actions, 1)
    rewards = np.array(runs[0].rewards())
    return PolicyStory(
        policy=parse_policy(json.dumps(runs[0].policy.settings)),
        regret=regret.mean(axis=0),
        regret_low=low,
        regret_high=high,
        shares=decisions / decisions.sum(axis=1, keepdims=True),
        successes=tally(actions[0], rewards).cumsum(axis=0),
        failures=tally(actions[0], 1 - rewards).cumsum(axis=0),
    )
