"""Runs on a table with context, for a replay against an agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from policies.context.inputs import Values
from simulator.context.result import Earned, Pair, closing_start
from simulator.context.table import ContextTable
from simulator.inputs.problem import MAX_CELLS, MAX_SEEDS
from simulator.replay.runs import Contestant, Run


@dataclass
class ContextRun(Run):
    source: ContextTable | None = field(default=None, repr=False)  # None plays without context

    def settings(self) -> dict[str, Any]:
        # No warm start, on either side of the comparison: these policies do not have one.
        settings = {**super().settings(), "warm_start": False}
        if self.source:
            settings["context"] = {
                name: each._asdict() if each.type == "vector" else each.type
                for name, each in self.source.features.items()
            }
        return settings

    def context(self) -> dict[str, Any] | None:
        if not self.source:
            return None
        named = zip(self.source.features, self.source.contexts, strict=True)
        return {name: _value(values, len(self.actions)) for name, values in named}


def plan_runs(table: ContextTable, policies: Sequence[Contestant], seeds: int) -> list[ContextRun]:
    if not 1 <= seeds <= MAX_SEEDS:
        raise ValueError(f"seeds must be from 1 to {MAX_SEEDS:,}, not {seeds}")
    if (cells := table.rewards.size * seeds) > MAX_CELLS:
        raise ValueError(f"arms × horizon × seeds is {cells:,}, over the limit of {MAX_CELLS:,}")
    rows = (table.rewards if table.cap else table.rewards.astype(np.int64)).tolist()
    return [
        ContextRun(seed, policy, rows, table.arms, cap=table.cap, source=source)
        for seed in range(seeds)
        for policy in policies
        for source in (table, None)
    ]


def pairs(runs: Sequence[ContextRun]) -> dict[str, Pair]:
    def earned(label: str, informed: bool) -> Earned:
        own = (
            run
            for run in runs
            if run.policy.settings["name"] == label and bool(run.source) == informed
        )
        paid = np.array([run.rewards() for run in own], dtype=np.float64)
        return Earned(paid.sum(axis=1), paid[:, closing_start(paid.shape[1]) :].sum(axis=1))

    labels = dict.fromkeys(run.policy.settings["name"] for run in runs)
    return {label: Pair(earned(label, True), earned(label, False)) for label in labels}


def _value(values: Values, row: int) -> Any:
    if not isinstance(values, np.ndarray):
        return values[row]
    return None if np.isnan(values[row]).any() else values[row].tolist()
