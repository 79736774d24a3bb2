import numpy as np
import pytest

from benchmarks.amount_traffic import Arm
from benchmarks.amount_verdict import FIXED_PRICE, FREQUENT_SMALL, HEAVY_TAIL, coverage, scores
from policies.amounts.lift import Moments, lift
from policies.analysis import lift as binary


def group(trials, sales, price):
    return Moments(trials, sales, sales * price, sales * price**2)


@pytest.mark.parametrize(
    ("policy", "holdout", "sales"),
    [
        (HEAVY_TAIL, HEAVY_TAIL, 5),
        (FIXED_PRICE, HEAVY_TAIL, 30),
        (FREQUENT_SMALL, Arm(0.105, np.repeat([0.8, 0.04], [1, 20])), 30),
        (FIXED_PRICE, FIXED_PRICE, 5),
    ],
)
def test_the_interval_covers_with_few_sales(policy, holdout, sales):
    assert coverage(policy, holdout, sales, runs=500, seed=1) >= 0.93


@pytest.mark.parametrize("arm", [HEAVY_TAIL, scores(0.8, 0.2)])
def test_with_many_sales_it_is_no_wider_than_it_need_be(arm):
    assert coverage(arm, arm, 500, runs=800, seed=1) == pytest.approx(0.95, abs=0.025)


def test_fewer_sales_at_a_higher_price_are_a_gain():
    gain = lift(group(90_000, 3600, 30), group(10_000, 500, 20), 0.95, cap=30)
    assert (gain.relative, gain.extra_amount) == pytest.approx((0.2, 18_000))
    assert 0 < gain.low < 0.2 < gain.high


def test_one_price_gives_nearly_the_lift_of_conversion():
    gain = lift(group(90_000, 5400, 20), group(10_000, 500, 20), 0.95, cap=20)
    assert gain[:3] == pytest.approx(binary.lift(5400, 90_000, 500, 10_000, 0.95)[:3], abs=0.002)


def test_the_unit_does_not_matter():
    dollars, cents = (
        lift(group(900, 60, 30 * unit), group(100, 4, 20 * unit), 0.95, 500 * unit)
        for unit in (1, 100)
    )
    assert cents == pytest.approx((*dollars[:3], 100 * dollars.extra_amount))


def test_a_very_generous_cap_costs_no_more_than_a_generous_one():
    groups = group(9000, 540, 20), group(1000, 50, 20)
    assert lift(*groups, 0.95, 1e9) == lift(*groups, 0.95, 400) != lift(*groups, 0.95, 40)


@pytest.mark.parametrize("confidence", [0.5, 0.95, np.nextafter(1, 0)])
@pytest.mark.parametrize("trials", [1, 7, 10**12])
def test_extreme_counts_give_a_finite_interval_around_the_estimate(trials, confidence):
    for own in (0, 1, trials):
        for held in (1, trials):
            for price in (1e-6, 1):
                gain = lift(group(trials, own, 1), group(trials, held, price), confidence, 1)
                assert -1 <= gain.low <= gain.relative <= gain.high < np.inf


def test_there_is_no_lift_without_something_to_divide_by():
    assert lift(group(0, 0, 1), group(10, 3, 1), 0.95) is None
    assert lift(group(10, 5, 1), group(10, 0, 1), 0.95) is None
    assert lift(group(10, 5, 1), Moments(10, 0, 1e-17, 1e-18), 0.95) is None
