import numpy as np
import pytest

from policies.analysis.versus import gains

RUNS = 400


def gain(rewards, trials, noise=1.0, confidence=0.95):
    """Of the second arm over the first."""
    rewards, trials = np.array(rewards, float), np.array(trials, float)
    return gains(rewards, trials, np.full(2, noise), 0, confidence)[1]


def test_in_one_period_the_gain_is_the_ratio_of_the_rates():
    relative, low, high = gain([[100, 360]], [[1000, 3000]])
    assert relative == pytest.approx(0.2)
    assert low < relative < high


def test_traffic_that_moves_with_the_base_rate_is_no_gain():
    trials = np.array([[9000, 1000], [1000, 9000]])
    assert gain(trials * [[0.02], [0.2]], trials)[0] == pytest.approx(0)


@pytest.mark.parametrize(("rewards", "trials"), [([0, 900], [0, 1000]), ([0, 0], [0, 0])])
def test_a_period_that_the_two_did_not_share_says_nothing(rewards, trials):
    alone = gain([[100, 120]], [[1000, 1000]])
    assert gain([[100, 120], rewards], [[1000, 1000], trials]) == pytest.approx(alone)


def test_there_is_no_gain_over_a_control_with_no_rewards():
    assert gain([[0, 50]], [[1000, 1000]]) is None


def test_an_arm_with_no_rewards_may_still_have_some():
    relative, low, high = gain([[50, 0]], [[1000, 1000]])
    assert relative == low == -1
    assert -1 < high < 0


def test_swapping_the_control_inverts_the_ratio_and_its_interval():
    rewards, trials = np.array([[100, 360.0], [80, 20]]), np.array([[1000, 3000.0], [2000, 400]])
    forth = gains(rewards, trials, np.ones(2), 0, 0.95)[1]
    back = gains(rewards, trials, np.ones(2), 1, 0.95)[0]
    assert [1 / (1 + back[k]) - 1 for k in (0, 2, 1)] == pytest.approx(list(forth))


def test_the_currency_does_not_matter():
    in_cents = gain([[10_000, 12_000]], [[1000, 1000]], noise=100.0)
    assert in_cents == pytest.approx(gain([[100, 120]], [[1000, 1000]]))


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_interval_holds_at_every_look_under_drift_and_is_not_needlessly_wide(confidence):
    rng, missed, shown = np.random.default_rng(0), 0, 0
    base = 0.05 * (1 + 0.8 * np.sin(np.arange(40)))[:, None]
    trials = np.linspace([500.0, 500.0], [100.0, 900.0], 40).round()
    for _ in range(RUNS):
        rewards = rng.binomial(trials.astype(int), base * [1, 1.3])
        looks = [gain(rewards[:n], trials[:n], confidence=confidence) for n in range(1, 41, 3)]
        missed += any(not low <= 0.3 <= high for _, low, high in looks)
        shown += looks[-1][1] > 0
    assert missed / RUNS <= (1 - confidence) / 2
    assert shown / RUNS >= 0.9
