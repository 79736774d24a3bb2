"""Redis goes back to an older state while the workers live on."""

import pytest

from tests.agent.rig import NAME, refusal
from tests.agent.shop import by_id, by_unit, money, open_shop, tell


@pytest.mark.parametrize("settings", [{}, {"seed": 1}], ids=str)
@pytest.mark.parametrize("kept", [0, 5])
def test_lost_ids_never_settle_new_decisions(rig, settings, kept):
    rig.create(**settings)
    old = rig.choose_many(kept)
    backup = rig.dump()
    lost = rig.choose_many(41)
    rig.observe_many(lost[:10])
    rig.restore(backup)
    assert rig.observe_many(lost) == ["unknown_decision"] * 41
    new = rig.choose_many(41) + rig.worker().choose_many(41)
    assert rig.observe_many(lost) == ["unknown_decision"] * 41
    assert rig.totals() == {"decisions": kept + 82, "pending": kept + 82}
    assert rig.observe_many(old + new, 0) == ["recorded"] * (kept + 82)
    rig.advance(2 * 86_400)
    assert rig.totals() == {"decisions": kept + 82, "failures": kept + 82}


def test_a_lost_reward_can_be_sent_again(rig):
    rig.create()
    decision = rig.choose()
    backup = rig.dump()
    rig.observe(decision)
    rig.restore(backup)
    assert rig.observe_many([decision, decision]) == ["recorded", "duplicate"]
    assert rig.totals() == {"decisions": 1, "successes": 1}


def test_lost_orders_and_refunds_can_be_sent_again(redis_rig):
    rig = redis_rig
    open_shop(rig, arms=["a"])
    decision = rig.choose(unit="u")
    kept = by_unit(19.99, "kept")
    tell(rig, kept)
    backup = rig.dump()
    order, refund = by_id(decision, 0.3, "lost"), by_unit(-0.1, "refund", refund_of="lost")
    of_a_lost_decision = by_id(rig.choose(), 7, "order")
    assert tell(rig, order, refund, of_a_lost_decision) == ["recorded"] * 3
    rig.restore(backup)
    rig.choose()
    assert money(rig) == [19.99]
    assert tell(rig, refund, of_a_lost_decision) == ["unknown_decision"] * 2
    assert tell(rig, kept, order, refund, order) == ["duplicate", *["recorded"] * 2, "duplicate"]
    assert money(rig) == [20.19]
    assert rig.totals() == {"decisions": 2, "successes": 1, "pending": 1}


def test_a_worker_forgets_settings_that_were_lost(rig):
    rig.create(arms=["a"])
    backup = rig.dump()
    rig.update(arms=[{"name": "a", "active": False}, "lost"])
    lost = rig.choose()
    rig.restore(backup)
    rig.worker().update(arms=[{"name": "a", "active": False}, "new"])
    assert rig.choose()["arm"] == "new"
    assert rig.observe_many([lost]) == ["unknown_decision"]


def test_a_worker_forgets_an_experiment_that_was_lost(rig):
    rig.create()
    rig.choose()
    rig.restore({})
    assert refusal(rig.post("/choose", {"experiment": NAME})) == (404, "unknown_experiment")
    assert rig.keys() == []


def test_as_many_new_rewards_are_not_mistaken_for_the_lost_ones(rig):
    rig.create(policy="greedy")
    a, b = rig.choose_many(2)
    backup = rig.dump()
    rig.observe(a, 1)
    rig.observe(b, 0)
    assert rig.choose()["arm"] == "a"
    rig.advance(1)
    rig.restore(backup)
    other = rig.worker()
    other.observe(a, 0)
    other.observe(b, 1)
    assert rig.choose()["arm"] == "b"
