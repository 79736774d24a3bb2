import numpy as np
import pytest

from policies.evidence.fading import mean_weight


@pytest.mark.parametrize(("oldest", "youngest"), [(7, 7), (7 + 1e-12, 7), (1, 0), (900, 20)])
def test_the_mean_weight_is_that_of_evenly_spread_ages(oldest, youngest):
    ages = youngest + (oldest - youngest) * (np.arange(100_000) + 0.5) / 100_000
    weight = mean_weight(np.array([oldest], float), np.array([youngest], float), 10)
    assert weight == pytest.approx([(0.5 ** (ages / 10)).mean()])


@pytest.mark.parametrize("half_life", [1e-3, 1, 1e12, np.inf])
def test_any_ages_give_a_weight_from_0_to_1(half_life):
    oldest, youngest = np.array([(1e10, 1e10), (1e10, 0), (0, 0), (-1e6, -1e7), (1, 2)]).T
    weights = mean_weight(oldest, youngest, half_life)
    assert ((weights >= 0) & (weights <= 1)).all()
