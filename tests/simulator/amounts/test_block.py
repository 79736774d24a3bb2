import numpy as np
import pytest

from policies.registry import parse_policy
from simulator.amounts.sales import ResampledSales
from simulator.inputs.means import FixedMeans
from simulator.simulation.scenario import Change, Scenario
from simulator.simulation.simulate import simulate

# The cheap arm converts best. Under the cap of 100 the arms are worth 5 and 15.
SALES = ResampledSales([np.array([5.0, 15.0]), np.array([20.0, 1_000.0])], cap=100)
MEANS = FixedMeans((0.5, 0.25))


def play(policy, runs=200, horizon=200, **timing):
    scenario = Scenario(MEANS, horizon, sales=SALES, **timing)
    return simulate(scenario, parse_policy(policy), runs, history=True)


@pytest.mark.parametrize("batch", [1, 4, 50])
def test_reward_and_regret_are_in_the_money_that_counts(batch, monkeypatch):
    monkeypatch.setattr("simulator.amounts.block.SALES_AT_ONCE", 500)
    result = play("random", batch=batch)
    assert result.regret.mean() == pytest.approx(10 * result.mean_pulls[0])
    assert result.reward.mean() == pytest.approx(2_000, rel=0.04)
    assert result.best_total == pytest.approx(3_000)
    assert (result.wrong_arm == (result.final_arm == 0)).all()


@pytest.mark.parametrize("timing", [{}, {"batch": 20, "delay": 30}, {"late_arm": 50}])
def test_a_policy_finds_the_arm_that_earns_most(timing):
    assert play("auto", runs=50, horizon=500, **timing).wrong_arm.mean() < 0.15


def test_a_change_is_of_conversion():
    result = play("random", runs=1, changes=[Change(100, [1, 0])])
    assert result.best_total[0] == pytest.approx(100 * 15 + 100 * 10)


@pytest.mark.parametrize("timing", [{"half_life": 10}, {"delay": 7}, {"batch": 16, "half_life": 9}])
def test_amounts_wait_and_fade_with_their_sales(timing):
    sales = ResampledSales([np.array([30.0])], cap=100)
    scenario = Scenario(FixedMeans((1.0, 0.5)), 100, sales=sales, **timing)
    history = simulate(scenario, parse_policy("random"), 1, history=True).history
    issued, won, lost, counted, squares = history.first_run.swapaxes(0, 1)
    assert 0 < (won + lost)[-1].sum() < issued[-1].sum()
    assert counted == pytest.approx(0.3 * won)
    assert squares == pytest.approx(0.09 * won)
