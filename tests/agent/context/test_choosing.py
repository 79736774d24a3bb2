"""Declaring features, choosing by them, and what combines with that."""

import csv
import io
import json
import time
from collections import Counter

import pytest
from scipy.stats import binomtest

from tests.agent.rig import NAME, body, refusal, report
from tests.agent.visitors import FEATURES, choose_for, explain, send, visit, visitors

PATH = f"/experiments/{NAME}"
INVALID = (422, "invalid_request")


def log(rig):
    return list(map(json.loads, rig.get(f"{PATH}/log?format=jsonl").text.splitlines()))


def vector(size):
    return {"type": "vector", "size": size}


@pytest.mark.parametrize(
    "settings",
    [{}, {"policy": "thompson"}, {"reward_type": "amount", "reward_cap": 50}],
    ids=["auto", "thompson", "amounts"],
)
def test_each_device_comes_to_get_the_arm_that_it_likes(rig, settings):
    rig.create(context=FEATURES, seed=1, **settings)
    reward = 20 if "reward_cap" in settings else 1
    for seed in range(6):
        visit(rig, 50, seed, reward=reward)
    for device, liked in (("phone", "a"), ("desktop", "b")):
        arm = explain(rig, device=device, basket=20, query=[0, 0])[liked]
        assert min(arm["share"], arm["probability_best"]) > 0.95
        assert arm["mean"] == pytest.approx(0.8 * reward, rel=0.2)
    state = rig.state()
    importance = {each["name"]: each["importance"] for each in state["features"]}
    assert importance["device"] > 0.3 > importance["basket"] + importance["query"]
    assert state["arms"][0]["share"] == pytest.approx(0.5, abs=0.15)
    assert state["arms"][0]["belief"]["mean"] == pytest.approx(0.45 * reward, rel=0.3)
    assert state["verdict"]["status"] == "running"
    assert "No one arm" in state["verdict"]["message"]
    assert {each["code"] for each in state["warnings"]} <= {"not_durable"}


def test_one_arm_that_is_best_for_all_is_still_no_winner(rig):
    rig.create(context=FEATURES, policy="random")
    visit(rig, 400, likes={"phone": "a", "desktop": "a"})
    assert rig.state()["verdict"]["status"] == "running"


def test_arms_are_served_as_often_as_their_propensities_say(rig):
    rig.create(arms="abcd", context=FEATURES, seed=3, min_share=0.05, holdout=0.2)
    visit(rig, 24)
    rig.update(arms=[{"name": "d", "active": False}])
    [context] = visitors(1)
    for eligible in (None, ["a", "c", "d"]):
        asked = {"context": context, "eligible": eligible}
        shares = {a["name"]: a["share"] for a in body(rig.post(f"{PATH}/explain", asked))["arms"]}
        decisions = choose_for(rig, [context] * 1000, eligible=eligible)
        assert sum(shares.values()) == pytest.approx(1)
        assert shares["d"] == 0
        assert all(each["propensity"] == pytest.approx(shares[each["arm"]]) for each in decisions)
        served = Counter(each["arm"] for each in decisions)
        assert all(binomtest(served[arm], 1000, p).pvalue > 1e-3 for arm, p in shares.items())
        assert min(filter(None, shares.values())) >= 0.2 / 3 + 0.8 * 0.05 - 1e-12
    rows = log(rig)[24:]
    assert binomtest(sum(row["holdout"] for row in rows), 2000, 0.2).pvalue > 1e-3
    assert [row["restricted"] for row in rows] == [False] * 1000 + [True] * 1000


def test_a_seed_repeats_over_any_workers_and_batches(rig):
    arms = []
    for name, workers in (("one", [rig]), ("two", [rig, rig.worker()])):
        rig.create(name, context=FEATURES, seed=5)
        arms.append([])
        for step in range(12):
            worker, contexts = workers[step % len(workers)], visitors(3, step)
            parts = [contexts] if name == "one" else [[each] for each in contexts]
            decisions = [each for part in parts for each in choose_for(worker, part, name)]
            send(rig, [report(each, int(i == step % 4)) for i, each in enumerate(decisions)])
            arms[-1] += [(each["arm"], round(each["propensity"], 9)) for each in decisions]
    assert arms[0] == arms[1]
    assert len(set(arms[0])) > 12


@pytest.mark.parametrize("rig", ["redis"], indirect=True)
def test_another_workers_reward_is_in_the_model_within_a_second(rig):
    rig.create(context=FEATURES, policy="thompson")
    pending = choose_for(rig, [{}] * 1000, eligible=["a"])
    for arm, reward in (("a", [0, 1]), ("b", [0, 1])):
        decisions = choose_for(rig, [{}] * 600, eligible=[arm])
        send(rig, [report(each, reward[i % 2]) for i, each in enumerate(decisions)])
    before = explain(rig)
    rig.worker().observe_many(pending[:8])  # under 1% more
    time.sleep(1)
    decision = rig.choose()
    after = explain(rig)
    assert after["a"]["share"] > before["a"]["share"] + 0.01
    assert decision["propensity"] == pytest.approx(after[decision["arm"]]["share"])


def test_a_unit_keeps_its_decision_and_its_first_context(rig):
    rig.create(context=FEATURES)
    first = rig.choose(unit="u", context={"device": "phone"})
    assert rig.choose(unit="u", context={"device": "desktop"}) == first | {"repeat": True}
    body(rig.post("/observe", {"experiment": NAME, "unit": "u", "reward": 1}))
    assert [(row["context"], row["reward"]) for row in log(rig)] == [({"device": "phone"}, 1)]


def test_the_warm_start_and_a_pin_come_before_the_model(rig):
    rig.create(arms="abc", context=FEATURES, warm_start=True)
    assert explain(rig)["a"]["share"] == 1
    first = [(each["arm"], each["propensity"]) for each in choose_for(rig, visitors(4))]
    assert first[:3] == [("a", 1), ("b", 1), ("c", 1)]
    assert first[3][1] == pytest.approx(1 / 3)
    rig.update(pinned="b")
    assert {(each["arm"], each["propensity"]) for each in choose_for(rig, visitors(9))} == {
        ("b", 1)
    }
    rig.update(pinned=None, arms=[{"name": arm, "active": False} for arm in "abc"])
    assert refusal(rig.post("/choose", {"experiment": NAME})) == (409, "no_eligible_arm")
    assert [arm["share"] for arm in explain(rig).values()] == [0, 0, 0]


def test_arms_and_features_can_be_added_under_open_decisions(rig):
    rig.create(context={"basket": "number"}, seed=1)
    other = rig.worker()
    early = choose_for(other, [{"basket": 1}] * 20)
    state = rig.update(arms=["c"], context=FEATURES)
    assert list(state["context"]) == ["basket", "device", "query"]
    assert other.observe_many(early, 0) == ["recorded"] * 20
    for seed in range(8):
        visit(other, 50, seed, likes={"phone": "a", "desktop": "c"})
    assert explain(rig, device="desktop")["c"]["share"] > 0.9
    assert log(rig)[0]["context"] == {"basket": 1}


def test_a_half_life_follows_a_change_and_can_be_cleared(rig):
    rig.create(context=FEATURES, policy="random", half_life_seconds=100, seed=1)
    visit(rig, 600)
    rig.advance(1000)
    visit(rig, 200, 1, likes={"phone": "b", "desktop": "a"})
    followed = explain(rig, device="phone")
    assert followed["b"]["mean"] > 0.6 > 0.3 > followed["a"]["mean"]
    rig.update(half_life_seconds=None)
    rig.advance(1000)
    visit(rig, 1)
    rig.update(half_life_seconds=100)
    assert explain(rig, device="phone")["b"] == pytest.approx(followed["b"], abs=0.05)


def test_the_holdout_says_what_context_earned(rig):
    rig.create(context=FEATURES, holdout=0.3, seed=1)
    for seed in range(8):
        visit(rig, 150, seed)
    lift = rig.state()["lift"]
    assert 0 < lift["low"] < 0.8 / 0.45 - 1 < lift["high"] + 0.2


def test_the_log_keeps_a_context_as_it_was_sent(rig):
    rig.create(context={**FEATURES, '=a,"b"': "category"}, reward_type="amount", reward_cap=5)
    contexts = [
        {"device": '=1+1,"\n\\]\u2028é', "basket": -1e300, "query": [0.1, -2], '=a,"b"': True},
        {"device": 7, "basket": 2**70},
        {},
    ]
    decisions = choose_for(rig, [*contexts, {"device": None}])
    send(rig, [report(decisions[0], 9), report(decisions[1], None)])
    rows = log(rig)
    assert [row["context"] for row in rows] == [*contexts, {}]
    assert [row["total"] for row in rows] == [9, None, None, None]
    table = list(csv.DictReader(io.StringIO(rig.get(f"{PATH}/log").text)))
    assert [json.loads(row["context"]) for row in table] == [*contexts, {}]


def test_a_bad_context_is_named_and_changes_nothing(rig):
    rig.create(context=FEATURES)
    rig.create("plain")
    before = rig.dump()
    bad = {
        "contry": ['"DE"'],
        "device": ["1.5", "[]", "{}", json.dumps("x" * 257), "1" * 300],
        "basket": ['"3"', "true", "NaN", "1e999", "1" * 400, "[1]"],
        "query": ["1", "[1]", "[1,2,3]", '[1,"2"]', "[1,null]", "[1,true]", "[1,NaN]", "[1,1e39]"],
    }
    for name, values in bad.items():
        for value in values:
            context = f'"context": {{"{name}": {value}}}'
            for path, more in (("/choose", f', "experiment": "{NAME}"'), (f"{PATH}/explain", "")):
                headers = {"content-type": "application/json"}
                answer = rig.post(path, content=f"{{{context}{more}}}", headers=headers)
                assert refusal(answer) == INVALID
                assert f"context.{name}" in answer.text or "NaN" in value
    plain = rig.post("/choose", {"experiment": "plain", "context": {"device": "phone"}})
    assert refusal(plain) == INVALID
    assert "context.device" in plain.text
    assert rig.dump() == before
    good, wrong = choose_for(rig, [{"basket": 1}, {"basket": "1"}])
    assert "arm" in good
    assert "error" in wrong
    assert rig.choose("plain", context={})["arm"]


@pytest.mark.parametrize("rig", ["redis"], indirect=True)
def test_what_cannot_be_declared_or_combined_says_why(rig):
    cases = [
        ({"context": {}}, "at least one"),
        ({"context": {"a": "text"}}, "'a' must be"),
        ({"context": {"a": "vector"}}, "size"),
        ({"context": {"a": vector(0)}}, "size"),
        ({"context": {"a\n": "number"}}, "name"),
        ({"context": {"a": vector(256), "b": "number"}}, "257"),
        ({"context": dict.fromkeys(map(str, range(65)), "number")}, "64 features"),
        ({"arms": list(map(str, range(101)))}, "at most 100"),
        ({"policy": "ucb1"}, "ucb1 cannot"),
        ({"margin": 0.1}, "for the verdict"),
        ({"arms": [{"name": "a", "prior": {"alpha": 1, "beta": 2}}]}, "prior"),
        ({"arms": [{"name": "a", "imported": {"successes": 1, "failures": 2}}]}, "imported"),
    ]
    rig.create(context=FEATURES)
    rig.create("plain")
    asked = {"name": "new", "arms": ["a"], "context": FEATURES}
    refused = [(rig.post("/experiments", asked | given), cause) for given, cause in cases]
    refused += [(rig.patch(PATH, given), cause) for given, cause in cases[1:]]
    settling = {"reward_type": "amount", "reward_cap": 9, "settle_seconds": 5}
    refused += [
        (rig.post("/experiments", asked | settling), "for the verdict"),
        (rig.patch(PATH, {"context": None}), "cannot be removed"),
        (rig.patch(PATH, {"context": {"basket": "category"}}), "'basket' cannot change"),
        (rig.patch(PATH, {"context": {"wide": vector(255)}}), "259"),
        (rig.patch("/experiments/plain", {"context": FEATURES}), "created with none"),
    ]
    for answer, cause in refused:
        assert refusal(answer) == INVALID
        assert cause in answer.text


def test_openfeature_passes_the_declared_attributes(rig):
    rig.create(context=FEATURES)
    flag = f"/ofrep/v1/evaluate/flags/{NAME}"
    attributes = {"targetingKey": "u", "device": "phone", "plan": {"any": "thing"}}
    body(rig.post(flag, {"context": attributes}))
    assert [row["context"] for row in log(rig)] == [{"device": "phone"}]
    failure = body(rig.post(flag, {"context": attributes | {"basket": "3"}}), 400)
    assert failure["errorCode"] == "INVALID_CONTEXT"
    assert "basket" in failure["errorDetails"]


def test_explain_needs_no_features_and_decides_nothing(rig):
    rig.create()
    rig.observe(rig.choose())
    before = rig.dump()
    state = rig.state()
    assert explain(rig) == {a["name"]: {"share": a["share"], **a["belief"]} for a in state["arms"]}
    assert "features" not in state
    assert rig.dump() == before
