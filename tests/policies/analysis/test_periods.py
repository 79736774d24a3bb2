import numpy as np
import pytest

from policies.analysis.periods import reversal, weighted_rates
from policies.evidence.counts import Evidence
from policies.rules.auto import Auto


def play_auto(means, runs, periods=60, batch=200):
    """Successes and trials, each shaped [runs, periods, arms]."""
    rng = np.random.default_rng(1)
    won, tried = np.zeros((2, runs, periods, len(means)))
    for period in range(periods):
        evidence = Evidence.from_counts(won.sum(axis=1), (tried - won).sum(axis=1))
        tried[:, period] = counts = rng.multinomial(batch, Auto().probabilities(evidence))
        won[:, period] = rng.binomial(counts, means)
    return won, tried


@pytest.mark.parametrize("means", [[0.1, 0.1], [0.1, 0.12], [0.01] * 9 + [0.015]])
def test_steady_rates_under_auto_never_disagree(means):
    for won, tried in zip(*play_auto(means, runs=40), strict=True):
        for end in range(5, 61, 11):
            assert reversal(won[:end], tried[:end], weighted_rates(won[:end], tried[:end])) is None


def test_one_lucky_trial_in_a_busy_period_counts_as_one_trial():
    tried = np.array([[1000, 1000], [100_000, 1.0]])
    won = np.array([[100, 50], [10_000, 1.0]])
    assert weighted_rates(won, tried) == pytest.approx([0.1, 0.051], abs=0.001)


def test_an_arm_added_on_a_good_day_is_judged_by_that_day():
    tried = np.array([[10_000, 0, 0], [0, 0, 0], [5000, 5000, 0.0]])
    won = np.array([[200, 0, 0], [0, 0, 0], [500, 400, 0.0]])
    rates = weighted_rates(won, tried)
    assert rates == pytest.approx([0.06, 0.048, np.nan], abs=0.001, nan_ok=True)
    assert reversal(won, tried, rates) == (1, 0)


def test_arms_that_never_shared_a_period_keep_their_pooled_rates():
    tried, won = np.diag([1000.0, 500.0]), np.diag([100.0, 10.0])
    rates = weighted_rates(won, tried)
    assert rates == pytest.approx([0.1, 0.02])
    assert reversal(won, tried, rates) is None
