import math

import numpy as np
import pytest

from policies.analysis.race import MIXING, beaten, decisions_needed, threshold


def needed(means, trials=1e6, wanted=5.0, margin=0.0):
    means = np.array(means)
    trials, wanted = np.full(len(means), trials), np.full(len(means), wanted)
    return decisions_needed(means, means, trials, wanted, 0.95, margin)


@pytest.mark.parametrize(
    ("arms", "confidence", "odds"), [(1, 0.95, 40), (2, 0.95, 40), (8, 0.95, 280), (3, 0.99, 400)]
)
def test_the_threshold_is_twice_the_rivals_over_the_risk(arms, confidence, odds):
    assert threshold(np.ones((1, arms), bool), confidence) == pytest.approx(math.log(odds))


def test_a_dropped_arm_still_counts_as_a_rival_and_one_that_never_raced_does_not():
    active = np.array([[True, True, True, False], [True, True, False, False]])
    assert threshold(active, 0.95) == pytest.approx(math.log(80))


def test_only_arms_that_are_in_the_race_and_at_the_threshold_are_beaten():
    active = np.array([[True] * 4, [True, True, True, False]])
    evidence = threshold(active, 0.95) + np.array([-9.0, -0.01, 0.0, 9.0])
    assert beaten(evidence, active, 0.95).tolist() == [False, False, True, False]


def test_the_estimate_is_about_what_a_bet_at_the_best_stake_takes():
    rng, rates, wanted = np.random.default_rng(0), np.array([0.12, 0.1]), 6.0
    won = rng.binomial(50, rates, (400, 1000, 2)).cumsum(axis=1)
    stake = (rates[0] - rates[1]) / rates.sum()
    has_dropped = won @ np.log1p([stake, -stake]) >= wanted
    assert has_dropped.any(axis=1).all()
    taken = 100 * (has_dropped.argmax(axis=1) + 1).mean()
    assert needed(rates, wanted=wanted) == pytest.approx(taken, rel=0.1)


def test_the_leader_races_only_as_long_as_its_closest_rival():
    close, far = needed([0.12, 0.1]), needed([0.12, 0.05])
    assert needed([0.12, 0.1, 0.05]) == pytest.approx(close + far / 2)


def test_a_rival_that_is_already_beaten_needs_nothing():
    assert needed([0.12, 0.1], wanted=-3.0) == 0


def test_a_gap_within_the_noise_is_taken_to_be_one_standard_error():
    assert needed([0.1, 0.1], trials=1000.0) == pytest.approx(2 * 2 * 5.0 * 1000)


def test_equal_arms_need_only_what_shows_them_to_be_within_the_margin():
    to_tie = 2 * 0.2 * (MIXING + math.log(20)) / 0.02**2
    assert needed([0.1, 0.1], trials=1000.0, margin=0.2) == pytest.approx(2 * (to_tie - 1000))
    assert needed([0.1, 0.1], trials=1e6, margin=0.2) == pytest.approx(2 * to_tie / 10)
