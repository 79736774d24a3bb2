"""A visitor who logs in keeps the arm, and each of their rewards still counts once."""

import json

import pytest

from tests.agent.rig import NAME, body, refusal

AMOUNTS = {"reward_type": "amount", "reward_cap": 100}
KINDS = {"plain": {}, "amounts": AMOUNTS, "context": {"context": {"device": "category"}}}


def by_unit(rig, unit, reward=1, **fields):
    return rig.post("/observe", {"experiment": NAME, "unit": unit, "reward": reward, **fields})


@pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)
def test_the_unit_gets_the_very_decision_and_both_keep_it(rig, settings):
    rig.create(log_units=True, **settings)
    again = rig.choose(unit="cookie") | {"repeat": True}
    assert rig.worker().choose(unit="user", previous_unit="cookie") == again
    assert rig.choose(unit="user") == rig.choose(unit="cookie") == again
    assert body(by_unit(rig, "user"))["status"] == "recorded"
    assert body(by_unit(rig, "cookie"))["status"] == "duplicate"
    assert rig.totals() == {"decisions": 1, "successes": 1}
    assert json.loads(rig.get(f"/experiments/{NAME}/log?format=jsonl").text)["unit"] == "user"


def test_it_needs_no_newer_format(rig):
    rig.create()
    rig.choose(unit="cookie")
    before = rig.redis.hkeys(rig.store.state_key(NAME))
    assert rig.choose(unit="user", previous_unit="cookie")["repeat"]
    assert sorted(rig.redis.hkeys(rig.store.state_key(NAME))) == sorted(before)


def test_a_unit_that_has_a_decision_keeps_its_own(rig):
    rig.create()
    own, _ = rig.choose(unit="user"), rig.choose(unit="cookie")
    assert rig.choose(unit="user", previous_unit="cookie")["decision_id"] == own["decision_id"]


def test_only_a_decision_that_is_still_current_is_handed_over(rig):
    rig.create(sticky_seconds=10)
    rig.choose(unit="old")
    rig.choose(unit="user")
    rig.advance(11)
    rig.observe(rig.choose(unit="cancelled"), None)
    for previous in ("old", "cancelled", "unknown", "new 3"):
        unit = "new 3" if previous == "new 3" else f"after {previous}"
        assert not rig.choose(unit=unit, previous_unit=previous)["repeat"]
    current = rig.choose(unit="cookie")["decision_id"]
    assert rig.choose(unit="user", previous_unit="cookie")["decision_id"] == current


def test_a_paused_arm_is_not_served_through_it(rig):
    rig.create()
    first = rig.choose(unit="cookie")
    rig.update(arms=[{"name": first["arm"], "active": False}])
    assert rig.choose(unit="user", previous_unit="cookie")["arm"] != first["arm"]


def test_a_refused_choose_hands_nothing_over(rig):
    rig.create()
    rig.choose(unit="cookie")
    request = {"experiment": NAME, "previous_unit": "cookie"}
    for fields in ({}, {"unit": "user", "eligible": ["z"]}):
        assert refusal(rig.post("/choose", request | fields))[0] == 422
    assert refusal(by_unit(rig, "user"))[0] == 404


def test_a_batch_is_taken_in_order(rig):
    rig.create()
    units = [
        {"unit": "a"},
        {"unit": "b", "previous_unit": "a"},
        {"unit": "c", "previous_unit": "b"},
    ]
    batch = {"requests": [{"experiment": NAME, **each} for each in units]}
    results = body(rig.post("/choose/batch", batch))["results"]
    assert len({each["decision_id"] for each in results}) == rig.totals()["decisions"] == 1


def test_a_list_is_handed_over_whole(rig):
    rig.create(arms="abcdef", positions=3)

    def ids(**fields):
        listed = body(rig.post("/rank", {"experiment": NAME, **fields}))["decisions"]
        return [each["decision_id"] for each in listed]

    assert ids(unit="cookie") == ids(unit="user", previous_unit="cookie") == ids(unit="user")
    assert rig.totals()["decisions"] == 3


@pytest.mark.parametrize("settings", [{}, AMOUNTS], ids=["plain", "amounts"])
@pytest.mark.parametrize("first", ["id", "cookie", "user"])
def test_an_event_counts_once_whichever_way_it_is_sent_again(rig, settings, first):
    rig.create(sticky_seconds=10, **settings)
    decision = rig.choose(unit="cookie")
    rig.choose(unit="user", previous_unit="cookie")

    def send(way):
        if way == "id":
            return rig.observe(decision, event_id="order")["status"]
        return body(by_unit(rig, way, event_id="order"))["status"]

    assert send(first) == "recorded"
    assert {send(way) for way in ("id", "cookie", "user")} == {"duplicate"}
    rig.advance(11)
    assert not rig.choose(unit="user")["repeat"]
    assert send("user") == "duplicate"
    assert rig.totals()["successes"] == 1


def test_a_sale_from_before_the_login_is_refunded_after_it(rig):
    rig.create(**AMOUNTS)
    rig.choose(unit="cookie")
    body(by_unit(rig, "cookie", 30, event_id="order"))
    rig.choose(unit="user", previous_unit="cookie")
    body(by_unit(rig, "user", -10, event_id="back", refund_of="order"))
    assert sum(arm["amount"]["total"] for arm in rig.state()["arms"]) == 20


def test_two_users_of_one_browser_have_events_of_their_own_on_later_decisions(rig):
    rig.create(sticky_seconds=10, **AMOUNTS)
    rig.choose(unit="cookie")
    for user in ("one", "two"):
        rig.choose(unit=user, previous_unit="cookie")
    rig.advance(11)
    for user in ("one", "two"):
        rig.choose(unit=user)
        assert body(by_unit(rig, user, event_id="first order"))["status"] == "recorded"
