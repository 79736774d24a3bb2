import numpy as np
import pytest

from policies.evidence.counts import Evidence
from policies.planner.request import PlanRequest
from policies.planner.solve import SERVER_LIMITS, plan
from policies.planner.table import Tables
from policies.registry import parse_policy
from policies.rules.optimal import Optimal


@pytest.mark.parametrize("subset", [[0, 1, 2], [2, 0], [1]])
def test_each_row_gets_the_opening_move_of_a_plan_from_its_posteriors(subset):
    generator = np.random.default_rng(0)
    alpha = generator.choice([0.5, 2.0], (25, 3))
    evidence = Evidence.from_counts(*generator.integers(0, 3, (2, 25, 3)), prior_alpha=alpha)
    evidence = evidence.take(subset)
    chosen = Optimal(horizon=16).probabilities(evidence).argmax(axis=-1)
    for arm, a, b, trials in zip(
        chosen, evidence.posterior.alpha, evidence.posterior.beta, evidence.trials, strict=True
    ):
        arms = [{"alpha": x, "beta": y} for x, y in zip(a, b, strict=True)]
        request = PlanRequest(arms=arms, horizon=16 - int(trials.sum()))
        assert arm == plan(request, SERVER_LIMITS).best_index


def test_past_the_horizon_it_takes_the_highest_posterior_mean():
    evidence = Evidence.from_counts([[5, 0], [16, 0], [1e12, 1]], [[4, 0], [14, 0], [1e12, 0]])
    assert Optimal(horizon=30).probabilities(evidence).argmax(axis=-1).tolist() == [1, 0, 1]


def test_it_refuses_a_large_table_and_fractions():
    Optimal(horizon=128).check_arms(2, fractional=False)
    with pytest.raises(ValueError, match="fits is 128"):
        Optimal(horizon=129).check_arms(2, fractional=False)
    with pytest.raises(ValueError, match="1,000 arms"):
        Optimal(horizon=10**30).check_arms(1000, fractional=False)
    with pytest.raises(ValueError, match="fractions"):
        Optimal(horizon=5).check_arms(2, fractional=True)


def test_the_least_recently_used_table_makes_room():
    def get(tables, alpha):
        return tables.get((alpha, 1.0), (1.0, 1.0), 10)

    tables = Tables(budget=2 * get(Tables(), 1.0).nbytes)
    first, second = get(tables, 1.0), get(tables, 2.0)
    assert get(tables, 1.0) is first
    get(tables, 3.0)
    assert get(tables, 1.0) is first
    assert get(tables, 2.0) is not second


def test_the_horizon_is_its_own_or_else_the_problems():
    assert parse_policy("optimal", 9) == parse_policy('{"name": "optimal"}', 9)
    assert parse_policy("optimal", 9).horizon == 9
    assert parse_policy("optimal:horizon=60", 9).horizon == 60
    with pytest.raises(ValueError, match="optimal needs its horizon"):
        parse_policy("optimal")
