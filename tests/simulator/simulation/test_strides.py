from dataclasses import replace

import numpy as np
import pytest

from policies.beta.posterior import probability_best
from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans, PastTests, PriorMeans, TableMeans
from simulator.simulation import strides
from simulator.simulation.rough_best import rough_best
from simulator.simulation.scenario import Change, Scenario
from simulator.simulation.simulate import simulate

LONG = Scenario(FixedMeans((0.02, 0.03)), 50_000)
DEFAULTS = [parse_policy(name) for name in strides.CHECKED]


@pytest.mark.parametrize(
    "changed",
    [
        {"horizon": 4_000},
        {"batch": 2},
        {"delay": 1},
        {"changes": [Change(9, (0.1, 0.2))]},
        {"late_arm": 9},
        {"half_life": 9},
        {"means": TableMeans([[0, 1]] * 50_000)},
        {"means": PriorMeans([(1, 9)] * 2, told=True)},
        {"means": PriorMeans([(1, 9)] * 51)},
    ],
    ids=lambda changed: next(iter(changed)),
)
def test_only_a_long_plain_job_is_approximated(changed):
    assert strides.suits(LONG, DEFAULTS, 2_000)
    assert not strides.suits(replace(LONG, **changed), DEFAULTS, 2_000)


def test_an_unchecked_policy_makes_the_job_exact():
    assert not strides.suits(LONG, [*DEFAULTS, parse_policy("mean_std")], 2_000)


@pytest.mark.parametrize("name", ["ucb1", "thompson"])
def test_regret_is_near_the_exact_engines(name):
    scenario, policy = Scenario(FixedMeans((0.4, 0.5)), 1_000), parse_policy(name)
    rough, exact = (play(scenario, policy, 400) for play in (strides.simulate, simulate))
    error = np.sqrt((rough.regret.var() + exact.regret.var()) / 400)
    assert abs(rough.regret.mean() - exact.regret.mean()) < 3 * error
    assert abs(rough.wrong_arm.mean() - exact.wrong_arm.mean()) < 0.06


def test_runs_meet_the_exact_engines_means_and_make_every_decision():
    scenario = Scenario(PastTests([(0, 1), (0, 0, 1), (0, 0)]), 500)
    policy = parse_policy("greedy")
    rough, exact = (play(scenario, policy, 6, seed=3) for play in (strides.simulate, simulate))
    for name in ("regret", "reward", "closing_reward", "best_total", "final_arm", "mean_pulls"):
        assert getattr(rough, name) == pytest.approx(getattr(exact, name)), name


def test_rough_chances_are_near_the_quadratures_even_for_a_long_shot():
    alpha = np.array([[1.0, 2, 1], [20, 70, 900], [3, 9, 6_500]])
    beta = np.array([[1.0, 1, 2], [980, 2_900, 29_000], [12, 15, 3_500]])
    assert rough_best(alpha, beta) == pytest.approx(probability_best(alpha, beta), rel=0.1)
