"""Comparing a replay's figures with those expected of the reference problem."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from simulator.inputs.problem import ReplayProblem
from simulator.inputs.table import TableProblem
from simulator.replay.metrics import Figures
from simulator.replay.runs import Contestant, contestants

PROBLEM = ReplayProblem(means=(0.2, 0.5, 0.65), horizon=200, seeds=20)
POLICIES = ("random", "greedy", "epsilon_0_1", "ucb1", "thompson_beta")


@dataclass(frozen=True)
class Comparison:
    compared: dict[str, int]  # how many table hashes, traces, records and summaries
    first_difference: str | None


def expected_figures() -> Figures:
    expected: Figures = json.loads(
        files("simulator.replay").joinpath("reference.json").read_bytes()
    )
    return expected


def compare(
    problem: ReplayProblem, policies: Sequence[Contestant], actual: Figures
) -> Comparison | None:
    """Compare all that the reference says about this replay. None if it covers none of its runs."""
    if isinstance(problem, TableProblem):
        return None
    labels = [policy.label for policy in contestants(POLICIES) if policy in policies]
    if (problem.means, problem.horizon) != (PROBLEM.means, PROBLEM.horizon) or not labels:
        return None
    wanted = _parts(expected_figures(), labels, problem.seeds)
    found = _parts(actual, labels, problem.seeds)
    differences = (
        difference
        for kind, parts in wanted.items()
        for place, part in parts.items()
        for difference in _differences(place, found[kind].get(place), part)
    )
    return Comparison({kind: len(parts) for kind, parts in wanted.items()}, next(differences, None))


def _parts(figures: Figures, labels: Sequence[str], seeds: int) -> dict[str, dict[str, Any]]:
    """The comparable figures by kind and place, causes before their effects."""
    traces = figures["seed_zero_full_chosen_feedback_traces"]
    return {
        "table_hashes": {
            f"table of seed {each['seed']}": each
            for each in figures["potential_table_sha256"]
            if each["seed"] < seeds
        },
        "traces": {f"trace of {label}, seed 0": traces.get(label) for label in labels},
        "records": {
            f"record of {each['policy']}, seed {each['seed']}": each
            for each in figures["per_seed_records"]
            if each["seed"] < seeds and each["policy"] in labels
        },
        "summaries": {
            f"summary of {label}": figures["summary"].get(label)
            for label in labels
            if seeds == PROBLEM.seeds
        },
    }


def _differences(place: str, actual: Any, expected: Any) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from _differences(f"{place}: {key}", actual.get(key), value)
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for index, value in enumerate(expected):
            yield from _differences(f"{place}[{index}]", actual[index], value)
    elif actual != expected:
        yield f"{place} is {json.dumps(actual)}, expected {json.dumps(expected)}"
