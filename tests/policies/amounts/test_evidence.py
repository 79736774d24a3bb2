from dataclasses import replace

import numpy as np
import pytest

from policies.amounts.evidence import AmountEvidence
from policies.evidence.counts import Evidence
from policies.evidence.pending import anticipated
from policies.registry import parse_policy

AUTO = parse_policy("auto")


def shop(decisions, *sales, cap=1_000, **more):
    """One list of sales for each arm."""
    amounts = [np.array(each, dtype=float) / cap for each in sales]
    won = np.array([len(each) for each in amounts])
    conversions = Evidence.from_counts(won, np.array(decisions) - won, **more)
    return AmountEvidence.of(conversions, [x.sum() for x in amounts], [x @ x for x in amounts])


def test_with_much_data_the_belief_is_the_sample_mean_and_its_standard_error():
    sales = np.random.default_rng(0).gamma(2, [[10], [25]], (2, 5_000))
    belief = shop(100_000, *sales).belief
    rewards = np.pad(sales, [(0, 0), (0, 95_000)]) / 1_000
    assert belief.mean == pytest.approx(rewards.mean(axis=1), rel=0.002)
    assert belief.spread == pytest.approx(rewards.std(axis=1) / 100_000**0.5, rel=0.01)


def test_sales_that_all_reach_the_cap_are_binary_rewards():
    conversions = Evidence.from_counts([30, 4, 0], [200, 50, 9])
    evidence = AmountEvidence.of(conversions, conversions.successes, conversions.successes)
    assert np.allclose(evidence.pooled(), conversions.pooled())
    for policy in (AUTO, parse_policy("ucb1")):
        assert policy.probabilities(evidence) == pytest.approx(policy.probabilities(conversions))


def test_the_posterior_and_an_arms_own_prior_are_about_conversion():
    evidence = shop(10, [100] * 2, [100] * 2, prior_alpha=[900, 100], prior_beta=[100, 900])
    assert evidence.posterior.alpha.tolist() == [902, 102]
    assert evidence.belief.mean == pytest.approx(evidence.posterior.mean * 0.1)


def test_one_large_order_does_not_capture_the_traffic_but_larger_sales_do():
    usual = [20, 40, 60] * 10
    lucky = shop(600, usual, usual, [*usual[1:], 1_000])
    larger = shop(600, usual, usual, np.array(usual) * 2_180 / 1_200)
    assert lucky.counted == pytest.approx(larger.counted)
    assert lucky.belief.probability_best()[2] < 0.75 < 0.9 < larger.belief.probability_best()[2]


def test_an_arm_with_no_sale_may_be_the_dear_one():
    evidence = shop([3_000, 100], [10] * 300, [])
    assert AUTO.probabilities(evidence)[1] > 0.1
    assert AUTO.probabilities(Evidence.from_counts([300, 0], [2_700, 100]))[1] < 1e-6


def test_fixed_prices_leave_only_the_doubt_about_conversion():
    evidence = shop(2_000, [10] * 200, [100] * 50)
    alpha, beta = Evidence.from_counts(evidence.successes, evidence.failures).pooled()
    rate = alpha / (alpha + beta)
    spread = np.sqrt(rate * (1 - rate) / (alpha + beta + 1))
    assert evidence.belief.mean == pytest.approx(rate * [0.01, 0.1], rel=0.002)
    assert evidence.belief.spread == pytest.approx(spread * [0.01, 0.1], rel=0.02)


def test_steady_scores_are_told_apart_far_sooner_than_rates():
    noise = np.tile([-0.02, 0.02], 50)
    assert shop(100, 0.80 + noise, 0.84 + noise, cap=1).belief.probability_best()[1] > 0.99


def test_a_steady_leader_does_not_make_an_erratic_arm_look_certain():
    sales = shop([1_000, 10], [0.7] * 1_000, [0.2, 1.0] * 5, cap=1).sales
    assert sales.scatter[0] < 0.001
    assert sales.scatter[1] > 0.4**2


@pytest.mark.parametrize("awaited", [None, [0, 300, 100]])
@pytest.mark.parametrize("generosity", [10, 1_000])
def test_a_generous_cap_changes_little(generosity, awaited):
    sales = [20, 35, 50, 90] * 5, [30, 80, 45], []
    caps = 1_000, 1_000 * generosity
    tight, loose = (shop([400, 90, 40], *sales, cap=cap, awaited=awaited) for cap in caps)
    assert loose.belief.mean * generosity == pytest.approx(tight.belief.mean, rel=0.01)
    assert AUTO.probabilities(loose) == pytest.approx(AUTO.probabilities(tight), abs=0.02)
    ucb1 = parse_policy("ucb1")
    assert ucb1.index(loose) * generosity == pytest.approx(ucb1.index(tight))


def test_before_any_sale_the_interval_allows_sales_of_any_size():
    low, high = shop(0, [], []).belief.interval()
    assert (low < 0.001).all()
    assert (high > 0.9).all()
    low, high = shop(1_000, [], []).belief.interval()
    assert (low < 1e-6).all()
    assert (high > 3 / 2_000).all()  # the rule of three over both arms, for sales at the cap


def test_the_interval_covers_after_tens_of_sales():
    generator, rates, means = (
        np.random.default_rng(0),
        np.array([0.1, 0.05]),
        np.array([1, 3]) / 200,
    )
    won = generator.binomial(600, rates, (2_000, 2))
    amounts = generator.exponential(means[:, None], (2_000, 2, 120))
    amounts *= np.arange(120) < won[..., None]
    conversions = Evidence.from_counts(won, 600 - won)
    evidence = AmountEvidence.of(conversions, amounts.sum(axis=-1), (amounts**2).sum(axis=-1))
    low, high = evidence.belief.interval()
    covered = ((low < rates * means) & (rates * means < high)).mean(axis=0)
    assert covered == pytest.approx(0.95, abs=0.025)


def test_awaited_decisions_count_as_exploration():
    idle, busy = (shop([2_000, 0], [30, 50] * 50, [], awaited=a) for a in (None, [0, 5_000]))
    assert AUTO.probabilities(busy)[1] < 0.1 < 0.9 < AUTO.probabilities(idle)[1]
    later = anticipated(busy)
    assert (later.trials.tolist(), later.awaited) == ([2_000, 5_000], None)
    assert 0 < later.counted[1] / 5_000 < idle.counted[0] / 2_000
    assert later.belief.spread[1] < idle.belief.spread[1] / 5


def test_arms_and_rows_keep_their_amounts():
    evidence = shop(10, [100], [200, 200], [300])
    assert evidence.take([2, 0]).counted.tolist() == [0.3, 0.1]
    assert replace(evidence, awaited=np.ones(3)).take([1]).squares == pytest.approx([0.08])
    runs = AmountEvidence.of(Evidence.from_counts([[1], [2]], [[1], [1]]), [[0.1], [0.2]], 0.02)
    assert runs.rows(np.array([False, True])).counted.tolist() == [[0.2]]


def test_rounded_and_extreme_sums_give_a_proper_belief():
    generator, shape = np.random.default_rng(0), (20_000, 3)
    won, lost, awaited = generator.choice([0, 0, 1e-320, 1e-9, 0.3, 1, 2, 50, 1e12], (3, *shape))
    price = generator.choice([0, 1e-7, 1e-3, 0.5, 1, 1 + 1e-9], shape)
    counted = won * price + generator.choice([0, 0, 1e-9], shape)
    squares = counted * np.where(generator.random(shape) < 0.5, price * (1 - 1e-9), 1)
    evidence = AmountEvidence.of(Evidence.from_counts(won, lost, awaited=awaited), counted, squares)
    for shapes in (evidence.pooled(), evidence.outlook()[:2], anticipated(evidence).pooled()):
        assert np.isfinite(shapes).all()
        assert np.min(shapes) > 0.1
    assert np.allclose(AUTO.probabilities(evidence).sum(axis=-1), 1)


def test_many_arms_with_a_few_sales_each_do_not_overstate_the_scatter():
    sales = np.append(np.full(200, 3.0), 5.0)
    amounts = np.random.default_rng(0).gamma(4, 0.025, (201, 5)) * (np.arange(5) < sales[:, None])
    conversions = Evidence.from_counts(sales, 60 - sales)
    believed = AmountEvidence.of(conversions, amounts.sum(axis=1), (amounts**2).sum(axis=1)).sales
    assert 1 / 4 < np.median(believed.scatter / believed.mean**2) < 1  # it is 1/4, with caution
