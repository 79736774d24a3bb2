import math
from itertools import permutations

import numpy as np
import pytest

from benchmarks.verdict import APART, JUST_BEYOND, Case, ever, first_said, play
from policies.analysis import verdict
from policies.analysis.verdict import NO_ARM, Status, Sums, weight

RUNNING, EQUIVALENT = (Status.RUNNING, NO_ARM), (Status.EQUIVALENT, NO_ARM)


def judge(weights, confidence, margin):
    return verdict.judge(Sums.of_successes(weights), confidence, margin)


def staged(*stages, margin=0.02):
    """Each stage is the arms' successes, with None for one that was paused."""
    active = np.array([[each is not None for each in stage] for stage in stages])
    successes = np.array([[each or 0.0 for each in stage] for stage in stages])
    status, arm = verdict.judge(Sums(successes, 0 * successes, 0 * successes, active), 0.95, margin)
    return Status(int(status)), int(arm)


def said(weights, confidence=0.95, margin=0.02):
    status, arm = judge(np.array(weights, dtype=float), confidence, margin)
    return Status(int(status)), int(arm)


@pytest.mark.parametrize("weights", [[], [0], [1e9], [0, 0], [3, 0], [900, 900, 0]])
def test_nothing_is_said_without_a_rival_or_without_evidence(weights):
    assert said(weights) == RUNNING


def test_huge_weights_do_not_overflow():
    assert said([1e15, 2e15]) == (Status.WINNER, 1)
    assert said([1e15, 1e15]) == EQUIVALENT


def test_a_real_difference_inside_the_margin_is_equivalent():
    assert said([1e7, 1.015e7], margin=0.02) == EQUIVALENT
    assert said([1e7, 1.015e7], margin=0.01) == (Status.WINNER, 1)


def test_any_margin_but_zero_can_be_reached():
    assert said([1e12, 1e12], margin=0.0001) == EQUIVALENT
    assert said([1e3, 1e3], margin=10) == EQUIVALENT
    assert said([1e15, 1e15], margin=0) == RUNNING


def test_more_confidence_or_more_arms_need_more_evidence():
    assert said([12, 0]) == (Status.WINNER, 0)
    assert said([12, 0], confidence=0.999) == said([12] + [0] * 9) == RUNNING


def test_it_agrees_with_the_documented_formulas_on_every_pair():
    def wealth(a, b, stakes, payout):
        return np.mean([(1 + payout * s) ** a * (1 - s) ** b for s in stakes])

    def by_hand(row):
        pairs, stakes = list(permutations(row, 2)), [0.01 * 2**i for i in range(7)]
        if all(wealth(a, b, [1 / 24, 1 / 12, 1 / 6], 1.5) >= 10 for a, b in pairs):
            return EQUIVALENT
        for arm, a in enumerate(row):
            if all(wealth(a, b, stakes, 1) >= 30 for b in np.delete(row, arm)):
                return Status.WINNER, arm
        return RUNNING

    weights = np.random.default_rng(0).uniform(100, 200, (20, 25, 3))
    status, arm = judge(weights, 0.9, 0.5)
    assert status.shape == arm.shape == (20, 25)
    assert set(status.flat) == set(Status)
    expected = [by_hand(row) for row in weights.reshape(-1, 3)]
    assert list(zip(status.flat, arm.flat, strict=True)) == expected


def test_pausing_a_beaten_arm_keeps_even_a_narrow_verdict():
    lead = next(n for n in range(100, 300) if said([n, 100, 20]) == (Status.WINNER, 0))
    assert staged([lead, 100, 20], [0, 0, None]) == (Status.WINNER, 0)
    assert staged([lead - 1, 100, 20], [0, 0, None]) == RUNNING
    assert staged([9e4, 9e4, 9e4], [0, 0, None]) == EQUIVALENT


def test_pausing_an_unbeaten_arm_makes_the_rest_no_easier():
    lead = next(n for n in range(100, 300) if said([n, 100, 20]) == (Status.WINNER, 0))
    assert staged([lead, 100, lead], [0, 0, None]) == RUNNING
    assert staged([lead, 100, lead], [20, 0, None]) == (Status.WINNER, 0)


def test_a_pair_is_compared_only_while_both_were_active():
    assert staged([0, 0, 0], [500, 100, None], [0, 0, 0]) == RUNNING
    assert staged([50, 0, 0], [0, 0, None], [0, 0, 0]) == (Status.WINNER, 0)


@pytest.mark.parametrize(("margin", "status"), [(0, Status.WINNER), (0.12, Status.EQUIVALENT)])
def test_pauses_picked_from_the_data_make_no_false_verdict(margin, status):
    """Of ten arms, keep the two that flatter the verdict most."""
    rng, wrong = np.random.default_rng(0), 0
    rates = np.full(10, 0.1) if status == Status.WINNER else 0.1 * 1.121 ** np.arange(10)
    for _ in range(150):
        for successes in rng.binomial(2000, rates, (10, 10)).cumsum(axis=0):
            order = successes.argsort()
            gaps = successes[order][1:] / successes[order][:-1]
            kept = order[[0, -1]] if status == Status.WINNER else order[gaps.argmin() :][:2]
            if (
                staged(successes, [0 if k in kept else None for k in range(10)], margin=margin)[0]
                == status
            ):
                wrong += 1
                break
    assert wrong / 150 <= 0.05


def test_failures_speak_for_the_rival():
    def said_of(failures):
        many = np.full((1, 2), 1000.0)
        sums = Sums(many, many, np.array([failures], dtype=float), np.ones((1, 2), dtype=bool))
        return int(verdict.judge(sums, 0.95, 0)[1])

    assert [said_of(each) for each in ([10, 40], [40, 10], [25, 25])] == [0, 1, NO_ARM]


def test_an_arm_that_cannot_be_served_stops_the_count():
    assert weight(1.0, 0.0) == weight(0.0, 0.0) == 0


def test_two_days_whose_pooled_rates_mislead_never_name_the_worse_arm():
    # B is better on both days, yet pooled A shows 9.2% and B 3.8%.
    days = [((900, 110), (0.9, 0.1)), ((20, 270), (0.1, 0.9))]
    rng = np.random.default_rng(0)
    for _ in range(20):
        steps = []
        for successes, propensities in days:
            worth = np.diag([weight(each, min(propensities)) for each in propensities])
            steps.append(rng.permutation(np.repeat(worth, successes, axis=0)))
        weights = np.concatenate(steps).cumsum(axis=0)
        assert weights[-1] == pytest.approx([120, 140])
        assert not (judge(weights, 0.95, 0.02)[1] == 0).any()


@pytest.mark.parametrize("drifts", [False, True])
@pytest.mark.parametrize(("policy", "runs"), [("random", 400), ("auto", 400), ("thompson", 100)])
def test_equal_arms_rarely_get_a_winner(policy, runs, drifts):
    weights = play(Case(policy, drifts=drifts, horizon=15_000, batch=500), runs, seed=0)
    assert ever(first_said(weights, 0, Status.WINNER)) <= 0.05


def test_unweighted_successes_would_fail_that_check(monkeypatch):
    monkeypatch.setattr(verdict, "weight", lambda propensity, smallest: 1.0)
    weights = play(Case("auto", horizon=15_000, batch=500), 100, seed=0)
    assert ever(first_said(weights, 0, Status.WINNER)) > 0.5


@pytest.mark.parametrize("drifts", [False, True])
@pytest.mark.parametrize("policy", ["random", "auto"])
def test_equivalent_is_said_of_equal_arms_and_rarely_beyond_the_margin(policy, drifts):
    def share(rates):
        case = Case(policy, rates, drifts, min_share=0.2, batch=1_000)
        return ever(first_said(play(case, 400, seed=0), 0.2, Status.EQUIVALENT))

    assert share((0.1, 0.1)) > 0.8
    assert share(JUST_BEYOND) <= 0.05


def test_an_even_split_finds_the_better_arm_in_useful_time():
    weights = play(Case("random", APART, horizon=20_000), 200, seed=0)
    assert np.median(first_said(weights, 0.02, Status.WINNER, arm=1)) * 250 <= 15_000
    assert first_said(weights, 0.02, Status.WINNER, arm=0).min() == math.inf
