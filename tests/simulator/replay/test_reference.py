"""The metrics and the comparison, with no agent."""

import pytest

from simulator.inputs.problem import ReplayProblem, table_hash
from simulator.replay import metrics, reference
from simulator.replay.runs import contestants, plan_runs

FIVE = contestants(reference.POLICIES)
TRACES = "seed_zero_full_chosen_feedback_traces"


def test_tables_have_the_reference_hashes():
    hashes = [each["sha256"] for each in reference.expected_figures()["potential_table_sha256"]]
    assert [table_hash(reference.PROBLEM.table(seed)) for seed in range(20)] == hashes


def test_figures_of_a_run_worked_by_hand():
    problem = ReplayProblem((0.0, 1.0, 0.5), horizon=3, seeds=1)
    (run,) = plan_runs(problem, contestants(["ucb1"]))
    assert [run.pull(arm) for arm in (0, 1, 1)] == [0, 1, 1]
    assert metrics.record(problem, run) == {
        "seed": 0,
        "policy": "ucb1",
        "policy_rng_seed": 10003,
        "cumulative_reward": 2,
        "pseudo_regret": 1.0,
        "realized_gap_to_best_expected_total": 1.0,
        "arm_counts": [1, 2, 0],
        "arm_successes": [0, 2, 0],
        "empirical_means": [0.0, 1.0, None],
    }


@pytest.mark.parametrize(
    ("path", "place"),
    [
        (["potential_table_sha256", 19, "sha256"], "table of seed 19: sha256"),
        ([TRACES, "ucb1", "actions", 199], "trace of ucb1, seed 0: actions[199]"),
        ([TRACES, "greedy", "observed_rewards"], "trace of greedy, seed 0: observed_rewards"),
        (["per_seed_records", 99, "pseudo_regret"], "record of thompson_beta, seed 19: pseudo"),
        (["summary", "random", "mean_arm_counts", 2], "summary of random: mean_arm_counts[2]"),
    ],
)
def test_any_changed_figure_is_named(path, place):
    holder = figures = reference.expected_figures()
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = -1
    assert reference.compare(reference.PROBLEM, FIVE, figures).first_difference.startswith(place)


def test_a_missing_record_is_a_difference():
    figures = reference.expected_figures()
    del figures["per_seed_records"][6]
    difference = reference.compare(reference.PROBLEM, FIVE, figures).first_difference
    assert difference.startswith("record of greedy, seed 1 is null")


def test_other_problems_and_parameters_are_not_compared():
    assert reference.compare(ReplayProblem((0.2, 0.5), 200, 20), FIVE, {}) is None
    assert reference.compare(ReplayProblem(reference.PROBLEM.means, 100, 20), FIVE, {}) is None
    assert reference.compare(reference.PROBLEM, contestants(["epsilon_0_1:epsilon=.2"]), {}) is None


def test_policies_are_numbered_whatever_the_order_of_the_flags():
    policies = contestants(["thompson", "greedy", "thompson_beta"])
    assert [(each.number, each.label) for each in policies] == [(1, "greedy"), (4, "thompson_beta")]
