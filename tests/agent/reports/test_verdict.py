"""The verdict under pins, pauses and `eligible`, and at high rates."""

import random
import statistics

import pytest

from agent.model import stages
from benchmarks.steering import Case, false_winners
from tests.agent.reports.test_state import settle, weights
from tests.agent.rig import NAME, body, outcome


def choose(rig, units, **fields):
    made = []
    for start in range(0, len(units), 1000):
        requests = [{"experiment": NAME, "unit": u, **fields} for u in units[start : start + 1000]]
        made += body(rig.post("/choose/batch", {"requests": requests}))["results"]
    return made


def buy(rig, units, reward=1):
    requests = [{"experiment": NAME, "unit": unit, "reward": reward} for unit in units]
    return list(map(outcome, body(rig.post("/observe/batch", {"requests": requests}))["results"]))


def verdict(rig):
    found = rig.state()["verdict"]
    return found["status"], found["arm"]


def active(rig, **arms):
    rig.update(arms=[{"name": name, "active": on} for name, on in arms.items()])


@pytest.mark.parametrize("route", ["unit", "latest id"])
@pytest.mark.parametrize("steering", ["pin", "eligible"])
def test_moving_units_makes_no_winner_of_equal_arms(redis_rig, steering, route):
    rig, units = redis_rig, list(range(4000))
    rig.create(policy="random", feedback="successes_only", seed=1)
    first = choose(rig, units)
    if steering == "pin":
        rig.update(pinned="a")
    latest = choose(rig, units, **{"eligible": ["a"]} if steering == "eligible" else {})
    if route == "unit":
        buy(rig, units[::5])
    else:
        rig.observe_many(latest[::5])
    assert rig.totals()["successes"] == 800
    assert verdict(rig) == ("running", None)
    drawn = [sum(each["arm"] == arm for each in first[::5]) for arm in "ab"]
    assert weights(rig) == (drawn if steering == "eligible" else [0, 0])


def on_b(rig):
    """A unit that was drawn for b, and its decision."""
    return next((u, each) for u, each in enumerate(choose(rig, range(40))) if each["arm"] == "b")


def test_a_draw_is_credited_once_however_often_its_unit_is_moved(rig):
    rig.create(arms="abc", policy="random")
    unit, first = on_b(rig)
    moves = [rig.choose(unit=unit, eligible=[arm]) for arm in "aca"]
    for decision in (moves[2], moves[0], first, moves[1]):
        rig.observe(decision)
        assert weights(rig) == [0, 1, 0]


@pytest.mark.parametrize("route", ["unit", "earlier id", "latest id"])
@pytest.mark.parametrize("sticky_later", [100, 10, 10_000])
@pytest.mark.parametrize("returns", [False, True])
def test_a_moved_unit_counts_exactly_when_an_unmoved_one_does(
    redis_rig, returns, sticky_later, route
):
    rig, units = redis_rig, range(40)
    rig.create(policy="random", sticky_seconds=100, feedback="successes_only", seed=1)
    first = choose(rig, units)
    rig.advance(60)
    earlier = latest = choose(rig, units, eligible=["a"])
    rig.advance(60)
    if returns:
        latest = choose(rig, units, eligible=["a"])
    rig.update(sticky_seconds=sticky_later)
    if route == "unit":
        buy(rig, units)
    else:
        rig.observe_many(earlier if route == "earlier id" else latest)
    drawn = [sum(each["arm"] == arm for each in first) for arm in "ab"]
    assert weights(rig) == ([0, 0] if returns else drawn)


def test_a_late_reward_counts_after_a_return_where_nobody_was_moved(rig):
    rig.create(policy="random", sticky_seconds=1)
    unit, first = on_b(rig)
    rig.advance(60)
    rig.choose(unit=unit)
    rig.observe(first)
    assert weights(rig) == [0, 1]


def test_a_cancelled_move_does_not_lose_the_draw(rig):
    rig.create(policy="random")
    unit, _ = on_b(rig)
    rig.observe(rig.choose(unit=unit, eligible=["a"]), None)
    rig.choose(unit=unit, eligible=["a"])
    buy(rig, [unit])
    assert weights(rig) == [0, 1]


@pytest.mark.parametrize(
    "rates", [{"a": 0.85, "b": 0.9}, {"a": 0.3, "b": 0.3}, {"a": 0.9, "b": 0.85}]
)
def test_cancelling_one_arm_does_not_name_a_worse_or_equal_one(redis_rig, rates):
    rig = redis_rig
    rig.create(policy="random", seed=1)
    for _ in range(6):
        made = rig.choose_many(500)
        cancelled = [each for each in made if each["arm"] == "a"][:100]
        rig.observe_many(cancelled, None)
        settle(rig, [each for each in made if each not in cancelled], rates)
    found = rig.state()["verdict"]
    if rates["b"] > rates["a"]:
        assert found["arm"] == "b"
    else:
        assert (found["status"], "are cancelled" in found["message"]) == ("running", True)


def test_rewards_that_always_outlast_their_stage_are_named_as_the_obstacle(redis_rig):
    rig = redis_rig
    rig.create(policy="random")
    made = rig.choose_many(500)
    rig.advance(1)
    rig.update(pinned="a")
    rig.update(pinned=None)
    rig.observe_many(made)
    assert "before the last change" in rig.state()["verdict"]["message"]


def test_a_pin_makes_no_lift_of_equal_arms(redis_rig):
    rig, units, sure = redis_rig, list(range(2000)), {"name": "a", "prior": {"alpha": 9, "beta": 1}}
    rig.create(arms=[sure, "b"], policy="bayes_greedy", holdout=0.5, feedback="successes_only")
    choose(rig, units)
    rig.update(pinned="a")
    choose(rig, units)
    buy(rig, units[:1000])
    buy(rig, units[1000:])
    lift = rig.state()["lift"]
    assert (lift["policy"]["rate"], lift["holdout"]["rate"]) == (1, 1)


def test_a_winner_outlasts_pauses_a_pin_and_a_resume_but_not_a_new_rival(rig):
    rig.create(arms="abc", policy="random", seed=1)
    settle(rig, rig.choose_many(600), {"a": 0.1, "b": 0.5, "c": 0.02})
    assert verdict(rig) == ("winner", "b")
    active(rig, c=False)
    assert verdict(rig) == ("winner", "b")
    assert rig.update(pinned="b")["verdict"]["arm"] == "b"
    rig.update(pinned=None)
    active(rig, c=True)
    assert verdict(rig.worker()) == ("winner", "b")
    rig.update(arms=["d"])
    assert verdict(rig) == ("running", None)


def test_an_arm_gains_nothing_on_a_rival_that_is_paused(rig):
    rig.create(arms="abc", policy="random", seed=1)
    active(rig, c=False)
    settle(rig, rig.choose_many(300), {"a": 0.5, "b": 0.05})
    late = rig.choose_many(300)
    active(rig, c=True)
    settle(rig, late, {"a": 0.5})
    assert verdict(rig) == ("running", None)


def test_the_stages_in_a_record_are_bounded_and_no_rival_is_forgotten(redis_rig, monkeypatch):
    monkeypatch.setattr(stages, "MOST_CELLS", 8)
    rig = redis_rig
    rig.create(arms="abcdef", policy="random", seed=1)
    for arm in "fedc":
        rig.observe_many(rig.choose_many(10))
        active(rig, **{arm: False})
    record = rig.store.experiment(NAME).view.experiment.record
    assert sum(len(stage.arms) for stage in record.stages) <= 8
    assert record.compared == (0, 1, 2, 3, 4, 5)
    kept = sum(stage.rows(6, 3)[0, 0] for stage in record.stages)
    assert kept == rig.state()["arms"][0]["successes"]


@pytest.mark.long
def test_high_rates_are_told_apart_about_as_fast_as_low_ones(redis_rig):
    rig = redis_rig

    def decisions_needed(rates, seed):
        rng = random.Random(f"rewards {seed}")  # not the stream that draws the arms
        rig.create(policy="random", seed=seed)
        for decisions in range(100, 20_000, 100):
            made = rig.choose_many(100)
            won = [rng.random() < rates[each["arm"]] for each in made]
            for reward in (0, 1):
                rig.observe_many([d for d, w in zip(made, won, strict=True) if w == reward], reward)
            if verdict(rig)[0] == "winner":
                assert verdict(rig)[1] == "a"
                rig.clear()
                return decisions
        pytest.fail("no verdict")

    high, low = (
        statistics.median(decisions_needed(rates, seed) for seed in range(21))
        for rates in ({"a": 0.95, "b": 0.9}, {"a": 0.1, "b": 0.05})
    )
    assert high <= 1.5 * low


def test_failures_of_an_earlier_stage_or_experiment_are_not_read(rig):
    rig.create(policy="random", seed=1)
    for _ in range(3):
        settle(rig, rig.choose_many(100), {"a": 0.98, "b": 0.8})
    failures = rig.run(rig.store.experiment(NAME).inspect())[1].kept.stage[:, 2]
    assert failures.sum() > 0
    rig.redis.hincrby(rig.store.state_key(NAME), "verdict_position", 1)  # as an older agent would
    assert rig.run(rig.store.experiment(NAME).inspect())[1].kept.stage[:, 2].sum() == 0


@pytest.mark.parametrize(
    ("settings", "eligible", "words"),
    [
        ({"policy": "random"}, True, "`eligible`"),
        ({"policy": "random"}, False, "needs successes"),
        ({"policy": "bayes_greedy"}, False, "no chance in it"),
        ({"policy": "bayes_greedy", "holdout": 0.01}, False, "gets 0.33% of the traffic"),
        ({"pinned": "a"}, False, "unpin"),
    ],
)
def test_a_verdict_that_cannot_progress_says_why(redis_rig, settings, eligible, words):
    redis_rig.create(arms="abc", **settings)
    for pair in ("ab", "bc", "ac"):
        redis_rig.choose_many(100, **{"eligible": list(pair)} if eligible else {})
    assert words in redis_rig.state()["verdict"]["message"]


def test_the_message_follows_recent_traffic(redis_rig):
    rig = redis_rig
    rig.create(arms="abc", policy="random")
    rig.choose_many(1000, eligible=["a", "b"])
    rig.observe(rig.choose_many(300)[0])
    assert "too early" in rig.state()["verdict"]["message"]


@pytest.mark.long
def test_steered_runs_rarely_name_a_winner_and_would_without_the_credit(redis_rig, monkeypatch):
    rig, case = redis_rig, Case(from_data=True, actions=("eligible", "pin", "pause", "resume"))
    assert rig.run(false_winners(rig.store, case, runs=12, seed=0)) <= 0.05
    assemble = rig.scripts.assemble
    monkeypatch.setattr(
        rig.scripts, "assemble", lambda main: assemble(main).replace("source = old", "source = ''")
    )
    rig.scripts.clear()
    assert rig.run(false_winners(rig.store, Case(True, actions=("eligible",)), 8, 0)) >= 0.25
