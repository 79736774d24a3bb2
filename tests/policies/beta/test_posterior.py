"""The quadrature against closed forms, and against sums of scipy's incomplete beta function."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from policies.beta.posterior import comparison, interval, probability_best

EXTREMES = [1e-3, 0.05, 0.5, 1.0, 3.7, 1e3, 1e6, 1e9, 1e12]


def expected_loss(alpha, beta):
    return comparison(alpha, beta)[1]


def close(actual, expected, within=1e-7):
    assert_allclose(actual, expected, rtol=0, atol=within)


def distribution(alpha, beta, z):
    """P(log-odds < z), from the nearer end, and from the leading term where x would underflow."""
    a, b = np.where(z < 0, alpha, beta), np.where(z < 0, beta, alpha)
    far = np.exp(
        -a * np.maximum(abs(z), 600) - np.log(a) - special.betaln(a, b),
        where=abs(z) > 600,
        out=np.zeros(a.shape),
    )
    tail = np.where(abs(z) > 600, far, special.betainc(a, b, special.expit(-abs(z))))
    return np.where(z < 0, tail, 1 - tail)


def by_incomplete_beta(alpha, beta, steps=400):
    """P(best) as Stieltjes sums on a grid and on its halving, extrapolated to a step of 0."""
    spread = np.sinh(np.linspace(-11, 11, steps))
    local = np.linspace(-8, 8, steps // 4)
    around = [
        np.log(a / b) + local * min(np.sqrt(1 / a + 1 / b), 3)
        for a, b in zip(alpha, beta, strict=True)
    ]
    coarse = np.unique(np.concatenate([spread, np.linspace(-35, 35, steps), *around]))
    fine = np.sort(np.concatenate([coarse, (coarse[1:] + coarse[:-1]) / 2]))
    cdf = distribution(alpha[:, None], beta[:, None], fine)

    def total(cdf):
        others = np.array([np.delete(cdf, k, axis=0).prod(axis=0) for k in range(len(cdf))])
        return (np.diff(cdf) * (others[:, 1:] + others[:, :-1]) / 2).sum(axis=1)

    return (4 * total(cdf) - total(cdf[:, ::2])) / 3


def contested(generator, arms):
    """Posteriors of very different widths around one rate, so that each may win."""
    weight = 10 ** generator.uniform(-2, generator.uniform(0, 9), arms)
    z = generator.uniform(-8, 8) + generator.normal(size=arms) / np.sqrt(1 + weight)
    return (np.clip(weight / special.expit(s * z), 1e-3, 1e12) for s in (-1, 1))


@pytest.mark.parametrize("seed", range(20))
def test_mixed_wide_and_narrow_posteriors(seed):
    alpha, beta = contested(np.random.default_rng(seed), 2 + seed % 4)
    close(probability_best(alpha, beta), by_incomplete_beta(alpha, beta))


@pytest.mark.parametrize("seed", range(20))
def test_parameters_of_any_size(seed):
    alpha, beta = 10 ** np.random.default_rng(seed).uniform(-3, 1 if seed % 2 else 12, (2, 3))
    close(probability_best(alpha, beta), by_incomplete_beta(alpha, beta))


@pytest.mark.parametrize("arms", [2, 3, 20, 100, 1000])
@pytest.mark.parametrize("size", EXTREMES)
def test_powers_of_x_win_in_proportion_to_their_exponents(arms, size):
    alpha = size * np.random.default_rng(arms).uniform(1, 3, arms)
    close(probability_best(alpha, np.ones(arms)), alpha / alpha.sum())
    highest = alpha.sum() / (alpha.sum() + 1)
    close(expected_loss(alpha, np.ones(arms)), highest - alpha / (alpha + 1))


@pytest.mark.parametrize("alpha", EXTREMES)
@pytest.mark.parametrize("beta", EXTREMES)
def test_an_arm_beats_a_uniform_one_with_its_mean(alpha, beta):
    mean = alpha / (alpha + beta)
    arms = np.array([alpha, 1]), np.array([beta, 1])
    close(probability_best(*arms), [mean, 1 - mean])
    highest = (1 + mean * (alpha + 1) / (alpha + beta + 1)) / 2
    close(expected_loss(*arms), [highest - mean, highest - 0.5])


@pytest.mark.parametrize("arms", [5, 20, 100, 1000])
@pytest.mark.parametrize("alpha", EXTREMES)
@pytest.mark.parametrize("beta", [1e-3, 1.0, 1e3, 1e12])
def test_one_arm_a_hair_from_many_equal_ones_gets_an_even_share(arms, alpha, beta):
    alphas = np.full(arms, alpha)
    alphas[0] = np.nextafter(alpha, np.inf)
    close(probability_best(alphas, np.full(arms, beta)), 1 / arms)


def test_fractional_counts_agree_with_adaptive_quadrature():
    alpha, beta = np.array([3.5, 12.25, 40.1]), np.array([2.5, 9.75, 31.9])

    def wins(x, k):
        others = np.delete(special.betainc(alpha, beta, x), k)
        return stats.beta.pdf(x, alpha[k], beta[k]) * others.prod()

    close(probability_best(alpha, beta), [integrate.quad(wins, 0, 1, (k,))[0] for k in range(3)])
    highest = integrate.quad(lambda x: 1 - special.betainc(alpha, beta, x).prod(), 0, 1)[0]
    close(expected_loss(alpha, beta), highest - alpha / (alpha + beta))


def test_millions_of_trials():
    successes = np.array([1_000_000.0, 1_001_000.0])
    assert round(probability_best(1 + successes, 4_000_001 - successes)[1], 3) == 0.793


def test_the_largest_counts_follow_the_normal_curve():
    alpha, beta = np.array([1e12, 1e12 + 2e6]), np.full(2, 1e12)
    gap, spread = np.diff(np.log(alpha / beta))[0], np.sqrt((1 / alpha + 1 / beta).sum())
    close(probability_best(alpha, beta)[1], special.ndtr(gap / spread))


def test_equal_arms_get_exactly_equal_shares():
    shares = probability_best(np.array([3.0, 9, 3, 9, 3]), np.array([4.0, 9, 4, 9, 4]))
    assert shares[0] == shares[2] == shares[4] != shares[1] == shares[3]
    assert probability_best(np.full(7, 1e9), np.full(7, 1e-3)).tolist() == [1 / 7] * 7


def test_one_arm_is_best_and_loses_nothing():
    arm = np.array([2.0]), np.array([5.0])
    assert probability_best(*arm).tolist() == [1]
    assert expected_loss(*arm).tolist() == [0]


def test_leading_axes_are_separate_experiments():
    alpha, beta = np.random.default_rng(0).uniform(1, 50, (2, 2, 3, 4))
    together = probability_best(alpha, beta[0, 0])
    for at in np.ndindex(2, 3):
        assert together[at].tolist() == probability_best(alpha[at], beta[0, 0]).tolist()


def test_intervals_leave_equal_tails():
    alpha, beta = np.array([1.0, 9, 0.5, 1e6]), np.array([1.0, 1, 70.5, 3e6])
    low, high = interval(alpha, beta, mass=0.9)
    close(special.betainc(alpha, beta, [low, high]), [[0.05] * 4, [0.95] * 4], 1e-9)


@pytest.mark.parametrize("misses", [1e8, 1e9, 1e12])
def test_the_interval_of_a_rare_event_follows_the_gamma_limit(misses):
    hits, misses = np.array([1000.0]), np.array([misses])
    odds = special.gammaincinv(hits, [[0.025], [0.975]]) / misses
    assert_allclose(interval(hits, misses), odds / (1 + odds), rtol=1e-6)
    assert_allclose(1 - np.array(interval(misses, hits)), (odds / (1 + odds))[::-1], rtol=1e-6)


def test_intervals_are_ordered_at_the_extremes():
    low, high = interval(*np.meshgrid(EXTREMES, EXTREMES))
    assert ((low >= 0) & (low <= high) & (high <= 1)).all()


@pytest.mark.parametrize("mass", [0, 1, 95, float("nan")])
def test_an_impossible_mass_is_refused(mass):
    with pytest.raises(ValueError, match="between 0 and 1"):
        interval(np.ones(2), np.ones(2), mass)
