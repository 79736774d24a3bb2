import numpy as np
import pytest

from policies.analysis.lift import lift
from policies.evidence.counts import Evidence
from policies.rules.auto import Auto

RUNS = 2000


@pytest.mark.parametrize(
    ("rate", "trials", "even_rate", "holdout_trials", "confidence"),
    [
        (0.12, 9000, 0.1, 1000, 0.95),
        (0.12, 9000, 0.1, 1000, 0.8),
        (0.015, 9500, 0.01, 500, 0.95),
        (0.9, 100, 0.6, 100, 0.99),
    ],
)
def test_the_interval_covers_at_its_confidence(rate, trials, even_rate, holdout_trials, confidence):
    rng = np.random.default_rng(1)
    draws = rng.binomial([trials, holdout_trials], [rate, even_rate], (RUNS, 2)).tolist()
    gains = [lift(own, trials, held, holdout_trials, confidence) for own, held in draws]
    covered = np.mean([gain.low <= rate / even_rate - 1 <= gain.high for gain in gains if gain])
    assert covered == pytest.approx(
        confidence, abs=4 * np.sqrt(confidence * (1 - confidence) / RUNS)
    )


def test_it_covers_under_a_learning_policy_and_a_moving_base_rate():
    rng = np.random.default_rng(2)
    won, tried = np.zeros((2, 2, RUNS, 3))  # the policy's, then the holdout's
    earned, even = np.zeros((2, RUNS))
    for level in 1 + 0.7 * np.sin(np.arange(40) / 4):
        means = level * np.array([0.05, 0.08, 0.1])
        chances = Auto().probabilities(Evidence.from_counts(won.sum(0), (tried - won).sum(0)))
        held = rng.binomial(250, 0.1, RUNS)
        counts = np.array(
            [rng.multinomial(250 - held, chances), rng.multinomial(held, [1 / 3] * 3)]
        )
        won, tried = won + rng.binomial(counts, means), tried + counts
        earned, even = earned + chances @ means, even + means.mean()
    totals = np.array([won[0], tried[0], won[1], tried[1]]).sum(axis=-1).T.tolist()
    _, low, high, _ = np.array([lift(*run, 0.95) for run in totals]).T
    truth = earned / even - 1
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("confidence", [0.5, 0.95, np.nextafter(1, 0)])
@pytest.mark.parametrize("trials", [1, 7, 10**12])
def test_extreme_counts_give_a_finite_interval_around_the_estimate(trials, confidence):
    for own in (0, 1, trials):
        for held in (1, trials):
            gain = lift(own, trials, held, trials, confidence)
            assert -1 <= gain.low <= gain.relative <= gain.high < np.inf


def test_there_is_no_lift_without_something_to_divide_by():
    assert lift(0, 0, 3, 10, 0.95) is None
    assert lift(5, 10, 0, 10, 0.95) is None
