"""Harms, and pausing the arms that do too much of one."""

import pytest

from tests.agent.rig import NAME, refusal, report
from tests.agent.watching.traffic import Visitors, active, by_name, codes, send

REFUND = {"name": "refund"}
EVEN = {"a": 0.3, "b": 0.3}
KINDS = {"clicks": {}, "amounts": {"reward_type": "amount", "reward_cap": 9}}


def guarded(rig, *guardrails, **settings):
    settings = {"policy": "random", "control": "a", "margin": 0} | settings
    return rig.create(guardrails=list(guardrails or [REFUND]), **settings)


def harm(decision, size=1, guardrail="refund", **fields):
    if isinstance(decision, str):
        return {
            "experiment": NAME,
            "unit": decision,
            "reward": size,
            "guardrail": guardrail,
            **fields,
        }
    return report(decision, size, guardrail=guardrail, **fields)


def summed(rig, field, which=0):
    return sum(arm["harms"][which][field] for arm in rig.state()["arms"])


def is_paused(state):
    return "b" not in active(state)


@pytest.mark.parametrize("kind", KINDS)
def test_a_harmful_arm_is_paused(rig, kind):
    guarded(rig, **KINDS[kind])
    assert Visitors(rig).until(is_paused, EVEN, {"a": 0.05, "b": 0.3}, count=100, rounds=8)
    [event] = rig.events(NAME, "guardrail_breached")
    assert event["detail"]["arm"] == "b"
    assert event["detail"]["mean"] == pytest.approx(0.3, abs=0.05)
    assert [arm["harms"][0]["breached"] for arm in rig.state()["arms"]] == [False, True]
    assert {each["arm"] for each in rig.choose_many(20)} == {"a"}


@pytest.mark.parametrize("holdout", [0, 0.8])
def test_harm_within_the_tolerance_is_let_be_at_any_split(redis_rig, holdout):
    guarded(redis_rig, REFUND | {"tolerance": 1.2}, holdout=holdout)
    harms = {"a": 0.2, "b": 0.4}
    assert not Visitors(redis_rig).until(is_paused, EVEN, harms, count=1000, rounds=4)


def test_more_traffic_is_not_more_harm(redis_rig):
    guarded(redis_rig, policy="auto", min_share=0.1)
    visitors, rates = Visitors(redis_rig), {"a": 0.1, "b": 0.6}
    assert not visitors.until(is_paused, rates, {"a": 0.2, "b": 0.2}, count=500, rounds=8)
    assert by_name(redis_rig.state(), "share")["b"] > 0.85
    assert visitors.until(is_paused, rates, {"a": 0.2, "b": 0.9}, count=500)


def test_the_controls_cancels_are_not_trials(redis_rig):
    guarded(redis_rig)
    for _ in range(12):
        reports = []
        for n, each in enumerate(redis_rig.choose_many(300)):
            if each["arm"] == "a" and n % 2:
                reports.append(report(each, None))
            elif n % 5 == 0:
                reports.append(harm(each))
        send(redis_rig, reports)
    redis_rig.watch()
    assert active(redis_rig.state()) == ["a", "b"]


def test_a_long_harmless_past_hides_nothing(redis_rig):
    guarded(redis_rig)
    visitors = Visitors(redis_rig)
    assert not visitors.until(is_paused, EVEN, {"a": 0.5, "b": 0.05}, count=1000, rounds=6)
    assert visitors.until(is_paused, EVEN, {"a": 0.1, "b": 0.5}, count=200, rounds=8)


def test_resuming_restarts_its_test(rig):
    guarded(rig)
    visitors, earlier = Visitors(rig), rig.choose_many(200)
    assert visitors.until(is_paused, EVEN, {"a": 0.02, "b": 0.5}, count=100)
    visitors.come(200, EVEN, {"a": 0.5})
    rig.advance(1)
    rig.update(arms=[{"name": "b", "active": True}])
    send(rig, [harm(each) for each in earlier if each["arm"] == "b"])
    rig.watch()
    assert [arm["harms"][0]["breached"] for arm in rig.state()["arms"]] == [False, False]
    assert visitors.until(is_paused, EVEN, {"a": 0.02, "b": 0.5}, count=100, rounds=3)


def test_a_pin_neither_hides_the_controls_harms_nor_is_overruled(rig):
    guarded(rig)
    first = {str(n): rig.choose(unit=str(n))["arm"] for n in range(60)}
    rig.update(pinned="b")
    for unit in first:
        rig.choose(unit=unit)
    send(rig, [harm(unit) for unit in first])
    rig.watch()
    assert not rig.events(NAME, "guardrail_breached")

    rig.update(pinned=None, guardrails=[REFUND | {"tolerance": 0.2}])
    decisions = rig.choose_many(100)
    rig.update(pinned="b")
    for half in decisions[::2], decisions[1::2]:
        send(rig, [harm(each) for each in half if each["arm"] == "b"])
        rig.watch()
    [event] = rig.events(NAME, "guardrail_breached")
    assert (event["detail"]["paused"], active(rig.state())) == (False, ["a", "b"])


def test_a_harmful_leader_does_not_win_a_race(rig):
    guarded(rig, arms="abc", goal="decide", control="a")
    rates, harms = {"a": 0.4, "b": 0.45, "c": 0.4}, {"a": 0.02, "b": 0.6, "c": 0.02}
    assert Visitors(rig).until(is_paused, rates, harms, count=60)
    assert (active(rig.state()), rig.state()["finished"]) == (["a", "c"], None)


@pytest.mark.parametrize("kind", KINDS)
def test_harms_follow_the_rules_for_amounts(rig, kind):
    guarded(rig, {"name": "refund", "cap": 50}, {"name": "error"}, **KINDS[kind])
    one, other, cancelled = rig.choose(unit="u"), rig.choose(), rig.choose()
    expected = [
        (report(cancelled, None), "recorded"),
        (report(one, 1, event_id="order"), "recorded"),
        (harm(one, 19.99, event_id="order"), "recorded"),
        (harm("u", 19.99, event_id="order"), "duplicate"),
        (harm("u", 5, event_id="order"), "conflicting_reward"),
        (harm("u", 1, "error", event_id="order"), "recorded"),
        (harm("u", 40.01, event_id="second"), "recorded"),
        (harm("u", -1, event_id="back"), "invalid_request"),
        (harm("u", -2, event_id="back", refund_of="second"), "recorded"),
        (harm(other, 3), "recorded"),
        (harm(other, 3), "duplicate"),
        (harm(other, 4), "conflicting_reward"),
        (harm(cancelled), "conflicting_reward"),
        (harm(other, 1, "other"), "invalid_request"),
        (harm(other, 1e9, event_id="large"), "invalid_request"),
        (harm("nobody"), "unknown_decision"),
    ]
    assert send(rig, [each for each, _ in expected]) == [status for _, status in expected]
    assert send(rig, [report(other, None, event_id="x")] * 2) == ["conflicting_reward"] * 2
    figures = [summed(rig, field) for field in ("total", "counted", "capped", "harmed", "trials")]
    assert figures == [61, 53, 1, 2, 2]
    assert summed(rig, "total", 1) == 1
    assert rig.totals() == {"decisions": 3, "successes": 1, "pending": 1, "cancelled": 1}
    rig.advance(2 * 86_400)
    assert send(rig, [harm(other, event_id="late")]) == ["decision_expired"]
    assert rig.keys("*:harms:*") == []


def test_a_resend_is_known_after_the_unit_has_a_new_decision(rig):
    guarded(rig, sticky_seconds=10)
    assert send(rig, [harm(rig.choose(unit="u"), event_id="e")]) == ["recorded"]
    rig.advance(20)
    again = [harm(rig.choose(unit="u"), event_id="e"), harm("u", event_id="e")]
    assert send(rig, again) == ["duplicate"] * 2


def test_a_harm_needs_a_key(redis_rig):
    guarded(redis_rig, public_observe=True)
    decision, keyed = redis_rig.choose(), redis_rig.worker(admin_key=["secret"])
    for name in "refund", "other":
        assert refusal(keyed.post("/observe", harm(decision, 1, name)))[0] == 401


def test_sums_outlast_a_change_of_tolerance_and_go_with_their_guardrail(rig):
    guarded(rig)
    send(rig, [harm(rig.choose(), event_id="e")])
    rig.update(guardrails=[REFUND | {"tolerance": 0.5}, {"name": "error"}])
    assert (summed(rig, "total"), summed(rig, "trials"), summed(rig, "trials", 1)) == (1, 1, 0)
    assert rig.update(guardrails=None, control=None)["guardrails"] == []
    assert rig.keys("*:harm*") == []
    assert rig.redis.hget(rig.keys("*:state")[0], "format") == b"1"


def test_it_says_when_it_cannot_see(redis_rig):
    rig = redis_rig
    assert codes(guarded(rig, policy="auto")) == []
    Visitors(rig).come(1000, {"a": 0.05, "b": 0.5})
    assert codes(rig.state()) == ["guardrail_blind"]
    assert codes(rig.update(holdout=0.1)) == []
    assert codes(rig.update(arms=[{"name": "a", "active": False}])) == ["guardrail_blind"]
    rig.update(arms=[{"name": "a", "active": True}])
    send(rig, [harm(each, 250) for each in rig.choose_many(5)])
    assert "pass their cap" in rig.state()["warnings"][0]["message"]


@pytest.mark.parametrize(
    "settings",
    [
        {"control": None},
        {"guardrails": [REFUND, REFUND]},
        {"guardrails": [{"name": str(n)} for n in range(6)]},
        {"guardrails": [REFUND | {"cap": 0}]},
        {"guardrails": [REFUND | {"tolerance": -1}]},
        {"guardrails": ["refund"]},
        {"guardrails": "refund"},
        {"context": {"x": "number"}},
    ],
)
def test_bad_guardrails_are_refused(redis_rig, settings):
    wanted = {"name": NAME, "arms": ["a", "b"], "control": "a", "guardrails": [REFUND]}
    answer = redis_rig.post("/experiments", wanted | settings)
    assert refusal(answer) == (422, "invalid_request")
    assert "guardrails" in answer.text


@pytest.mark.parametrize("harmed", [False, True])
def test_it_says_when_a_race_ended_before_the_harms_could_be_judged(redis_rig, harmed):
    guarded(redis_rig, goal="decide")
    harms = {"a": 0, "b": 0.04 * harmed}
    Visitors(redis_rig).until(lambda state: state["finished"], {"a": 0.05, "b": 0.7}, harms)
    state = redis_rig.state()
    assert (state["finished"], "guardrail_blind" in codes(state)) == ("b", harmed)


def test_the_verdict_names_the_breach_that_left_one_arm(redis_rig):
    guarded(redis_rig, goal="decide")
    assert Visitors(redis_rig).until(is_paused, {"a": 0.4, "b": 0.4}, {"a": 0.02, "b": 0.6})
    assert "a guardrail has paused 'b'" in redis_rig.state()["verdict"]["message"]
