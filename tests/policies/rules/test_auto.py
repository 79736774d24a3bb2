import math

import numpy as np
import pytest

from policies.evidence.counts import Evidence
from policies.evidence.pooling import pooled_posteriors
from policies.registry import DEFAULT_POLICY, parse_policy
from policies.rules.auto import Auto
from simulator.inputs.means import FixedMeans, PriorMeans
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import simulate

AUTO = Auto()


def test_it_is_the_default():
    assert parse_policy(DEFAULT_POLICY) == AUTO


def test_the_weights_are_the_documented_ones():
    evidence = Evidence.from_counts([5, 1], [3, 2], prior_alpha=1, prior_beta=1)
    x = 5 * (0.4 * math.log(0.4 / 0.6) + 0.6 * math.log(0.6 / 0.4))
    weights = np.array([1 / 10**2, math.exp(-2.75 * x) * ((1 + 0.4 * x) / (1 + 4 * x)) ** 3 / 5**2])
    assert AUTO.probabilities(evidence) == pytest.approx(weights / weights.sum())


def test_the_order_of_the_arms_does_not_matter():
    evidence, order = Evidence.from_counts([4, 9, 0, 2], [30, 80, 3, 11]), [2, 0, 3, 1]
    expected = AUTO.probabilities(evidence)[order]
    assert AUTO.probabilities(evidence.take(order)) == pytest.approx(expected)


@pytest.mark.parametrize("rate", [1e-4, 0.01, 0.5, 0.99, 0.9999])
def test_an_untried_arm_is_expected_to_match_the_others(rate):
    trials = np.array([1e7] * 20 + [0])
    alpha, beta = pooled_posteriors(Evidence.from_counts(rate * trials, (1 - rate) * trials))
    assert alpha[-1] / beta[-1] == pytest.approx(rate / (1 - rate), rel=0.05)


def test_the_prior_is_weaker_when_the_arms_differ():
    def strength(successes):
        evidence = Evidence.from_counts([*successes, 0], [*(1000 - s for s in successes), 0])
        return sum(pooled_posteriors(evidence))[-1]

    assert strength([100, 900] * 3) < 0.5 * strength([500, 500] * 3)


def test_an_arm_with_its_own_prior_keeps_it_and_stays_out_of_the_pool():
    counts = np.array([[70.0, 3, 5], [30, 200, 300], [100, 203, 305]])
    mixed = Evidence(*counts, np.array([8.0, 1, 1]), np.array([2.0, 1, 1]), np.arange(3) == 0)
    alpha, beta = pooled_posteriors(mixed)
    assert (alpha[0], beta[0]) == (78, 32)
    assert np.allclose((alpha[1:], beta[1:]), pooled_posteriors(mixed.take([1, 2])))


def test_extreme_evidence_gives_the_same_distribution_alone_and_in_bulk():
    generator = np.random.default_rng(0)
    counts = generator.choice([0, 1e-320, 1e-9, 0.3, 1, 1e3, 1e12, 1e18], (3, 2_000, 3))
    priors = generator.choice([1e-3, 1, 1e12], (2, 2_000, 3))
    own = generator.random((2_000, 3)) < 0.3
    together = AUTO.probabilities(Evidence(*counts, *priors, own))
    assert (together >= 0).all()
    assert together.sum(axis=-1) == pytest.approx(1)
    for row in range(200):
        alone = AUTO.probabilities(Evidence(*counts[:, row], *priors[:, row], own[row]))
        assert alone == pytest.approx(together[row])


def test_it_loses_less_than_thompson_at_click_rates():
    scenario = Scenario(PriorMeans([(4, 396)] * 12), 10_000, batch=100)
    auto, thompson = (simulate(scenario, parse_policy(name), 40) for name in ("auto", "thompson"))
    assert auto.regret.mean() < 0.85 * thompson.regret.mean()


@pytest.mark.parametrize("means", [(0.03, 0.04, 0.05), (0.3, 0.5, 0.55), (0.95, 0.97, 0.98)])
def test_a_better_arm_added_late_takes_over(means):
    scenario = Scenario(FixedMeans(means), 600_000, batch=1_000, late_arm=500_000)
    assert simulate(scenario, AUTO, 100).wrong_arm.mean() <= 0.02


def test_fading_evidence_lets_it_follow_a_change():
    generator, runs = np.random.default_rng(0), 100
    won, lost = np.zeros((2, runs, 2))
    for means in ([0.3, 0.1], [0.3, 0.5]):
        for _ in range(300):
            chances = AUTO.probabilities(Evidence.from_counts(won, lost))
            pulls = generator.multinomial(10, chances)
            wins = generator.binomial(pulls, means)
            won, lost = 0.99 * won + wins, 0.99 * lost + pulls - wins
        assert chances[:, np.argmax(means)].mean() > 0.9
