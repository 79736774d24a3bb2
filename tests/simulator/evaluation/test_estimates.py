import numpy as np
import pytest
from scipy.special import betaincinv

from policies.evidence.counts import Evidence
from policies.registry import parse_policy
from simulator.evaluation.estimates import Estimator, Sums

LOGGERS = {
    "skewed": ([0.2, 0.5, 0.65], [0.05, 0.15, 0.8], 0),
    "rare clicks": ([0.002, 0.004, 0.006], [0.1, 0.3, 0.6], 0),
    "adaptive, with a floor": ([0.2, 0.5, 0.65], "auto", 0.02),
    "adaptive, starving": ([0.2, 0.5, 0.65], "auto", 0),
    "adaptive, rare clicks": ([0.005, 0.01, 0.02], "auto", 0),
}


def coverage(means, logger, floor, runs, batches=40, batch=50):
    """Shaped [even split and each arm, IPS and SNIPS]."""
    rng, means = np.random.default_rng(1), np.array(means)
    wins, losses = np.zeros((2, runs, 3))
    logged = []
    for _ in range(batches):
        if isinstance(logger, str):
            chances = parse_policy(logger).probabilities(Evidence.from_counts(wins, losses))
        else:
            chances = np.tile(logger, (runs, 1))
        chances = floor + (1 - 3 * floor) * chances
        arm = (chances.cumsum(1)[:, None, :2] < rng.random((runs, batch, 1))).sum(2)
        reward = rng.random(arm.shape) < means[arm]
        chosen = arm[..., None] == np.arange(3)
        wins += (chosen & reward[..., None]).sum(1)
        losses += (chosen & ~reward[..., None]).sum(1)
        logged.append((arm, np.take_along_axis(chances, arm, 1), reward))
    covered = np.zeros((4, 2))
    for run in zip(*(np.hstack(column) for column in zip(*logged, strict=True)), strict=True):
        sums = Sums(3)
        sums.add(*run)
        estimator = Estimator(sums)
        for place, shares in enumerate([np.full(3, 1 / 3), *np.eye(3)]):
            found = estimator.split(shares)
            ends = (found.ips, found.snips or found.ips)
            covered[place] += [each.low <= shares @ means <= each.high for each in ends]
    return covered / runs


@pytest.mark.parametrize("logger", LOGGERS)
def test_intervals_cover_at_their_stated_rate(logger):
    runs = 300
    assert coverage(*LOGGERS[logger], runs).min() >= 0.95 - 2 * (0.95 * 0.05 / runs) ** 0.5


def test_equal_weights_give_the_exact_binomial_interval():
    sums = Sums(2)
    sums.add(np.arange(200) % 2, np.full(200, 0.5), np.arange(200) < 7)
    found = Estimator(sums).split(np.array([0.5, 0.5]))
    exact = (0.035, betaincinv(7, 194, 0.025), betaincinv(8, 193, 0.975))
    for each in (found.ips, found.snips):
        assert (each.value, each.low, each.high) == pytest.approx(exact)


def test_arithmetic():
    sums = Sums(2)
    sums.add(np.array([0, 0, 1]), np.array([0.8, 0.5, 0.25]), np.array([1, 0, 1]))
    found = Estimator(sums).split(np.array([0.5, 0.5]))
    assert found.ips.value == pytest.approx(2.625 / 3)
    assert found.snips.value == pytest.approx(2.625 / 3.625)
    assert found.mean_weight == pytest.approx(3.625 / 3)
    assert found.effective_sample_size == pytest.approx(3.625**2 / (0.625**2 + 1 + 4))


def test_an_estimate_lies_in_its_interval_however_few_the_rows():
    rng = np.random.default_rng(0)
    for rows in rng.integers(1, 5, 300):
        sums = Sums(2)
        rewards = rng.choice([0, 0.01, 0.5, 1], rows)
        sums.add(rng.integers(2, size=rows), rng.choice([0.001, 0.3, 0.9, 1], rows), rewards)
        for shares in ([1, 0], [0.5, 0.5]):
            found = Estimator(sums).split(np.array(shares))
            for each in filter(None, (found.ips, found.snips)):
                assert each.low <= each.value <= each.high, (each, rewards)
