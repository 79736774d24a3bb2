from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.ranking.measure import learned, play, ratio
from benchmarks.ranking.problems import USUAL, Cascade, Problem
from policies.rules.auto import Auto
from simulator.ranking.audience import Audience, falling
from simulator.ranking.players import Player
from simulator.ranking.run import Run, Timing


class Steady(Player):
    """Always lists arms 2 and 0."""

    def draw(self, count, pending, generator):
        self.pending = pending.copy()
        return np.tile([2, 0], (count, 1))


def steady(lists, **timing):
    audience = Audience(np.array([0.4, 0.5, 1.0]), np.array([1, 0.5]))
    run = Run(Steady(3, 2), audience, Timing(**timing), np.random.SeedSequence(0))
    run.advance(lists)
    return run


def test_clicks_and_regret_follow_rate_times_exposure():
    run = steady(10_000)
    assert run.regret == pytest.approx(10_000 * 0.5 * (0.5 - 0.4))
    expected = np.array([[0, 2_000], [0, 0], [10_000, 0]])
    assert run.player.cells.successes == pytest.approx(expected, rel=0.06)
    assert run.clicks == run.player.cells.successes.sum()


def test_the_best_list_puts_the_best_arm_where_it_is_seen_most():
    audience = Audience(np.array([0.3, 0.2, 0.1]), np.array([1, 0.2, 0.6]))
    assert audience.regret(np.array([[0, 2, 1]])) == 0
    assert audience.regret(np.array([[0, 1, 2]])) == pytest.approx(0.04)


@pytest.mark.parametrize(
    ("batch", "delay", "heard"), [(1, 0, 2_345), (1, 45, 2_300), (1_000, 0, 2_000), (7, 10, 2_335)]
)
def test_rewards_wait_for_their_delay_and_their_batch(batch, delay, heard):
    run = steady(2_345, batch=batch, delay=delay)
    assert run.player.cells.trials[2, 0] == run.player.cells.successes[2, 0] == heard
    run.advance(2_346)
    assert run.player.pending[2, 0] == 2_345 - heard


def test_a_half_life_holds_the_counts_at_a_level():
    assert steady(5_000, half_life=500).player.lists == pytest.approx(500 / np.log(2), rel=0.02)


def test_a_cascade_clicks_once_at_most_and_as_its_chances_say():
    audience, lists = Cascade(np.array([0.5, 0.4]), np.array([1, 0.5])), np.tile([0, 1], (9_999, 1))
    clicks = audience.clicks(lists, np.random.default_rng(0))
    assert clicks.sum(axis=1).max() == 1
    assert audience.chances(lists)[0] == pytest.approx([0.5, 0.1])
    assert clicks.mean(axis=0) == pytest.approx([0.5, 0.1], abs=0.015)


@pytest.mark.long
def test_auto_typically_beats_the_blind_baseline_and_learns_the_exposure():
    """By the median, as one unlucky run sways the mean of a few. The benchmark has the mean."""
    problem = Problem("", 20, falling(3), USUAL, timing=Timing(batch=200))
    runs, blind = ([play(problem, policy, seed) for seed in range(3)] for policy in (Auto(), None))
    assert np.median([run.regret / b.regret for run, b in zip(runs, blind, strict=True)]) <= 0.7
    assert learned(runs).within_tolerance == 1


def test_the_ratio_is_of_mean_regrets_and_its_error_is_paired():
    runs, doubled = ([SimpleNamespace(regret=k * each) for each in (1, 2, 6)] for k in (1, 2))
    assert ratio(runs, doubled) == (0.5, 0)
    assert ratio(runs, doubled[::-1]) == pytest.approx((0.5, 5 / 3**0.5 / 6))


def test_exposure_outlives_the_arms_that_taught_it():
    run = play(Problem("", 20, falling(3), USUAL, lists=20_000), Auto(), 0)
    run.replace(np.arange(20), np.full(20, 0.1))
    assert not run.player.cells.trials.any()
    assert run.player.exposure().values == pytest.approx(falling(3), rel=0.2)
