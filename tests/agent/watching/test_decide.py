"""The goal `decide`: an even split, dropping, and finishing."""

import pytest

from tests.agent.rig import NAME, refusal, report
from tests.agent.watching.traffic import Visitors, active, by_name, send, types

THREE = {"a": 0.3, "b": 0.5, "c": 0.05}


def is_finished(state):
    return state["finished"]


def race_to_a_drop(rig, **settings):
    rig.create(arms="abc", goal="decide", **settings)
    visitors = Visitors(rig)
    assert visitors.until(lambda state: "c" not in active(state), THREE, count=30)
    assert active(rig.state()) == ["a", "b"]
    return visitors


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, {}),
        ({"policy": "random", "feedback": "successes_only"}, {"zeros": False}),
        ({"reward_type": "amount", "reward_cap": 50}, {"size": 40}),
    ],
    ids=["clicks", "silence", "amounts"],
)
def test_it_drops_the_losers_and_finishes_on_the_winner(rig, settings, options):
    rig.create(arms="abc", goal="decide", **settings)
    assert Visitors(rig).until(is_finished, THREE, count=60, **options)
    state = rig.state()
    assert (state["finished"], active(state)) == ("b", ["b"])
    assert (state["verdict"]["status"], state["verdict"]["arm"]) == ("winner", "b")
    assert by_name(state, "dropped_by")["a"] == "b"
    assert types(rig) == ["created", "arm_dropped", "arm_dropped", "verdict", "finished"]
    assert {event["actor"] for event in rig.events()[1:]} == {"agent"}


def test_the_split_is_even_among_those_left(rig):
    race_to_a_drop(rig)
    assert by_name(rig.state(), "share") == {"a": 0.5, "b": 0.5, "c": 0}
    assert {each["propensity"] for each in rig.choose_many(20)} == {0.5}


def test_it_estimates_the_traffic_that_it_needs(redis_rig):
    redis_rig.create(goal="decide")
    assert "decisions_needed" not in redis_rig.state()["verdict"]
    visitors, rates = Visitors(redis_rig), {"a": 0.1, "b": 0.15}
    decisions = redis_rig.choose_many(600)
    for arm, rate in rates.items():
        own = [each for each in decisions if each["arm"] == arm]
        send(redis_rig, [report(each, int(i < rate * len(own))) for i, each in enumerate(own)])
    verdict = redis_rig.state()["verdict"]
    assert f"about {verdict['decisions_needed']:,} more" in verdict["message"]
    taken = 200 * visitors.until(is_finished, rates, rounds=100)
    assert taken / 12 < verdict["decisions_needed"] < 12 * taken


@pytest.mark.parametrize("control", ["a", "b"])
def test_equivalent_arms_finish_on_the_control(rig, control):
    rig.create(goal="decide", control=control, margin=0.9)
    assert Visitors(rig).until(is_finished, {"a": 0.4, "b": 0.4})
    state = rig.state()
    assert (state["finished"], state["verdict"]["status"]) == (control, "equivalent")
    assert active(state) == ["a", "b"]


def test_an_arm_comes_back_when_those_that_beat_it_are_paused(rig):
    race_to_a_drop(rig)
    beater = by_name(rig.state(), "dropped_by")["c"]
    state = rig.update(arms=[{"name": beater, "active": False}])
    assert "c" in active(state)
    assert "resumed 'c'" in rig.events()[-1]["text"]


@pytest.mark.parametrize("arm", ["new", {"name": "c", "active": True}], ids=["added", "resumed"])
def test_a_new_arm_or_a_second_chance_is_a_new_test(rig, arm):
    race_to_a_drop(rig)
    assert b'"stages"' in rig.redis.get(rig.keys("*:record")[0])
    racing = active(rig.update(arms=[arm]))
    rig.watch()
    assert b'"stages"' not in rig.redis.get(rig.keys("*:record")[0])
    assert active(rig.state()) == racing
    assert len(racing) == 3


def test_reopening_brings_the_dropped_arms_back_for_a_new_test(rig):
    visitors = race_to_a_drop(rig)
    assert visitors.until(is_finished, THREE)
    state = rig.update(finished=None, arms=[{"name": "c", "active": False}])
    rig.watch()
    assert (active(rig.state()), state["verdict"]["status"]) == (["a", "b"], "running")
    assert visitors.until(is_finished, {"a": 0.6, "b": 0.1})
    assert [event["detail"]["arm"] for event in rig.events(NAME, "verdict")] == ["b", "a"]


def test_one_arm_wins_nothing(rig):
    rig.create(arms="a", goal="decide")
    assert not Visitors(rig).until(is_finished, {"a": 0.5}, rounds=2)


def test_an_arm_that_is_only_cancelled_more_is_not_dropped(redis_rig):
    redis_rig.create(goal="decide")
    decisions = redis_rig.choose_many(1000)
    reports = []
    for arm in "ab":
        own = [each for each in decisions if each["arm"] == arm]
        for i, each in enumerate(own):
            reports.append(report(each, None if arm == "b" and i % 4 else int(i % 5 < 2)))
    send(redis_rig, reports)
    redis_rig.watch()
    state = redis_rig.state()
    assert active(state) == ["a", "b"]
    assert "cancelled" in state["verdict"]["message"]


def test_settled_sales_finish_it_with_no_more_traffic(rig):
    rig.create(goal="decide", reward_type="amount", reward_cap=10, settle_seconds=600)
    Visitors(rig).come(300, {"a": 0.05, "b": 0.6}, size=10)
    rig.watch()
    assert not rig.state()["finished"]
    rig.advance(700)
    rig.watch()
    assert rig.state()["finished"] == "b"
    assert rig.keys("*:urgent") == rig.keys("*:due") == []


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "thompson"},
        {"min_share": 0.1},
        {"holdout": 0.1},
        {"half_life_seconds": 60},
        {"on_shift": "forget"},
        {"context": {"x": "number"}},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_what_does_not_go_with_it_is_refused(redis_rig, settings):
    wanted = {"name": NAME, "arms": ["a", "b"], **settings}
    answer = redis_rig.post("/experiments", wanted | {"goal": "decide"})
    assert refusal(answer) == (422, "invalid_request")
    redis_rig.create(**settings)
    answer = redis_rig.patch(f"/experiments/{NAME}", {"goal": "decide"})
    assert refusal(answer) == (422, "invalid_request")


def test_finishing_on_a_dropped_arm_announces_no_second_verdict(redis_rig):
    assert race_to_a_drop(redis_rig).until(is_finished, THREE)
    redis_rig.update(finished="c", arms=[{"name": "c", "active": True}])
    redis_rig.watch()
    assert types(redis_rig).count("verdict") == 1


def test_a_large_drop_is_one_event(redis_rig):
    rates = {str(n): 0.0 for n in range(30)} | {"best": 1.0}
    redis_rig.create(arms=list(rates), goal="decide")
    for _ in range(2):
        Visitors(redis_rig).come(1000, rates)
    redis_rig.watch()
    [event] = redis_rig.events(NAME, "arm_dropped")
    assert event["detail"] == {"arm": "0", "by": "best", "others": 29}
