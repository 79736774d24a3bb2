"""Noticing that a rate has changed, and forgetting only if the order has."""

from datetime import UTC, datetime

import pytest

from tests.agent.rig import NAME, report
from tests.agent.watching.traffic import Visitors, by_name, codes, send

DAY = 86_400
USUAL, BROKEN, NIGHT = {"a": 0.5, "b": 0.3}, {"a": 0.1, "b": 0.3}, {"a": 0.2, "b": 0.12}


def settled(rig, **settings):
    """With a leader that has long had nearly all the traffic."""
    options = settings.pop("options", {})
    rig.create(**settings)
    visitors = Visitors(rig)
    for count in (100, 100, 100, 700, 1000, 1000, 1000, 1000):
        visitors.come(count, USUAL, **options)
        rig.advance(60)
        rig.watch()
    assert not rig.events(NAME, "rate_shifted")
    return visitors


def actions(rig):
    return [event["detail"]["action"] for event in rig.events(NAME, "rate_shifted")]


def shifted(state):
    return "rate_shifted" in codes(state)


def test_a_broken_leader_is_warned_of_once(redis_rig):
    visitors = settled(redis_rig, policy={"name": "epsilon_greedy", "epsilon": 0.002})
    assert visitors.until(shifted, BROKEN, rounds=2, seconds=60)
    visitors.until(bool, BROKEN, seconds=60)
    [event] = redis_rig.events(NAME, "rate_shifted")
    assert "'a' has fallen from 50.0% to" in event["text"]
    assert "too little to tell" in event["text"]
    assert by_name(redis_rig.state(), "share")["a"] > 0.9


@pytest.mark.parametrize(("rates", "words"), [(BROKEN, "did not move"), (NIGHT, "moved too")])
def test_it_says_what_the_others_did(redis_rig, rates, words):
    settled(redis_rig, policy="random").come(1000, rates)
    [warning] = redis_rig.state()["warnings"]
    assert f"The other arms {words}" in warning["message"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"feedback": "successes_only", "options": {"zeros": False}},
        {"reward_type": "amount", "reward_cap": 99, "options": {"size": 20}},
        {"half_life_seconds": 3600},
    ],
    ids=["clicks", "silence", "amounts", "half-life"],
)
def test_it_recovers_unaided(redis_rig, settings):
    rig, options = redis_rig, settings.get("options", {})
    visitors = settled(rig, on_shift="forget", **settings)
    assert visitors.until(
        lambda _: "forgot" in actions(rig), BROKEN, rounds=8, seconds=60, **options
    )
    assert actions(rig)[-2:] == ["trying", "forgot"]
    visitors.come(300, BROKEN, **options)
    state = rig.state()
    assert by_name(state, "share")["b"] > 0.8
    assert state["verdict"]["arm"] != "a"
    assert by_name(state, "decisions")["a"] > 4000
    assert by_name(rig.update(arms=["c"]), "share")["a"] < 0.2


def test_a_quiet_night_forgets_nothing_and_is_not_tried_again(redis_rig):
    rig = redis_rig
    visitors = settled(rig, on_shift="forget")
    assert visitors.until(lambda _: "kept" in actions(rig), NIGHT, count=400, seconds=60)
    visitors.until(bool, NIGHT, count=100, seconds=60)
    assert "forgot" not in actions(rig)
    assert by_name(rig.state(), "share")["a"] > 0.5


@pytest.mark.parametrize("first", [0, 1])
def test_zeros_and_ones_that_come_apart_are_no_shift(redis_rig, first):
    settled(redis_rig, policy="random")
    decisions, counts = redis_rig.choose_many(1000), {"a": 0, "b": 0}
    reports = []
    for each in decisions:
        counts[each["arm"]] += 1
        reports.append(report(each, int(counts[each["arm"]] % 10 < 10 * USUAL[each["arm"]])))
    send(redis_rig, [each for each in reports if each["reward"] == first])
    assert not shifted(redis_rig.state())


@pytest.mark.parametrize(("barren", "is_shift"), [(88, False), (120, True)])
def test_late_zeros_do_not_lower_the_evidence_that_a_shift_needs(redis_rig, barren, is_shift):
    """At 10%, 88 decisions with no success are just short of it, however the 0s come."""
    rig = redis_rig
    rig.create(arms="a")
    for _ in range(3):
        decisions = rig.choose_many(1000)
        rig.observe_many(decisions[:100], 1)
        rig.observe_many(decisions[100:800], 0)
        rig.advance(60)
    rig.choose_many(barren)
    rig.observe_many(decisions[800:], 0)
    assert shifted(rig.state()) == is_shift


@pytest.mark.parametrize("change", [{"finished": "b"}, {"min_share": 0.1}])
@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_silence_that_ripens_after_a_batch_is_no_shift(redis_rig, change, delay):
    redis_rig.create(policy="random", feedback="successes_only")
    decisions = [each for _ in range(3) for each in redis_rig.choose_many(1000)]
    redis_rig.advance(delay)
    send(redis_rig, list(map(report, decisions[::5])))
    redis_rig.update(**change)
    redis_rig.advance(4)
    assert not shifted(redis_rig.state())


def test_an_overdue_upload_is_no_shift(redis_rig):
    rig = redis_rig
    rig.create(feedback="successes_only", window_seconds=3 * DAY, on_shift="forget")
    for _ in range(3):
        saved = []
        for _ in range(4):
            when = datetime.fromtimestamp(rig.now(), UTC).isoformat()
            for arm, one_in in (("a", 2), ("b", 3)):
                made = rig.choose_many(60, eligible=[arm])
                saved += [report(each, occurred_at=when) for each in made[::one_in]]
            rig.advance(DAY / 4)
        send(rig, saved)
    rig.choose_many(300, eligible=["a"])
    rig.advance(1.5 * DAY)
    rig.watch()
    assert codes(rig.state()) == ["rewards_stopped"]
    assert actions(rig) == []


def test_no_rival_is_tried_on_rewards_that_are_known_to_be_misreported(redis_rig):
    visitors = settled(redis_rig, on_shift="forget", policy="random")
    for _ in range(3):
        visitors.come(1000, {"a": 1.0, "b": 1.0})
        redis_rig.advance(60)
    redis_rig.watch()
    assert codes(redis_rig.state()) == ["all_successes"]
    assert actions(redis_rig) == []
