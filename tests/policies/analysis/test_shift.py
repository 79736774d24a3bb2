import numpy as np
import pytest

from policies.analysis.shift import Periods, others_moved, shifts, two_rates

RUNS = 300


def stepped(before, after, trials=1000.0, at=10, size=1.0):
    """Twenty periods with no noise."""
    rates = np.array([before] * at + [after] * (20 - at))
    tried = np.ones_like(rates) * trials
    return Periods(size * rates * tried, tried, np.full(len(before), size))


@pytest.mark.parametrize("after", [0.03, 0.2, 0.0])
def test_a_shift_has_its_arm_its_period_and_both_rates(after):
    [shift] = shifts(stepped([0.08, 0.1], [0.08, after], at=13))
    assert shift[:4] == pytest.approx((1, 13, 0.1, after), abs=1e-9)


def test_the_plainest_shift_comes_first():
    found = shifts(stepped([0.1, 0.1, 0.1], [0.06, 0.01, 0.1]))
    assert [each.arm for each in found] == [1, 0]


@pytest.mark.parametrize(("after", "count"), [(0.119, 0), (0.121, 1), (0.084, 0), (0.083, 1)])
def test_a_change_of_under_a_fifth_is_none_however_certain(after, count):
    assert len(shifts(stepped([0.1], [after], trials=1e6))) == count


@pytest.mark.parametrize(("at", "count"), [(1, 0), (5, 1)])
def test_a_change_that_most_trials_came_after_is_history(at, count):
    assert len(shifts(stepped([0.15], [0.1], trials=1e6, at=at))) == count


def test_one_period_or_an_arm_that_was_added_or_paused_shows_no_shift():
    assert shifts(Periods(np.array([[5.0]]), np.array([[50.0]]), np.ones(1))) == []
    trials = np.array([[1000.0, 0.0]] * 10 + [[0.0, 1000.0]] * 10)
    assert shifts(Periods(trials * [0.1, 0.5], trials, np.ones(2))) == []


def test_amounts_are_as_plain_as_their_counts_and_keep_their_units():
    [count], [amount] = (shifts(stepped([0.1], [0.05], size=size)) for size in (1.0, 40.0))
    assert amount[2:] == pytest.approx((4.0, 2.0, count.evidence, count.needed))


def test_the_evidence_is_the_likelihood_ratio_of_two_poisson_rates():
    evidence = two_rates(*np.array([30.0, 100.0, 10.0, 100.0]))
    assert evidence == pytest.approx(30 * np.log(1.5) + 10 * np.log(0.5))


@pytest.mark.parametrize(
    ("other", "trials", "moved"), [(0.024, 1000, True), (0.08, 1000, False), (0.08, 2, None)]
)
def test_whether_the_others_moved_too(other, trials, moved):
    periods = stepped([0.1, 0.08], [0.03, other], np.array([2000.0, trials]))
    assert others_moved(periods, shifts(periods)[0]) is moved


def share_that_warns(after):
    rng, trials = np.random.default_rng(0), np.full((60, 3), 200)
    rates = np.array([[0.05, 0.08, 0.1]] * 30 + [[0.05, 0.08, after]] * 30)
    return np.mean(
        [
            any(shifts(Periods(won[:n], 1.0 * trials[:n], np.ones(3))) for n in range(5, 61, 5))
            for won in 1.0 * rng.binomial(trials, rates, (RUNS, 60, 3))
        ]
    )


def test_steady_rates_seldom_warn_under_many_looks():
    assert share_that_warns(0.1) <= 0.05


def test_a_halved_rate_is_noticed():
    assert share_that_warns(0.05) >= 0.99
