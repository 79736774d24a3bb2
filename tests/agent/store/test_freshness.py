"""A choose sees every reward and every change that was acknowledged before it, on any worker."""

import pytest


def share(worker, arm):
    return next(each["share"] for each in worker.state()["arms"] if each["name"] == arm)


def well_known(rig, **settings):
    """A thousand rewards on a, none on b, and twenty decisions still open on b."""
    rig.create(arms=["a", {"name": "b", "active": False}], **settings)
    on_a = rig.choose_many(1000)
    rig.observe_many(on_a[:500], 1)
    rig.observe_many(on_a[500:], 0)
    rig.update(arms=[{"name": "a", "active": False}, {"name": "b", "active": True}])
    on_b = rig.choose_many(20)
    rig.update(arms=[{"name": "a", "active": True}])
    rig.choose()
    return on_b


def assert_current(chooser, other):
    shares = {arm: share(other, arm) for arm in "ab"}
    assert shares["b"] > 0.7  # it was a half before the new rewards
    decision = chooser.choose()
    assert decision["propensity"] == pytest.approx(shares[decision["arm"]])


def test_a_deterministic_policy_misses_nothing(rig):
    on_b = well_known(rig, policy="greedy")
    rig.observe(on_b[0], 0)
    rig.observe(on_b[1], 1)
    assert rig.choose()["arm"] == "a"  # a tie
    rig.worker().observe(on_b[2])
    assert rig.choose()["arm"] == "b"


def test_a_seeded_experiment_misses_nothing(rig):
    on_b, other = well_known(rig, policy="thompson", seed=1), rig.worker()
    other.observe(on_b[0])
    assert_current(rig, other)


def test_a_vector_is_not_reused_once_it_misses_one_percent(rig):
    on_b, other = well_known(rig, policy="thompson"), rig.worker()
    other.observe_many(on_b[:10])
    assert_current(rig, other)


def test_a_vector_is_not_reused_after_a_second(rig):
    on_b, other = well_known(rig, policy="thompson"), rig.worker()
    other.observe(on_b[0])
    rig.advance(1.001)
    assert_current(rig, other)


def test_every_worker_obeys_a_change_at_once(rig):
    rig.create()
    other = rig.worker()
    for served in "abab":
        rig.update(arms=[{"name": arm, "active": arm == served} for arm in "ab"])
        assert {decision["arm"] for decision in other.choose_many(20)} == {served}
