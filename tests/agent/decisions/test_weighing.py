"""Quiet experiments are weighed side by side, with the results that each would get alone."""

import random

import pytest

from agent.model.view import View
from tests.agent.rig import NAME


def test_each_gets_the_propensities_that_it_would_get_alone(redis_rig):
    rig, dice, names = redis_rig, random.Random(1), [f"e{number}" for number in range(6)]
    for number, name in enumerate(names):
        rig.create(name, "abc", holdout=number % 2 / 4, min_share=number % 3 / 10)
    for number, name in enumerate(names):
        made = rig.choose_many(1 + 10 * number, name)
        rig.observe_many(made[: number * 3 + 1])
        rig.observe_many(dice.sample(made, number * 5), 0)
    views = [rig.store.experiment(name).view for name in names]
    last = rig.choose(names[-1])
    for view in views:
        assert view.is_weighed
        served, alone = view.experiment.served, View(view.experiment, view.snapshot)
        expected = alone.propensities(served).values
        assert view.propensities(served).values == pytest.approx(expected, rel=1e-9)
        assert view.lasts == alone.lasts or alone.evidence.awaited is None
    assert last["propensity"] == views[-1].propensities(served).values["abc".index(last["arm"])]


@pytest.mark.parametrize(
    "settings",
    [
        {"seed": 1},
        {"policy": "ucb1"},
        {"warm_start": True},
        {"feedback": "successes_only"},
        {"half_life_seconds": 60},
        {"on_shift": "forget"},
        {"arms": ["a", {"name": "b", "prior": {"alpha": 2, "beta": 3}}]},
        {"arms": ["a", {"name": "b", "imported": {"successes": 2, "failures": 3}}]},
        {"arms": ["a", "b", {"name": "c", "active": False}]},
    ],
    ids=str,
)
def test_one_that_knows_more_than_its_counts_is_weighed_alone(redis_rig, settings):
    redis_rig.create(**settings)
    assert redis_rig.store.experiment(NAME).view.experiment.weighing_class is None
