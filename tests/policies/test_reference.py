"""The reference protocol, played in process."""

import json
import random
from importlib.resources import files

import pytest

from policies import warm_start
from policies.evidence.counts import Evidence
from policies.randomness import PythonRng
from policies.registry import parse_policy

REFERENCE = json.loads(files("simulator.replay").joinpath("reference.json").read_text())
NAMES = ["random", "greedy", "epsilon_0_1", "ucb1", "thompson_beta"]


def play(name, seed):
    policy, cells = parse_policy(name), random.Random(seed)
    rng = PythonRng(random.Random(10_000 + 100 * seed + policy.number))
    successes, failures, actions = [0] * 3, [0] * 3, []
    for _ in range(200):
        row = [cells.random() < mean for mean in (0.2, 0.5, 0.65)]
        arm = int(warm_start.draw(policy, Evidence.from_counts(successes, failures), rng, True))
        (successes if row[arm] else failures)[arm] += 1
        actions.append(arm)
    return actions, successes


@pytest.mark.parametrize("name", NAMES)
def test_the_trace_of_seed_zero(name):
    actions, _ = play(name, 0)
    assert actions == REFERENCE["seed_zero_full_chosen_feedback_traces"][name]["actions"]


def test_the_counts_of_every_run():
    assert len(REFERENCE["per_seed_records"]) == 100
    for record in REFERENCE["per_seed_records"]:
        actions, successes = play(record["policy"], record["seed"])
        assert [actions.count(arm) for arm in range(3)] == record["arm_counts"]
        assert successes == record["arm_successes"]
