import numpy as np
import pytest

from benchmarks.delay import SWAPS, late_arm_row, swap_row
from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import simulate


@pytest.mark.parametrize(("batch", "delay"), [(1, 0), (1, 3), (10, 0), (10, 4)])
def test_a_reward_fades_from_its_arrival(batch, delay):
    scenario = Scenario(FixedMeans((0.0, 1.0)), 40, batch, delay, half_life=7)
    history = simulate(scenario, parse_policy("random"), 1, history=True).history
    arrivals = np.array([scenario.due(decision) for decision in range(40)])
    issued, successes, failures = history.first_run[-1].sum(axis=1)
    assert issued == 40
    assert successes + failures == pytest.approx(sum(0.5 ** ((40 - arrivals[arrivals <= 40]) / 7)))


@pytest.mark.parametrize("name", ["thompson", "auto"])
@pytest.mark.long
def test_a_half_life_halves_the_regret_of_a_swap(name):
    cells, met = swap_row(SWAPS[0], parse_policy(name), runs=100, seed=0)
    assert met, cells


@pytest.mark.parametrize("name", ["thompson", "auto"])
def test_a_better_arm_added_late_takes_over(name):
    cells, met = late_arm_row(parse_policy(name), runs=20, seed=0)
    assert met, cells
