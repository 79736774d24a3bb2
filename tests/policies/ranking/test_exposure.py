import numpy as np
import pytest

from policies.ranking.evidence import at_first_position
from policies.ranking.exposure import Cells, Exposure, fit, interval, links


def confounded(generator, truth, arms=12, scale=1):
    """Counts in which the better arms are mostly higher up."""
    rates = np.sort(generator.uniform(0.02, 0.2, arms))[::-1]
    home = np.arange(arms) * len(truth) // arms
    trials = scale * np.where(home[:, None] == np.arange(len(truth)), 5_000, 300)
    return Cells(generator.binomial(trials, np.outer(rates, truth)) * 1.0, trials * 1.0)


@pytest.mark.parametrize("truth", [[1, 0.6, 0.3], [1, 1, 1], [1, 0.3, 1.5, 0.1]])
def test_exposure_is_told_apart_from_the_arms_that_hold_the_positions(truth):
    cells = confounded(np.random.default_rng(0), truth, scale=100)
    assert fit(cells).values == pytest.approx(truth, rel=0.03)
    naive = cells.successes.sum(axis=0) / cells.trials.sum(axis=0)
    assert naive[-1] / naive[0] < 0.7 * truth[-1]


def test_intervals_hold_the_truth_about_as_often_as_they_say():
    generator, truth = np.random.default_rng(1), np.array([1, 0.6, 0.3])
    ends = np.array([interval(confounded(generator, truth)) for _ in range(500)])
    assert 0.93 < ((ends[:, 0] <= truth) & (truth <= ends[:, 1]))[:, 1:].mean() < 0.98


def test_intervals_hold_the_truth_while_the_prior_still_pulls_the_estimate_from_it():
    generator, truth = np.random.default_rng(1), 0.5 ** np.arange(5)
    trials = np.full((1, 5), 400.0)
    samples = [Cells(generator.binomial(400, 0.1 * truth)[None] * 1.0, trials) for _ in range(200)]
    assert np.mean([fit(cells).values[-1] for cells in samples]) > 1.5 * truth[-1]
    assert np.mean([low[-1] <= truth[-1] <= high[-1] for low, high in map(interval, samples)]) > 0.9


def test_arms_that_never_move_say_nothing():
    trials = np.eye(3) * 1e6
    still, empty = fit(Cells(trials * [0.3, 0.1, 0.01], trials)), fit(Cells(trials * 0, trials * 0))
    assert still.values == pytest.approx([1, 1, 1])
    assert still.covariance == pytest.approx(empty.covariance)


def test_removed_arms_leave_all_that_they_said():
    cells = confounded(np.random.default_rng(2), [1, 0.6, 0.3])
    before = fit(cells)
    left = links(Cells(cells.successes[:9], cells.trials[:9]), before)
    rest = Cells(cells.successes[9:], cells.trials[9:])
    assert (left >= 0).all()
    assert fit(rest, left).values == pytest.approx(before.values, rel=0.002)
    assert fit(rest, left).covariance == pytest.approx(before.covariance, rel=0.01)
    assert fit(rest, left / 4).covariance[2, 2] > 1.3 * before.covariance[2, 2]


def test_exposure_sharpens_as_generations_of_arms_pass():
    generator, truth, departed = np.random.default_rng(3), [1, 0.6, 0.3], np.zeros((3, 3))
    for _ in range(100):
        cells = confounded(generator, truth)
        departed += links(cells, fit(cells, departed))
    none = Cells(np.zeros((0, 3)), np.zeros((0, 3)))
    exposure, (low, high) = fit(none, departed), interval(none, departed)
    assert exposure.values == pytest.approx(truth, rel=0.02)
    assert (high / low).max() < 1.04


FULL = np.full((4, 20), 100.0)
LATER = np.arange(20) > 0
EDGES = {
    "no arms": (FULL[:0], FULL[:0]),
    "no data": (FULL * 0, FULL * 0),
    "no successes": (FULL * 0, FULL),
    "all successes": (FULL, FULL),
    "one arm": (FULL[:1] / 10, FULL[:1]),
    "the first position alone": (FULL / 10 * ~LATER, FULL * ~LATER),
    "the first position never used": (FULL * 1e15 * LATER, FULL * 1e16 * LATER),
    "clicks at the first position alone": (FULL * 1e12 * ~LATER, FULL * 1e13),
    "no clicks at the first position": (FULL * 1e12 * LATER, FULL * 1e13),
    "faded to nothing": (FULL * 1e-310, FULL * 1e-309),
}


@pytest.mark.parametrize("case", EDGES)
def test_extreme_counts_give_finite_answers(case):
    cells = Cells(*EDGES[case])
    exposure = fit(cells)
    low, high = interval(cells)
    assert low[0] == exposure.values[0] == high[0] == 1
    assert ((low > 0) & (low <= exposure.values) & (exposure.values <= high) & (low < high))[
        1:
    ].all()
    for figures in (high, links(cells, exposure), *at_first_position(cells, exposure)):
        assert np.isfinite(figures).all()
        assert (figures >= 0).all()


def evidence(successes, trials, variance):
    exposure = Exposure(np.array([1, 0.5]), np.diag([0, variance]), np.ones(2))
    won, lost = at_first_position(Cells(np.array([successes]), np.array([trials])), exposure)
    return won[0], lost[0]


@pytest.mark.parametrize("successes", [0.0, 30.0, 100.0])
def test_counts_at_the_first_position_are_kept_as_they_are(successes):
    assert evidence([successes, 0], [100.0, 0], 0.5) == pytest.approx((successes, 100 - successes))


@pytest.mark.parametrize("variance", [0, 0.01])
def test_a_belief_from_lower_down_is_as_wide_as_the_noise_and_the_doubt(variance):
    won, lost = evidence([0, 1_000.0], [0, 10_000.0], variance)
    assert won / (won + lost) == pytest.approx(0.2)
    noise = 0.1 * 0.9 / 10_000 / 0.5**2
    assert 0.2 * 0.8 / (won + lost) == pytest.approx(noise + 0.2**2 * variance)


def test_more_clicks_than_the_exposure_allows_make_no_failures():
    won, lost = evidence([0, 90.0], [0, 100.0], 0)
    assert won > lost == 0
