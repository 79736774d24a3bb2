"""The verdict, the lift, the rates and the warnings, as an application brings them about."""

import random

import pytest

from tests.agent.rig import NAME, body, report

DAY = 86_400


def codes(rig):
    return {each["code"] for each in rig.state()["warnings"]} - {"not_durable"}


def weights(rig):
    return rig.run(rig.store.experiment(NAME).inspect())[1].kept.stage[:, 0].tolist()


def of(decisions, arm):
    return [decision for decision in decisions if decision["arm"] == arm]


def settle(rig, decisions, rates, zeros=True):
    """Give each arm exactly its rate, as nearly as whole counts allow."""
    reports = []
    for arm, rate in rates.items():
        own = of(decisions, arm)
        wins = round(rate * len(own))
        reports += [report(each, int(n < wins)) for n, each in enumerate(own) if zeros or n < wins]
    for start in range(0, len(reports), 1000):
        body(rig.post("/observe/batch", {"requests": reports[start : start + 1000]}))


def test_the_verdict_names_a_winner_and_restarts_with_the_active_arms(rig):
    assert rig.create(arms=["off", "a", "b"])["verdict"]["needs_exploration"]
    state = rig.update(policy="random", arms=[{"name": "off", "active": False}])
    assert not state["verdict"]["needs_exploration"]
    assert state["lift"] is state["arms"][1]["rate"] is None
    decisions, unanswered = rig.choose_many(120), rig.choose_many(5)
    settle(rig, decisions, {"a": 0.1, "b": 0.9})
    state = rig.update(min_share=0.1)
    assert (state["verdict"]["status"], state["verdict"]["arm"]) == ("winner", "b")
    assert state["verdict"]["message"] == "'b' is the best arm, with 95% confidence."
    assert weights(rig) == [arm["successes"] for arm in state["arms"]]
    assert rig.update(arms=["c"])["verdict"]["status"] == "running"
    rig.observe_many(unanswered)
    assert weights(rig) == [0, 0, 0, 0]


def test_equal_arms_are_equivalent_within_a_wide_margin(redis_rig):
    redis_rig.create(policy="random", margin=0.5, seed=1)
    redis_rig.observe_many(redis_rig.choose_many(600))
    verdict = redis_rig.state()["verdict"]
    assert (verdict["status"], verdict["arm"]) == ("equivalent", None)
    assert "within 50%" in verdict["message"]


def test_restricted_decisions_weigh_nothing(rig):
    rig.create(arms="abc", policy="thompson", warm_start=True)
    decisions = rig.choose_many(3) + rig.choose_many(5, eligible=["a", "b"])
    assert "pinned" in rig.update(pinned="a")["verdict"]["message"]
    rig.observe_many(decisions + rig.choose_many(5))
    assert weights(rig) == [0, 0, 0]
    rig.update(pinned=None)
    rig.observe_many(rig.choose_many(5))
    assert sum(weights(rig)) > 0


@pytest.mark.parametrize("feedback", ["explicit", "successes_only"])
def test_lift_is_the_policy_against_the_holdout(redis_rig, feedback):
    rig, sure = redis_rig, {"name": "b", "prior": {"alpha": 1e6, "beta": 1}}
    created = rig.create(arms=["a", sure], policy="thompson", holdout=0.5, feedback=feedback)
    assert created["lift"]["relative"] is created["lift"]["holdout"]["rate"] is None
    decisions = rig.choose_many(1000)
    rig.observe_many(decisions[:100], None)
    settle(rig, decisions[100:], {"a": 0, "b": 1}, zeros=feedback == "explicit")
    lift = rig.state()["lift"]
    policy, holdout = lift["policy"], lift["holdout"]
    assert policy["trials"] + holdout["trials"] == 900
    assert policy["rate"] == 1
    assert holdout["trials"] - holdout["successes"] == len(of(decisions[100:], "a"))
    assert 0.5 < lift["low"] < lift["relative"] < lift["high"] < 2
    assert lift["extra_successes"] == pytest.approx(policy["trials"] * (1 - holdout["rate"]))
    rig.advance(2 * DAY)
    assert rig.update(holdout=0)["lift"] == lift


def test_lift_restarts_with_a_new_holdout_even_within_a_millisecond(rig):
    rig.create(holdout=0.5, feedback="successes_only")
    before = rig.choose_many(20)
    issued_at = int.from_bytes(rig.run(rig.store.experiment(NAME).read_log(0, 1))[1].rows[0][:6])
    rig.update(holdout=0.2, arms=["c"])
    key = rig.store.state_key(NAME)
    rig.redis.hset(key, mapping={"lift_since": issued_at, "verdict_since": issued_at})
    rig.observe_many(before)
    assert weights(rig) == [0, 0, 0]
    rig.observe_many(rig.choose_many(7))
    lift = rig.state()["lift"]
    for count in ("trials", "successes"):
        assert lift["policy"][count] + lift["holdout"][count] == 7


@pytest.mark.parametrize("feedback", ["explicit", "successes_only"])
def test_two_days_that_mislead_when_pooled(redis_rig, feedback):
    rig = redis_rig
    rig.create(arms="AB", policy="thompson", min_share=0.1, feedback=feedback, seed=1)
    for favourite, rates in [("A", {"A": 0.1, "B": 0.11}), ("B", {"A": 0.02, "B": 0.03})]:
        priors = {arm: {"alpha": 1e9 if arm == favourite else 1, "beta": 1e9} for arm in "AB"}
        rig.update(arms=[{"name": arm, "prior": prior} for arm, prior in priors.items()])
        for _ in range(10):
            settle(rig, rig.choose_many(1000), rates, zeros=feedback == "explicit")
            assert rig.state()["verdict"]["arm"] != "A"
        rig.advance(DAY)
    a, b = rig.state()["arms"]
    assert (a["rate"], b["rate"]) == pytest.approx((0.092, 0.038), abs=0.002)
    weighted = a["period_weighted_rate"], b["period_weighted_rate"]
    assert weighted == pytest.approx((0.06, 0.07), abs=0.005)
    assert codes(rig) - {"seed_reads_clock"} == {"rates_disagree", "rate_shifted"}


def test_slow_successes_at_steady_rates_raise_no_warning(redis_rig):
    rig, rng, rates, due = redis_rig, random.Random(1), {"a": 0.2, "b": 0.3}, {}
    rig.create(feedback="successes_only", window_seconds=3600)
    for step in range(24):
        decisions = rig.choose_many(250)
        due[step + 4] = [each for each in decisions if rng.random() < rates[each["arm"]]]
        if step in due:
            rig.observe_many(due[step])
        assert codes(rig) == set()
        rig.advance(300)
    for arm in rig.state()["arms"]:
        assert arm["rate"] == pytest.approx(rates[arm["name"]], abs=0.08)
        assert arm["period_weighted_rate"] == pytest.approx(rates[arm["name"]], abs=0.08)


@pytest.mark.parametrize(
    ("feedback", "count", "wait"), [("explicit", 20, 100), ("successes_only", 500, 1000)]
)
def test_silence_is_suspect_only_after_a_while(rig, feedback, count, wait):
    rig.create(feedback=feedback, window_seconds=1000)
    rig.choose_many(count)
    rig.advance(wait - 20)
    assert codes(rig) == set()
    rig.advance(60)
    assert codes(rig) == {"no_rewards"}
    rig.observe(rig.choose())
    assert codes(rig) == set()


def test_many_late_rewards_are_reported(rig):
    rig.create(window_seconds=60)
    decisions = rig.choose_many(15)
    rig.observe_many(decisions[:5], 0)
    rig.advance(120)
    rig.observe_many(decisions[5:14])
    assert codes(rig) == set()
    rig.observe_many(decisions[14:])
    assert codes(rig) == {"late_rewards"}


def test_only_the_memory_store_is_said_to_keep_nothing(rig):
    found = [each["code"] for each in rig.create()["warnings"]]
    assert found == ([] if rig.backend.url else ["not_durable"])
