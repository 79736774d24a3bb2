"""Two routes to one number: the planner sums over every path, and the simulator samples them."""

import pytest

from policies.planner.request import PlanRequest
from policies.planner.solve import SERVER_LIMITS, plan
from policies.registry import POLICIES, parse_policy
from simulator.inputs.means import FixedMeans, PriorMeans
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import simulate

HORIZON, RUNS = 12, 10_000


@pytest.mark.parametrize("means", [[0.2, 0.5, 0.65], None])
@pytest.mark.parametrize("name", POLICIES)
def test_the_exact_value_is_within_sampling_error_of_the_simulated(name, means):
    policy = parse_policy(name, HORIZON)
    arms = [{"alpha": 1, "beta": 1}] * 3
    exact = plan(PlanRequest(arms=arms, horizon=HORIZON, policy=policy, means=means), SERVER_LIMITS)
    truth = FixedMeans(tuple(means)) if means else PriorMeans([(1, 1)] * 3)
    result = simulate(Scenario(truth, HORIZON), policy, RUNS)
    assert result.warm_start == exact.warm_start
    for sample, expected in ((result.reward, exact.value), (result.regret, exact.regret)):
        assert sample.mean() == pytest.approx(expected, abs=4 * sample.std() / RUNS**0.5)
