import math

import pytest

from tests.agent.rig import body, refusal, report


def by_arm(state, field):
    return [arm[field] for arm in state["arms"]]


def test_life_cycle(rig):
    created = rig.create(arms=[{"name": "a", "payload": {"list": [], "big": 2**70}}])
    assert created == rig.state()
    assert created["policy"] == {"name": "auto"}
    assert (created["window_seconds"], created["seed"]) == (86_400, None)
    assert by_arm(created, "prior") == [None]
    decision = rig.choose()
    assert decision["payload"] == {"list": [], "big": 2**70}
    assert (decision["propensity"], decision["repeat"]) == (1, False)
    assert rig.observe(decision) == {"experiment": "test", "arm": "a", "status": "recorded"}
    assert rig.observe(decision)["status"] == "duplicate"
    assert rig.state()["arms"][0]["posterior"] == pytest.approx(
        {
            "family": "beta",
            "alpha": 2,
            "beta": 1,
            "mean": 2 / 3,
            "low": 0.025**0.5,
            "high": 0.975**0.5,
        }
    )
    assert rig.delete("/experiments/test").status_code == 204
    assert rig.keys() == []
    rig.create()
    assert refusal(rig.post("/observe", report(decision))) == (404, "unknown_decision")


def test_listing_pages_through_a_prefix_in_byte_order(redis_rig):
    rig = redis_rig
    for name in ["shop.b", "z", "shop", "Shop", "shop.a", "shoq", "shop-c"]:
        rig.create(name)

    def page(**query):
        listing = body(rig.get("/experiments", params=query))
        return [entry["name"] for entry in listing["experiments"]], listing["next_cursor"]

    assert page() == (["Shop", "shop", "shop-c", "shop.a", "shop.b", "shoq", "z"], None)
    first, cursor = page(prefix="shop", limit=2)
    assert first == ["shop", "shop-c"]
    rig.delete("/experiments/shop-c")
    assert page(prefix="shop", limit=2, cursor=cursor) == (["shop.a", "shop.b"], None)
    assert page(prefix="*") == ([], None)


def test_patch_keeps_what_it_is_not_given_and_null_clears(redis_rig):
    rig, prior = redis_rig, {"alpha": 2, "beta": 3}
    policy = {"name": "epsilon_greedy", "epsilon": 0.5}
    before = rig.create(
        arms=[{"name": "a", "prior": prior, "payload": 1}, "b"], policy=policy, warm_start=False
    )
    assert rig.update() == rig.update(arms=["a"], window_seconds=86_400) == before
    state = rig.update(arms=["c", {"name": "a", "payload": None, "active": False}])
    assert by_arm(state, "name") == ["a", "b", "c"]
    assert by_arm(state, "prior") == [prior, None, None]
    assert by_arm(state, "payload") == [None] * 3
    assert by_arm(state, "active") == [False, True, True]
    assert by_arm(rig.update(arms=["a"]), "active") == [False, True, True]
    assert rig.update(policy="epsilon_greedy")["policy"]["epsilon"] == 0.1
    assert rig.update(warm_start=None)["warm_start"] is True
    assert rig.update(policy=None)["policy"] == {"name": "auto"}


def test_a_paused_arm_is_served_by_no_worker_and_still_takes_its_reward(redis_rig):
    rig, other = redis_rig, redis_rig.worker()
    rig.create(policy="random", warm_start=True)
    pending = other.choose()
    assert by_arm(rig.update(arms=[{"name": "a", "active": False}]), "share") == [0, 1]
    assert {decision["arm"] for decision in other.choose_many(30)} == {"b"}
    other.observe(pending)
    assert by_arm(rig.state(), "successes") == [1, 0]


def test_adding_an_arm_keeps_the_results_and_explores_it(redis_rig):
    rig = redis_rig
    rig.create(arms=["A"], seed=1)
    first = rig.choose_many(100)
    rig.update(arms=[{"name": "A", "active": False}, "B"])
    for decisions, wins in ((first, 30), (rig.choose_many(100), 10)):
        rig.observe_many(decisions[:wins], 1)
        rig.observe_many(decisions[wins:], 0)
    state = rig.update(arms=[{"name": "A", "active": True}, "C"])
    assert by_arm(state, "successes") == [30, 10, 0]
    assert by_arm(state, "failures") == [70, 90, 0]
    assert "C" in {decision["arm"] for decision in rig.choose_many(20)}


def test_probability_best_at_millions(redis_rig):
    priors = [{"alpha": wins + 1, "beta": 4_000_001 - wins} for wins in (1_000_000, 1_001_000)]
    state = redis_rig.create(arms=[{"name": str(k), "prior": p} for k, p in enumerate(priors)])
    assert by_arm(state, "probability_best") == pytest.approx([0.207, 0.793], abs=5e-4)


@pytest.mark.parametrize("sizes", [(1e9, 1e9), (1e-3, 1e-3), (1e-3, 1e9), (1e12, 1)])
def test_extreme_priors_give_probabilities(redis_rig, sizes):
    arms = [{"name": str(k), "prior": {"alpha": n, "beta": n}} for k, n in enumerate(sizes)]
    state = redis_rig.create(arms=arms, policy="thompson")
    for field in ("probability_best", "share"):  # both priors are symmetric about a half
        assert by_arm(state, field) == pytest.approx([0.5, 0.5], abs=1e-3)
        assert math.fsum(by_arm(state, field)) == pytest.approx(1)
    assert redis_rig.choose()["propensity"] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("name", ["a/b", "{x}", "按鈕", "a b", "-a", "a" * 65])
def test_an_odd_name_suits_an_arm_and_not_an_experiment(redis_rig, name):
    rig = redis_rig
    response = rig.post("/experiments", {"name": name, "arms": ["a"]})
    assert refusal(response) == (422, "invalid_request")
    rig.create(arms=[name])
    assert rig.observe(rig.choose(), arm=name)["arm"] == name
    assert by_arm(rig.update(arms=[{"name": name, "active": False}]), "successes") == [1]


def test_no_failures_warns_from_twenty_successes_until_a_zero(redis_rig):
    rig = redis_rig
    rig.create()
    decisions = rig.choose_many(21)
    rig.observe_many(decisions[:19])
    assert rig.state()["warnings"] == []
    rig.observe(decisions[19])
    assert [warning["code"] for warning in rig.state()["warnings"]] == ["no_failures"]
    rig.observe(decisions[20], 0)
    assert rig.state()["warnings"] == []
