"""The control: the holdout serves it, and the other arms are measured against it."""

import json

import pytest

from tests.agent.rig import NAME, refusal
from tests.agent.watching.traffic import Visitors, active, by_name, codes

UNKNOWN = {"relative": None, "low": None, "high": None}


def log(rig):
    return list(map(json.loads, rig.get(f"/experiments/{NAME}/log?format=jsonl").iter_lines()))


@pytest.mark.parametrize("settings", [{}, {"context": {"x": "number"}}], ids=["plain", "context"])
def test_the_holdout_serves_it(rig, settings):
    rig.create(arms="abc", policy="random", control="b", holdout=0.4, **settings)
    shares = {"a": 0.2, "b": 0.6, "c": 0.2}
    assert by_name(rig.state(), "share") == pytest.approx(shares)
    for decision in rig.choose_many(400):
        assert decision["propensity"] == pytest.approx(shares[decision["arm"]])
    held = [row["arm"] for row in log(rig) if row["holdout"]]
    assert set(held) == {"b"}
    assert 110 < len(held) < 210


@pytest.mark.parametrize("settings", [{}, {"context": {"x": "number"}}], ids=["plain", "context"])
def test_there_is_no_holdout_where_it_cannot_be_served(rig, settings):
    rig.create(arms="abc", policy="random", control="b", holdout=0.4, **settings)
    decisions = rig.choose_many(50, eligible=["a", "c"])
    assert {each["propensity"] for each in decisions} == {0.5}
    rig.observe_many(decisions)
    lift = rig.state()["lift"]
    assert lift["policy"]["trials"] == lift["holdout"]["trials"] == 0


def test_that_holdout_is_no_exploration(rig):
    assert not rig.create(holdout=0.2)["verdict"]["needs_exploration"]
    verdict = rig.update(control="a")["verdict"]
    assert verdict["needs_exploration"]
    assert "holdout" not in verdict["message"]


def test_the_lift_is_over_it_and_restarts_with_it(rig):
    rig.create(control="a", holdout=0.5, pinned=None)
    visitors = Visitors(rig)
    for _ in range(4):
        visitors.come(250, {"a": 0.2, "b": 0.8})
    lift = rig.state()["lift"]
    assert lift["holdout"]["rate"] == pytest.approx(0.2, abs=0.06)
    assert rig.update(confidence=0.95)["lift"] == lift
    assert rig.update(control="b")["lift"]["holdout"]["trials"] == 0


@pytest.mark.parametrize(
    ("settings", "size"),
    [({}, 1), ({"reward_type": "amount", "reward_cap": 99}, 20), ({"context": {"x": "number"}}, 1)],
    ids=["clicks", "amounts", "context"],
)
def test_each_other_arm_has_its_gain(rig, settings, size):
    state = rig.create(policy="random", control="a", **settings)
    assert by_name(state, "versus_control") == {"a": None, "b": UNKNOWN}
    Visitors(rig).come(1000, {"a": 0.2, "b": 0.4}, size=size)
    gain = by_name(rig.state(), "versus_control")["b"]
    assert gain["relative"] == pytest.approx(1, abs=0.15)
    assert 0.2 < gain["low"] < gain["relative"] < gain["high"] < 2.5


def test_a_good_day_for_one_arm_is_no_gain(rig):
    rig.create(policy="random", control="a")
    visitors = Visitors(rig)
    visitors.come(400, {"a": 0.1, "b": 0.1})
    rig.advance(100)
    rig.update(pinned="b")
    visitors.come(400, {"a": 0.5, "b": 0.5})
    assert by_name(rig.state(), "versus_control")["b"]["relative"] == pytest.approx(0, abs=0.1)


def test_no_gain_is_given_between_different_audiences(redis_rig):
    redis_rig.create(policy="random", control="a")
    Visitors(redis_rig).come(200, {"a": 0.2, "b": 0.2})
    redis_rig.observe_many(redis_rig.choose_many(100, eligible=["b"]))
    state = redis_rig.state()
    assert by_name(state, "versus_control")["b"] == UNKNOWN
    assert "control_incomparable" in codes(state)


@pytest.mark.parametrize("control", ["a", "c"])
def test_a_gain_is_frozen_when_either_arm_is_dropped(rig, control):
    rig.create(arms="abc", goal="decide", control=control, margin=0)
    visitors, waiting = Visitors(rig), rig.choose_many(90)
    rates = {"a": 0.5, "b": 0.5, "c": 0.15}
    assert visitors.until(lambda state: "c" not in active(state), rates, count=60)
    before = by_name(rig.state(), "versus_control")
    rig.observe_many(waiting)
    visitors.come(100, rates)
    after = by_name(rig.state(), "versus_control")
    assert {arm for arm in "abc" if before[arm] != after[arm]} == (
        {"b"} if control == "a" else set()
    )


def test_it_must_be_an_arm(redis_rig):
    redis_rig.create()
    assert refusal(redis_rig.patch(f"/experiments/{NAME}", {"control": "z"}))[0] == 422
