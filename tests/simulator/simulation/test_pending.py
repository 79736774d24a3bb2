"""The simulator counts pending decisions, whether it deals batches or single decisions."""

import pytest

from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import simulate


@pytest.mark.parametrize("timing", [{"batch": 300}, {"delay": 300}, {"batch": 300, "half_life": 9}])
def test_an_index_policy_spreads_the_decisions_before_its_first_reward(timing):
    scenario = Scenario(FixedMeans((0.1, 0.2, 0.3)), 300, **timing)
    assert simulate(scenario, parse_policy("bayes_ucb"), 2).mean_pulls.min() >= 90


def test_auto_loses_less_than_thompson_to_a_bad_arm_whose_rewards_are_late():
    scenario = Scenario(FixedMeans((0.3, 0.25, 0.1)), 10_000, batch=500, delay=2000, late_arm=5000)
    auto, thompson = (simulate(scenario, parse_policy(name), 30) for name in ("auto", "thompson"))
    assert auto.regret.mean() < 0.7 * thompson.regret.mean()
