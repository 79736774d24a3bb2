"""What the store keeps for people and not for the policy: the verdict, lift, health and history."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from agent.model.counts import COUNTS, is_possible, table
from agent.model.experiment import Experiment
from agent.model.guardrails import Harms, read_harms
from agent.model.recent import Recent
from agent.model.rewards.base import Kept
from policies.arrays import Ints


@dataclass(frozen=True, slots=True)
class Statistics:
    stage_name: str  # of the verdict's present stage
    kept: Kept  # the reward model's own
    lift: Ints  # [2, COUNTS]: the policy's decisions, then the holdout's
    recent: Recent
    times: Ints  # [P], in milliseconds
    history: Ints  # [P, K, COUNTS]: the counts just before each of those times
    crowded: list[str]  # the categories with more values than there is room for
    harms: dict[str, Harms]  # by guardrail
    memory: bytes  # the watcher's
    progress: bytes  # changes with any traffic, and with the settings

    @classmethod
    def parse(cls, result: list[Any], experiment: Experiment, counts: Ints) -> Self:
        stage_name, own, lift, recent, by_time, crowded, harm_sums, *watched = result
        arms, kept = len(experiment.arms), experiment.rewards.kept(own)
        points = dict(sorted(zip(map(int, by_time[::2]), by_time[1::2], strict=True)))
        history = np.array([table(each, arms, len(COUNTS)) for each in points.values()])
        groups = table(lift, 2, len(COUNTS))
        if not is_possible(groups):
            raise ValueError("the lift's counts do not add up")
        times = np.array(list(points))
        names = [list(experiment.settings.context or ())[int(index)] for index in crowded.split()]
        harms = {}
        if experiment.guardrails and experiment.control is not None:
            measures = list(experiment.guardrails.values())
            harms = read_harms(harm_sums, measures, counts, experiment.control)
        stage, signs = stage_name.decode(), Recent.parse(recent)
        return cls(stage, kept, groups, signs, times, history, names, harms, *watched)
