import numpy as np
import pytest

from benchmarks.delay import DAY, DELAYS, Problem, play, regret
from benchmarks.tally import Tally
from policies.evidence.delay import BINS, Buckets, bin_of, spare_buckets, trials, unripe
from policies.rules.auto import Auto
from policies.rules.thompson import Thompson

POLICIES = pytest.mark.parametrize("policy", [Thompson(), Auto()], ids=str)


def binned(*delays):
    return np.bincount([bin_of(each) for each in delays], minlength=BINS).astype(float)


def buckets(*spans):
    """Ten decisions of one arm in each (oldest, youngest)."""
    return Buckets(*np.array(spans, float).reshape(-1, 2).T, np.full((len(spans), 1), 10.0))


def test_bins_are_closed_above_and_reach_92_days():
    delays = [-1, 0, 0.125, 0.126, 0.25, 0.251, 8, 92 * DAY]
    assert [bin_of(each) for each in delays] == [0, 0, 0, 1, 4, 5, 24, BINS - 1]


def test_before_any_success_only_the_window_makes_trials():
    spans = buckets((70, 60), (70, 50), (60, 60), (59.999, 59.999), (0, 0), (-5, -5))
    assert unripe(spans, np.array([60.0]), np.zeros(BINS), 60).tolist() == [0, 0.5, 0, 1, 1, 1]


@pytest.mark.parametrize("delay", [0, 5, 59, 60, 500])
def test_a_decision_is_a_whole_trial_from_the_window_on(delay):
    spans = buckets((90, 60), (60, 60), (0, 0))
    assert unripe(spans, np.array([30.0]), binned(delay), 60) == pytest.approx([0, 0, 1])


@pytest.mark.parametrize("shown", [0.0, 7.0])
@pytest.mark.parametrize("delays", [np.zeros(BINS), binned(3)])
def test_with_no_buckets_every_decision_is_a_trial(shown, delays):
    shown = np.array([shown])
    assert trials(shown, buckets(), unripe(buckets(), shown, delays, 60)) == shown


def test_it_is_the_documented_formula_taken_decision_by_decision():
    generator, window, size = np.random.default_rng(0), 100, 2_000
    spans = np.array([(120, 85), (80, 55), (50, 50), (20, 14), (1, 0)], float)
    counts = generator.integers(0, 50, (4, len(spans), 3)).astype(float)
    shown = counts.sum(axis=1) + 30
    delays = np.array([binned(*generator.uniform(0, window, n)) for n in (1, 2, 9, 60)])
    edges = np.minimum([0, *(0.125 * 2 ** (np.arange(BINS) / 4))], window)
    ages = spans[:, 1:] + (spans[:, :1] - spans[:, 1:]) * (np.arange(size) + 0.5) / size
    lived = np.array([np.interp(ages, edges[j : j + 2], [0, 1]).mean(axis=1) for j in range(BINS)])
    exposed = 30 + np.einsum("jb,rbk->rkj", lived, counts)
    rates = delays / (exposed.sum(axis=1) + (shown.sum(axis=1) / delays.sum(axis=1))[:, None])
    expected = (exposed * rates[:, None]).sum(axis=2) / rates.sum(axis=1)[:, None]
    recent = Buckets(*spans.T, counts)
    actual = trials(shown, recent, unripe(recent, shown, delays, window))
    assert actual == pytest.approx(expected, rel=1e-5)


def test_fading_weighs_what_is_taken_off_and_leaves_no_negative_trials():
    spans, waiting = buckets((9, 9), (1, 1)), np.array([0.5, 1])
    assert trials(np.array([20.0]), spans, waiting, np.array([0.2, 0.9])) == [10]
    assert trials(np.array([5.0]), spans, waiting) == [0]


@pytest.mark.parametrize(
    ("spans", "spare"),
    [
        ([], []),
        ([(700, 650), (640, 600)], [0, 1]),
        ([(700, 650), (640, 599), (590, 580)], [0, 2]),
        ([(30, 28), (25, 20), (19, 19), (14, 13), (0, 0)], [1, 3]),
    ],
)
def test_spare_buckets(spans, spare):
    assert spare_buckets(buckets(*spans).oldest, buckets(*spans).youngest, 600) == spare


def test_merging_keeps_few_buckets_and_every_decision():
    tally = Tally(1, 1, window=DAY)
    for now in [*range(0, DAY - 500, 100), *range(DAY - 500, DAY)]:
        tally.issue(now, np.ones((1, 1), int))
        assert len(tally.buckets) <= 50
    assert sum(each.counts for each in tally.buckets) == tally.shown


@pytest.mark.parametrize("half_life", [np.inf, 60])
def test_an_old_and_a_new_arm_both_show_their_true_rate(half_life):
    generator, tally = np.random.default_rng(0), Tally(1, 2, DAY, half_life)
    for now in range(200):
        counts = np.array([[1_000, 10_000 * (now >= 190)]])
        tally.issue(now, counts)
        arm = np.repeat([0, 1], counts[0] // 10)
        delays = generator.exponential(20, len(arm))
        arm, delays = arm[now + delays <= 200], delays[now + delays <= 200]
        tally.succeed(0 * arm, arm, np.full(len(arm), now), delays)
    evidence = tally.evidence(200)
    assert (evidence.successes / evidence.trials)[0] == pytest.approx([0.1, 0.1], rel=0.06)


@POLICIES
def test_traffic_is_even_until_the_first_success(policy):
    pulls = play(Problem(DELAYS["fixed"], ticks=20), policy, runs=20).sum(axis=0)
    assert abs(pulls / 1_000 - 1 / 3).max() < 0.06


@POLICIES
def test_the_first_few_successes_shut_no_arm_out(policy):
    pulls = play(Problem(DELAYS["exponential"], ticks=40), policy, runs=100).sum(axis=0)
    assert pulls.min() >= 40


@POLICIES
def test_a_better_arm_with_slow_rewards_is_not_taken_for_a_failure(policy):
    corrected, naive = (
        regret(Problem(DELAYS["exponential"], 60, ticks=160, corrected=each), policy, runs=60)
        for each in (True, False)
    )
    assert corrected.mean() < 0.6 * naive.mean()


@POLICIES
def test_a_worse_arm_with_slow_rewards_is_left_once_they_are_due(policy):
    problem = Problem(DELAYS["exponential"], 40, ticks=100, rates=(0.1, 0.08, 0.02))
    assert play(problem, policy, runs=30)[70:, :, 2].mean() < 0.05 * 50
