import numpy as np
import pytest
from scipy.stats import t

from policies.amounts.evidence import AmountEvidence
from policies.evidence.counts import Evidence
from policies.registry import parse_policy
from simulator.evaluation.estimates import Estimator, Sums, plain_mean

LEVELS = (np.arange(100_000) + 0.5) / 100_000
PARETO = 10 * (1 - LEVELS) ** (-1 / 1.5)
SCORES = LEVELS**0.25
LOGS = {
    "heavy tail": (PARETO, [0.04, 0.05, 0.06], [0.1, 0.3, 0.6]),
    "heavy tail, adaptive": (PARETO, [0.04, 0.05, 0.06], "auto"),
    "scores": (SCORES, [1, 1, 1], [0.05, 0.15, 0.8]),
}


def coverage(sales, conversions, logger, cap, runs, batches=20, batch=100):
    """Shaped [even split and each arm, IPS and SNIPS]. With no cap, the largest reward is it."""
    rng, conversions = np.random.default_rng(1), np.array(conversions)
    sales = np.minimum(sales, cap or np.inf)
    won, lost, counted, squares = np.zeros((4, runs, 3))
    logged = []
    for _ in range(batches):
        if isinstance(logger, str):
            evidence = AmountEvidence.of(Evidence.from_counts(won, lost), counted, squares)
            chances = parse_policy(logger).probabilities(evidence)
        else:
            chances = np.tile(logger, (runs, 1))
        arm = (chances.cumsum(1)[:, None, :2] < rng.random((runs, batch, 1))).sum(2)
        reward = (rng.random(arm.shape) < conversions[arm]) * rng.choice(sales, arm.shape)
        chosen, x = arm[..., None] == np.arange(3), reward[..., None] / sales.max()
        for total, term in ((won, x > 0), (lost, x == 0), (counted, x), (squares, x * x)):
            total += (chosen * term).sum(1)
        logged.append((arm, np.take_along_axis(chances, arm, 1), reward))
    covered, means = np.zeros((4, 2)), conversions * sales.mean()
    for arm, chance, reward in zip(*map(np.hstack, zip(*logged, strict=True)), strict=True):
        sums, top = Sums(3), cap or reward.max()
        sums.add(arm, chance, reward / top)
        estimator = Estimator(sums, top)
        for place, shares in enumerate([np.full(3, 1 / 3), *np.eye(3)]):
            found = estimator.split(shares)
            ends = (found.ips, found.snips or found.ips)
            covered[place] += [each.low <= shares @ means <= each.high for each in ends]
    return covered / runs


@pytest.mark.parametrize(("log", "cap"), [*zip(LOGS, (500, 500, 1), strict=True)])
def test_intervals_cover_at_their_stated_rate(log, cap):
    runs = 200
    assert coverage(*LOGS[log], cap, runs).min() >= 0.95 - 2 * (0.95 * 0.05 / runs) ** 0.5


def test_steady_scores_get_an_interval_as_narrow_as_students():
    scores = np.random.default_rng(0).uniform(0.6, 0.8, 20_000)
    sums = Sums(1)
    sums.add(np.zeros(len(scores), int), np.ones(len(scores)), scores)
    found = Estimator(sums).single(0)
    low, high = t.interval(0.95, len(scores) - 1, scores.mean(), scores.std() / len(scores) ** 0.5)
    for each in (found.ips, found.snips, plain_mean(scores.sum(), scores @ scores, len(scores))):
        assert each.low < low < high < each.high
        assert each.high - each.low < 1.1 * (high - low)
