"""Decisions that await their rewards count as exploration that is already bought."""

import random
from collections import Counter
from unittest import mock

import numpy as np
import pytest

from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog
from policies.registry import parse_policy
from policies.rules.auto import Auto
from simulator.simulation.dealing import deal

BONUS = ["bayes_ucb", "mean_std", "ucb1"]
each_way = pytest.mark.parametrize("size", [1, 1000], ids=["singly", "batch"])
each_crew = pytest.mark.parametrize("workers", [1, 2])


@pytest.fixture(autouse=True)
def repeatable(monkeypatch):
    monkeypatch.setattr("agent.decisions.sampler._UNSEEDED", random.Random(1))


def served(crew, count, size=1000, **fields):
    decisions = []
    for turn, start in enumerate(range(0, count, size)):
        decisions += crew[turn % len(crew)].choose_many(min(size, count - start), **fields)
    return decisions


def split(decisions):
    return Counter(each["arm"] for each in decisions)


def team(rig, workers):
    return [rig, *(rig.worker() for _ in range(workers - 1))]


def history(rig, arm, successes, trials, unanswered=0):
    decisions = served([rig], trials + unanswered, eligible=[arm])
    for reward, part in enumerate([decisions[successes:trials], decisions[:successes]]):
        if part:
            rig.observe_many(part, reward)


def shares(rig, name="test"):
    return [arm["share"] for arm in rig.state(name)["arms"]]


@each_way
@each_crew
def test_an_arm_does_not_hog_the_traffic_while_its_rewards_are_pending(redis_rig, size, workers):
    redis_rig.create()
    history(redis_rig, "a", 21, 1000)
    history(redis_rig, "b", 0, 20)
    assert 600 < split(served(team(redis_rig, workers), 2000, size))["b"] < 1400


@each_way
@each_crew
@pytest.mark.parametrize("policy", BONUS)
def test_an_index_policy_spreads_its_first_decisions(redis_rig, policy, size, workers):
    redis_rig.create(arms="abc", policy=policy)
    counts = split(served(team(redis_rig, workers), 300, size))
    assert min(counts[arm] for arm in "abc") >= 60


@pytest.mark.parametrize("policy", ["auto", *BONUS])
@pytest.mark.parametrize(
    "settings", [{}, {"seed": 1}, {"half_life_seconds": 9000}, {"feedback": "successes_only"}]
)
def test_a_new_arm_does_not_take_everything(redis_rig, policy, settings):
    redis_rig.create(arms=["a", {"name": "paused", "active": False}], policy=policy, **settings)
    decisions = redis_rig.choose_many(300)
    redis_rig.advance(60)
    redis_rig.observe_many(decisions[:30], 1)
    redis_rig.observe_many(decisions[30:], 0)
    redis_rig.update(arms=["new"])
    assert 50 < split(served([redis_rig], 1000, 200))["new"] < 800


@pytest.mark.parametrize("fields", [{"eligible": ["b", "c"]}, {}])
def test_requests_that_are_drawn_one_by_one_count_too(redis_rig, fields):
    redis_rig.create(arms="abc", policy="bayes_ucb")
    batch = [{"experiment": "test", "unit": unit, **fields} for unit in range(300)]
    counts = split(redis_rig.post("/choose/batch", {"requests": batch}).json()["results"])
    assert min(counts["b"], counts["c"]) >= 60


@pytest.mark.parametrize("policy", ["auto", "bayes_ucb"])
@pytest.mark.parametrize("settings", [{}, {"holdout": 0.2}])
def test_a_seed_s_arms_depend_on_no_grouping_worker_or_window(redis_rig, policy, settings):
    rig, crew, runs = redis_rig, team(redis_rig, 2), []
    for name, size, wait in (("whole", 60, 0), ("singly", 1, 0), ("expiring", 7, 500)):
        rig.create(name, "abc", policy=policy, seed=3, window_seconds=100, **settings)
        drawn = []
        for _ in range(3):
            decisions = served(crew, 60, size, name=name)
            rig.observe_many(decisions[:5], 1)
            rig.observe_many(decisions[5:25], 0)
            rig.advance(wait)
            drawn += [(each["arm"], each["propensity"]) for each in decisions]
        runs.append(drawn)
    assert rig.totals("expiring")["expired"] == 105
    assert runs[0] == runs[1] == runs[2]


def test_a_backlog_that_is_usual_buys_nothing(redis_rig):
    found = []
    for silent in (0, 9):
        redis_rig.create()
        history(redis_rig, "a", 50, 500, 500 * silent)
        history(redis_rig, "b", 4, 50, 50 * silent)
        found.append(shares(redis_rig))
        redis_rig.clear()
    assert found[0][1] > 0.5
    assert found[1] == pytest.approx(found[0], abs=0.03)


@pytest.mark.parametrize("end", ["expired", "cancelled"])
def test_decisions_that_end_with_no_reward_are_bought_again(redis_rig, end):
    rig = redis_rig
    rig.create(window_seconds=100)
    history(rig, "a", 50, 500)
    before, lost = shares(rig), rig.choose_many(1000, eligible=["b"])
    assert shares(rig)[1] < 0.1 < 0.9 < before[1]
    if end == "expired":
        rig.advance(500)
    else:
        rig.observe_many(lost, None)
    assert shares(rig) == before


def test_each_propensity_is_the_one_drawn_from(redis_rig):
    redis_rig.create()
    history(redis_rig, "a", 21, 1000)
    with mock.patch("agent.decisions.sampler._UNSEEDED", wraps=random.Random(1)) as generator:
        decisions = redis_rig.choose_many(1000)
    calls = generator.choices.call_args_list
    drawn_from = [call.args[1] for call in calls for _ in range(call.kwargs["k"])]
    assert 5 < len(calls) < 60
    for decision, chances in zip(decisions, drawn_from, strict=True):
        assert decision["propensity"] == chances["ab".index(decision["arm"])]


def test_a_steady_experiment_is_not_weighed_for_each_decision(redis_rig):
    redis_rig.create()
    history(redis_rig, "a", 100, 1000)
    history(redis_rig, "b", 100, 1000)
    real = Auto.probabilities
    with mock.patch.object(Auto, "probabilities", autospec=True, side_effect=real) as spy:
        served(team(redis_rig, 2), 200, 1)
    assert 2 <= spy.call_count <= 4


@pytest.mark.parametrize("policy", ["bayes_ucb", "mean_std"])
def test_the_simulator_deals_a_batch_as_the_agent_does(redis_rig, policy):
    redis_rig.create(arms="abc", policy=policy)
    for arm, successes, trials in (("a", 30, 300), ("b", 3, 40)):
        history(redis_rig, arm, successes, trials)
    evidence = Evidence.from_counts([[30, 3, 0]], [[270, 37, 0]])
    backlog = Backlog(evidence.trials, evidence.trials, np.zeros((1, 3)))
    dealt = deal(parse_policy(policy), evidence, backlog, 1000, np.random.default_rng(1))
    counts = split(redis_rig.choose_many(1000))
    assert [counts[arm] for arm in "abc"] == dealt[0].tolist()
    assert dealt.min() > 0
