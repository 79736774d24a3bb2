import numpy as np
import pytest
from scipy import stats

from policies.beta.gamma import gamma_pairs
from policies.randomness import BULK, NumpyRng


@pytest.mark.parametrize("shape", [1.0, 1.5, 4.0, 300.0, 1e9])
def test_draws_follow_the_gamma_distribution(shape):
    draws = gamma_pairs(np.random.default_rng(1), np.full((2, 50_000), shape))
    assert stats.kstest(draws.ravel(), "gamma", args=(shape,)).pvalue > 0.001
    assert abs(np.corrcoef(draws)[0, 1]) < 0.02
    assert draws.min() > 0


@pytest.mark.parametrize("order", ["C", "F"])
def test_bulk_scores_stay_with_their_own_posteriors(order):
    runs = 20 * BULK
    alpha = np.array(np.tile([2.0, 1.0], (runs, 1)), order=order)
    alpha[runs // 2 :] = [1.0, 2.0]
    scores = NumpyRng(np.random.default_rng(0)).beta_scores(alpha, 3 - alpha)
    first_wins = (scores.argmax(axis=-1) == 0).reshape(2, -1).mean(axis=1)
    assert first_wins == pytest.approx([5 / 6, 1 / 6], abs=0.015)
