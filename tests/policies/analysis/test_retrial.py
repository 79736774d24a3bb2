import numpy as np
import pytest

from policies.analysis import retrial
from policies.analysis.retrial import Lull, Retrial, explaining, judged, outdated, proposed
from policies.analysis.shift import Periods, Shift

RUNS = 200
BEFORE, TRIALS = np.array([0.05, 0.08, 0.1]), np.array([1000.0, 2000.0, 50_000.0])
ONES = np.ones(3)


def proposal(arm=2, after=0.03, since=10_000.0, active=(True, True, True), explained=None):
    """The last arm leads, and has most of the traffic."""
    rates = np.array([BEFORE, np.where(np.arange(3) == arm, after, BEFORE)])
    trials = np.array([TRIALS, since * np.array([0.01, 0.01, 0.98])])
    shift = Shift(arm, 1, BEFORE[arm], after, 50.0)
    return proposed(Periods(rates * trials, trials, ONES), shift, 2, np.array(active), explained)


def test_a_fallen_leader_is_tried_against_its_closest_active_rival():
    found = proposal()
    assert (found.leader, found.rival, found.share) == (2, 1, retrial.FIRST_SHARE)
    assert np.exp([found.together, found.alone]) == pytest.approx([0.8, 0.08 / 0.03], rel=0.02)
    assert proposal(active=(True, False, True)).rival == 0


def test_an_arm_that_has_risen_past_the_leader_is_tried():
    found = proposal(arm=0, after=0.3)
    assert (found.leader, found.rival, found.shifted) == (2, 0, 0)


@pytest.mark.parametrize(("arm", "after"), [(2, 0.2), (1, 0.02), (0, 0.07), (2, 0.095)])
def test_a_shift_that_leaves_the_order_alone_calls_for_none(arm, after):
    assert proposal(arm, after) is None


def test_a_retrial_waits_until_the_lull_has_cost_enough():
    assert proposal(since=50.0) is None


@pytest.mark.parametrize(
    ("explained", "is_tried"),
    [(Lull(10_000, 0.03), False), (Lull(1000, 0.03), True), (Lull(10_000, 0.08), True)],
)
def test_an_explained_lull_is_tried_again_only_if_much_longer_or_deeper(explained, is_tried):
    assert (proposal(explained=explained) is not None) == is_tried


def test_the_longest_and_the_deepest_lull_are_remembered():
    found = proposal()
    assert explaining(found, None) == found.lull
    assert explaining(found, Lull(1e6, 0.09)) == Lull(1e6, found.lull.rate)
    assert explaining(found, Lull(10, 0.001)) == Lull(found.lull.trials, 0.001)


def test_nothing_is_judged_before_both_have_been_tried():
    found = proposal()
    assert judged(found, np.array([0, 0, 30.0]), np.array([0, 0, 1000.0]), ONES) == found


@pytest.mark.parametrize("size", [1.0, 40.0])
def test_a_promising_rival_gets_more_of_the_traffic(size):
    rewards, trials = size * np.array([0, 6, 9.0]), np.array([0, 100, 300.0])
    assert judged(proposal(), rewards, trials, size * ONES).share == retrial.LATER_SHARE


@pytest.mark.parametrize(("leaders", "has_changed"), [(115, False), (100, True)])
def test_after_many_rewards_a_small_lead_decides(leaders, has_changed):
    rewards, trials = np.array([0, 120.0, leaders]), np.full(3, 2000.0)
    assert judged(proposal(), rewards, trials, ONES) is has_changed


def share_that_forgets(rates):
    rng, forgot = np.random.default_rng(0), 0
    for _ in range(RUNS):
        found, rewards, trials = proposal(), np.zeros(3), np.zeros(3)
        while isinstance(found, Retrial):
            shown = rng.multinomial(200, [0, found.share, 1 - found.share])
            rewards, trials = rewards + rng.binomial(shown, rates), trials + shown
            found = judged(found, rewards, trials, ONES)
        forgot += found
    return forgot / RUNS


def test_a_broken_leader_is_found_out():
    assert share_that_forgets([0.05, 0.08, 0.03]) >= 0.85


def test_a_quiet_night_is_seldom_taken_for_one():
    assert share_that_forgets(0.3 * BEFORE) <= 0.05


@pytest.mark.parametrize(
    ("shifted", "after", "rates", "forgotten"),
    [
        (2, 0.03, [0, 0.08, 0.03], [False, False, True]),
        (2, 0.03, [0, 0.04, 0.01], [True, True, True]),
        (2, 0.03, [0, 0.2, 0.03], [True, True, True]),
        (0, 0.3, [0.3, 0, 0.1], [True, False, False]),
    ],
)
def test_only_the_shifted_arm_is_outdated_unless_the_other_moved(shifted, after, rates, forgotten):
    found = proposal(shifted, after)
    assert outdated(found, 1000 * np.array(rates), 1000 * ONES).tolist() == forgotten
