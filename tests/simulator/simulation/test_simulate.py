import doctest
import tracemalloc

import numpy as np
import pytest

import simulator.simulation.block
import simulator.simulation.simulate
from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans, PastTests, PriorMeans, TableMeans
from simulator.replay.reference import PROBLEM, expected_figures
from simulator.simulation.narration import tell
from simulator.simulation.scenario import Change, Scenario
from simulator.simulation.simulate import simulate
from simulator.simulation.summary import standard_error, summarise

GREEDY, RANDOM, THOMPSON = map(parse_policy, ["greedy", "random", "thompson"])
SURE = FixedMeans((0.0, 1.0))


def near(values, expected):
    return abs(values.mean() - expected) < 4 * standard_error(values)


def test_the_documented_example():
    assert doctest.testmod(simulator.simulation.simulate) == (0, 5)


@pytest.mark.parametrize("name", ["greedy", "ucb1"])
def test_a_reference_table_gives_the_reference_record(name):
    records = expected_figures()["per_seed_records"]
    record = next(each for each in records if (each["seed"], each["policy"]) == (0, name))
    result = simulate(Scenario(TableMeans(PROBLEM.table(0)), 200), parse_policy(name), 1)
    assert result.mean_pulls.tolist() == record["arm_counts"]
    assert result.reward.tolist() == [record["cumulative_reward"]]


@pytest.mark.parametrize(("name", "regret"), [("thompson", 28), ("ucb1", 130), ("bayes_ucb", 23)])
def test_known_regret_on_ten_uniform_arms(name, regret):
    runs = 60 if name == "bayes_ucb" else 300
    result = simulate(Scenario(PriorMeans([(1, 1)] * 10), 1_000), parse_policy(name), runs)
    assert near(result.regret, regret)


@pytest.mark.parametrize("batch", [1, 3, 8, 25])
@pytest.mark.parametrize("delay", [0, 1, 5, 30])
def test_rewards_arrive_exactly_when_due(batch, delay):
    scenario = Scenario(SURE, 60, batch, delay)
    history = simulate(scenario, RANDOM, 2, history=True).history
    known = history.first_run[:, 1:].sum(axis=(1, 2))
    assert known.tolist() == [max(0, made // batch * batch - delay) for made in range(1, 61)]


def test_a_dealt_batch_stops_at_a_delivery_between_checkpoints():
    scenario = Scenario(SURE, 5_000, batch=10, delay=3)
    history = simulate(scenario, RANDOM, 2, history=True).history
    known = history.first_run[:, 1:].sum(axis=(1, 2))
    assert known.tolist() == [max(0, made // 10 * 10 - 3) for made in scenario.checkpoints]


def test_greedy_takes_turns_until_its_first_batch_arrives():
    result = simulate(Scenario(SURE, 1_000, batch=500), GREEDY, 2)
    assert result.mean_pulls.tolist() == [250, 750]


@pytest.mark.parametrize("name", ["thompson", "epsilon_greedy"])
def test_dealing_a_batch_matches_drawing_it(name, monkeypatch):
    scenario = Scenario(FixedMeans((0.1, 0.15)), 800, batch=200, delay=20)
    dealt = simulate(scenario, parse_policy(name), 500)
    monkeypatch.setattr(simulator.simulation.block, "batch_cost", lambda *_: np.inf)
    drawn = simulate(scenario, parse_policy(name), 500)
    assert dealt.regret.tolist() != drawn.regret.tolist()
    assert near(dealt.regret - drawn.regret, 0)
    assert near(dealt.reward - drawn.reward, 0)


def test_regret_follows_a_change_of_means():
    scenario = Scenario(SURE, 40, changes=[Change(30, (1.0, 0.0))])
    result = simulate(scenario, GREEDY, 1)
    assert (result.regret[0], result.reward[0], result.best_total[0]) == (11, 29, 40)
    assert (result.final_arm[0], result.wrong_arm[0]) == (1, True)


@pytest.mark.parametrize("batch", [1, 10])
def test_a_late_arm_costs_nothing_before_it_exists(batch):
    result = simulate(Scenario(SURE, 40, batch, late_arm=25), GREEDY, 1)
    assert result.mean_pulls.tolist() == [25, 15]
    assert (result.regret[0], result.best_total[0], result.wrong_arm[0]) == (0, 15, False)


def test_equally_good_arms_are_never_wrong():
    assert not simulate(Scenario(FixedMeans((0.5, 0.5)), 20), RANDOM, 50).wrong_arm.any()


@pytest.mark.parametrize(("told", "pulls"), [(False, [1, 0]), (True, [0, 1])])
def test_priors_reach_the_policy_only_if_told(told, pulls):
    scenario = Scenario(PriorMeans([(1, 9), (9, 1)], told), 1)
    assert simulate(scenario, parse_policy("bayes_greedy"), 4).mean_pulls.tolist() == pulls


def test_past_tests_of_different_sizes_have_equal_weight():
    scenario = Scenario(PastTests([(0.0, 1.0), (0.0, 0.0, 1.0)]), 10)
    result = simulate(scenario, GREEDY, 6, history=True)
    assert sorted(result.regret) == [1, 1, 1, 2, 2, 2]
    (story,) = tell(scenario, {GREEDY: result}, "").policies
    assert story.regret[-1] == 1.5
    assert story.shares[-1].tolist() == pytest.approx([0, 0.5, 0.5])


def test_policies_meet_the_same_means_and_luck():
    scenario = Scenario(PriorMeans([(1, 1)]), 50)
    rewards = [simulate(scenario, policy, 20).reward.tolist() for policy in (GREEDY, THOMPSON)]
    assert rewards[0] == rewards[1] != simulate(scenario, GREEDY, 20, seed=1).reward.tolist()


def test_every_block_has_its_own_luck(monkeypatch):
    monkeypatch.setattr(simulator.simulation.simulate, "BLOCK_CELLS", 10)
    reward = simulate(Scenario(FixedMeans((0.5,)), 50), RANDOM, 20).reward
    assert reward[:10].tolist() != reward[10:].tolist()


def test_keeping_a_history_changes_no_result():
    scenario = Scenario(FixedMeans((0.1, 0.2)), 1_000, batch=250)
    plain, kept = (simulate(scenario, THOMPSON, 5, history=keep) for keep in (False, True))
    assert plain.regret.tolist() == kept.regret.tolist() == kept.history.regret[-1].tolist()


def test_memory_does_not_grow_with_the_horizon():
    peaks = []
    for horizon in (200, 2_000):
        tracemalloc.start()
        simulate(Scenario(SURE, horizon, delay=5), RANDOM, 500, history=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_summary_statistics():
    scenario = Scenario(PastTests([(0.0, 1.0), (0.0, 0.0, 1.0)]), 10)
    stuck = parse_policy("bayes_greedy")
    results = {"a": simulate(scenario, GREEDY, 2), "b": simulate(scenario, stuck, 2)}
    figures = summarise(results)["a"]
    assert figures["mean_pseudo_regret"] == figures["pseudo_regret_percentiles"]["50"] == 1.5
    assert figures["standard_errors"]["mean_pseudo_regret"] == 0.5
    # Both lose 1 on one test and 2 on the other, which only a paired error can see.
    assert figures["paired_pseudo_regret_differences"] == {"b": {"mean": 0, "standard_error": 0}}
