"""Steering a live experiment, with propensities that stay exact."""

import base64
import math
import random
from collections import Counter

import pytest

from agent.model.ticket import HOLDOUT, RESTRICTED, pick_of
from policies.rules.auto import Auto
from policies.rules.ucb1 import Ucb1
from tests.agent.rig import NAME, body, refusal


def imported(name, successes, failures):
    return {"name": name, "imported": {"successes": successes, "failures": failures}}


A_LEADS = [imported("a", 900, 100), imported("b", 200, 800), imported("c", 100, 900)]


def batch(worker, requests, name=NAME):
    requests = [{"experiment": name, **request} for request in requests]
    return body(worker.post("/choose/batch", {"requests": requests}))["results"]


def flags(decision):
    return pick_of(
        base64.urlsafe_b64decode(decision["decision_id"].split(".")[-2] + "==")[1:]
    ).flags


def served(decisions):
    return {each["arm"]: each["propensity"] for each in decisions}


def shares(state):
    return [arm["share"] for arm in state["arms"]]


def assert_frequency(count, draws, chance):
    """Bernstein's bound: a sound sampler fails it under once in a billion times."""
    risk = math.log(2e9)
    allowed = risk / 3 + math.sqrt(risk**2 / 9 + 2 * risk * draws * max(0, chance * (1 - chance)))
    assert abs(count - draws * chance) <= allowed


def test_eligible_limits_the_choice_and_marks_it(rig):
    rig.create(arms=A_LEADS, policy="greedy", warm_start=False)
    results = batch(rig, [{"eligible": list(arms)} for arms in ("cb", "cc", "cba", "ax")] + [{}])
    assert results.pop(3)["error"]["code"] == "invalid_request"
    assert [(each["arm"], each["propensity"]) for each in results] == [(arm, 1) for arm in "bcaa"]
    assert [flags(each) for each in results] == [RESTRICTED, RESTRICTED, 0, 0]


def test_eligible_is_judged_by_the_latest_settings(rig):
    rig.create()
    rig.choose()
    rig.worker().update(arms=[{"name": "a", "active": False}, "new"])
    assert rig.choose(eligible=["a", "new"])["arm"] == "new"
    for eligible, expected in (([], 422), (["x"], 422), (["a"], 409)):
        assert (
            refusal(rig.post("/choose", {"experiment": NAME, "eligible": eligible}))[0] == expected
        )
    assert rig.totals()["decisions"] == 2


def test_a_pin_overrides_everything_until_it_is_cleared(rig):
    rig.create(arms=A_LEADS, policy="greedy", min_share=0.1, holdout=0.3, warm_start=True)
    assert rig.choose(unit="u")["arm"] == "a"
    assert shares(rig.worker().update(pinned="c")) == [0, 0, 1]
    decisions = batch(rig, [{}, {"unit": "u"}, {"eligible": ["a", "c"]}] * 10)
    assert {(each["arm"], each["propensity"], flags(each)) for each in decisions} == {
        ("c", 1, RESTRICTED)
    }
    assert batch(rig, [{"eligible": ["a"]}])[0]["error"]["code"] == "no_eligible_arm"
    assert shares(rig.update(pinned=None, warm_start=False)) == pytest.approx([0.66, 0.17, 0.17])


def test_min_share_keeps_a_losing_arm_served(rig):
    state = rig.create(arms=A_LEADS, policy="thompson", min_share=0.1, seed=1)
    assert [arm["probability_best"] for arm in state["arms"]] == pytest.approx([1, 0, 0], abs=1e-6)
    assert shares(state) == pytest.approx([0.8, 0.1, 0.1])
    assert served(rig.choose_many(100)) == pytest.approx({"a": 0.8, "b": 0.1, "c": 0.1})


def test_the_warm_start_comes_before_the_holdout(rig):
    rig.create(arms="abc", policy="greedy", holdout=1)
    decisions = rig.choose_many(6)
    assert [(each["arm"], flags(each)) for each in decisions[:3]] == [
        (a, RESTRICTED) for a in "abc"
    ]
    assert [each["propensity"] for each in decisions] == pytest.approx([1] * 3 + [1 / 3] * 3)
    assert all(flags(each) & HOLDOUT for each in decisions[3:])


@pytest.mark.parametrize("policy", ["auto", "thompson", "greedy", "epsilon_greedy", "ucb1"])
def test_imported_counts_steer_a_policy_and_stay_out_of_the_totals(redis_rig, policy):
    state = redis_rig.create(arms=A_LEADS[::-1], policy=policy, warm_start=False)
    assert shares(state)[2] > 0.8
    assert state["arms"][2]["posterior"]["mean"] == pytest.approx(0.9, abs=0.01)
    assert redis_rig.totals() == {}


def test_a_new_policy_and_a_new_arm_keep_what_was_learned(rig):
    rig.create(policy="random")
    for arm, successes in (("a", 30), ("b", 10)):
        decisions = batch(rig, [{"eligible": [arm]}] * 100)
        rig.observe_many(decisions[:successes], 1)
        rig.observe_many(decisions[successes:], 0)
    rig.worker().update(policy="greedy")
    assert served(rig.choose_many(5)) == {"a": 1}
    state = rig.worker().update(policy="thompson", arms=["c"])
    posteriors = [(arm["posterior"]["alpha"], arm["posterior"]["beta"]) for arm in state["arms"]]
    assert posteriors == [(31, 71), (11, 91), (1, 1)]
    assert served(rig.choose_many(50))["c"] == pytest.approx(1 - 31 / 102, abs=0.01)


@pytest.mark.parametrize(
    ("start", "change", "field"),
    [
        ({}, {"min_share": 0.51}, "min_share"),
        ({}, {"holdout": 1.01}, "holdout"),
        ({}, {"pinned": "x"}, "pinned"),
        ({}, {"pinned": ""}, "pinned"),
        ({"min_share": 0.5}, {"arms": ["a", "b", "c"]}, "min_share"),
        ({"pinned": "a"}, {"arms": [{"name": "a", "active": False}]}, "pinned"),
        ({"half_life_seconds": 9}, {"policy": {"name": "optimal", "horizon": 5}}, "fractions"),
        ({}, {"arms": [imported("a", -1, 0)]}, "imported"),
    ],
    ids=str,
)
def test_a_combination_that_cannot_hold_is_refused(redis_rig, start, change, field):
    redis_rig.create(**start)
    before = redis_rig.dump()
    for response in (
        redis_rig.patch(f"/experiments/{NAME}", change),
        redis_rig.post("/experiments", {"name": "new", "arms": ["a", "b"], **start, **change}),
    ):
        assert refusal(response) == (422, "invalid_request")
        assert field in response.json()["error"]["message"]
    assert redis_rig.dump() == before


@pytest.mark.parametrize("steering", [{}, {"min_share": 0.1, "holdout": 0.3}], ids=str)
@pytest.mark.parametrize("policy", ["auto", "thompson", "ucb1", "epsilon_greedy"])
def test_a_seed_gives_the_same_decisions_however_they_are_grouped(redis_rig, policy, steering):
    rng, workers = random.Random(1), [redis_rig, redis_rig.worker()]
    kinds = [{}, {}, {"eligible": ["b", "d"]}, {"unit": "u"}, {"unit": "u", "eligible": ["c"]}]
    requests = [rng.choice(kinds) for _ in range(14)] + [{}] * 14

    def play(size):
        name, decisions = f"by{size}", []
        redis_rig.create(name, [*A_LEADS, "d"], policy=policy, seed=5, warm_start=True, **steering)
        for at in range(0, len(requests), size):
            decisions += batch(rng.choice(workers), requests[at : at + size], name)
        return [
            (each["arm"], each["propensity"], each["repeat"], flags(each)) for each in decisions
        ]

    assert play(1) == play(7) == play(28)


@pytest.mark.parametrize("case", range(24))
def test_arms_are_served_as_their_propensities_state(redis_rig, monkeypatch, case):
    for rule in (Auto, Ucb1):  # or the unanswered draws would move the propensities as they go
        monkeypatch.setattr(rule, "counts_pending", False)
    rng, draws = random.Random(case), 3000
    primes = rng.sample([11, 13, 17, 19, 23], 5)  # so no two rates tie, for rounding to decide
    arms = [imported(name, rng.randint(1, 9), n) for name, n in zip("abcde", primes, strict=True)]
    active = rng.sample("abcde", rng.randint(2, 5))
    eligible = rng.choice([None, sorted({*active[:2], *rng.sample("abcde", 2)})])
    pinned = active[0] if case % 7 == 6 else None
    floor, holdout = rng.choice([0, rng.random() / len(active)]), rng.choice([0, 0.2, 0.6, 0.9])
    policy = ["auto", "thompson", "greedy", "epsilon_greedy", "random", "ucb1"][case // 4]
    servable = [pinned] if pinned else [arm for arm in active if arm in (eligible or active)]
    decade = 315_360_000
    silence, fading = {"feedback": "successes_only"}, {"half_life_seconds": decade}
    timed = [{}, silence, fading, silence | fading][case % 4]
    shared = {"policy": policy, "warm_start": False, "seed": rng.choice([None, case]), **timed}

    def among(names):
        return [arm | {"active": arm["name"] in names} for arm in arms]

    redis_rig.store.link.patience = 60  # a busy machine must not cut a seeded batch short
    start = redis_rig.now()
    redis_rig.create("bare", among(servable), **shared)
    redis_rig.create(NAME, among(active), min_share=floor, holdout=holdout, pinned=pinned, **shared)
    redis_rig.advance(decade)
    bare, k = redis_rig.state("bare"), len(servable)
    expected = {
        arm["name"]: holdout / k + (1 - holdout) * (floor + (1 - k * floor) * arm["share"])
        for arm in bare["arms"]
        if arm["name"] in servable
    }
    decisions = []
    while len(decisions) < draws:
        decisions += batch(redis_rig, [{"eligible": eligible}] * 1000)

    # Evidence goes on fading while the test runs, by this part of a half-life.
    faded = (redis_rig.now() - start - decade) / decade if "half_life_seconds" in timed else 0
    assert sum(expected.values()) == pytest.approx(1)
    for arm, propensity in {(each["arm"], each["propensity"]) for each in decisions}:
        assert propensity == pytest.approx(expected[arm], abs=1e-9 + faded)
    counts = Counter(each["arm"] for each in decisions)
    held_out = Counter(each["arm"] for each in decisions if flags(each) & HOLDOUT)
    holdout = 0 if pinned else holdout
    assert bool(held_out) == bool(holdout)
    assert_frequency(held_out.total(), draws, holdout)
    for arm, chance in expected.items():
        assert_frequency(counts[arm], draws, chance)
        assert_frequency(held_out[arm], held_out.total(), 1 / k)
