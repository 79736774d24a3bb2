"""The planner against published values, and against a recursion that shares none of its code."""

import re
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError

from policies import warm_start
from policies.evidence.counts import Evidence
from policies.planner.limits import TooLarge, states
from policies.planner.request import PlanRequest
from policies.planner.solve import COMMAND_LIMITS, SERVER_LIMITS, Limits, check, plan
from policies.registry import POLICIES, parse_policy

FLAT = (1, 1)
FIELDS = ("alpha", "beta", "reward_success", "reward_failure")
UNEVEN = [(2.5, 3, 2, -1), (0.5, 0.7, 1, 0.25), (4, 2, -0.5, 1.5)]


def request(arms, horizon, **more):
    arms = [dict(zip(FIELDS, arm, strict=False)) for arm in arms]
    return PlanRequest(arms=arms, horizon=horizon, **more)


def solved(arms, horizon, **more):
    return plan(request(arms, horizon, **more), SERVER_LIMITS)


def recursion(arms, horizon, policy=None, means=None):
    alpha, beta, *_ = zip(*arms, strict=True)

    @cache
    def value(counts):
        if sum(counts) == horizon:
            return 0
        if policy is None:
            return max(worths(counts))
        evidence = Evidence.from_counts(
            counts[::2], counts[1::2], prior_alpha=alpha, prior_beta=beta
        )
        return warm_start.probabilities(policy, evidence, policy.warm_start) @ worths(counts)

    def worths(counts):
        found = []
        for k, (a, b, win, loss) in enumerate(arms):
            s, f = counts[2 * k : 2 * k + 2]
            mean = means[k] if means else (a + s) / (a + b + s + f)
            won, lost = (
                value((*counts[: 2 * k], *pair, *counts[2 * k + 2 :]))
                for pair in ((s + 1, f), (s, f + 1))
            )
            found.append(mean * (win + won) + (1 - mean) * (loss + lost))
        return found

    start = (0,) * (2 * len(arms))
    return value(start), worths(start)


@pytest.mark.parametrize(
    ("arms", "horizon", "more", "known"),
    [
        # Published in mskyt88/info-relax-sampling.
        ([FLAT] * 2, 2, {}, "1.083333"),
        ([FLAT] * 2, 10, {}, "6.021786"),
        ([FLAT] * 2, 100, {}, "64.918421"),
        ([FLAT] * 2, 200, {}, "131.094081"),
        # Published in PeterJacko/BinaryBandit.
        ([FLAT] * 2, 60, {}, "38.562343246636"),
        ([FLAT] * 2, 60, {"means": [0.3, 0.5], "ties": "even"}, "27.667781619675"),
        # From a separate solver.
        ([FLAT] * 2, 60, {"means": [0.3, 0.5]}, "27.637848"),
        ([FLAT] * 3, 10, {}, "6.409642857"),
        ([FLAT] * 3, 30, {}, "20.658855191"),
        ([(8, 2), FLAT], 10, {}, "8.003809230"),
        ([(8, 2), FLAT], 200, {}, "163.779362457"),
    ],
)
def test_known_values(arms, horizon, more, known):
    digits = len(known.partition(".")[2])
    assert f"{solved(arms, horizon, **more).value:.{digits}f}" == known


@pytest.mark.parametrize(
    ("arms", "horizon"), [(UNEVEN[:1], 130), (UNEVEN, 1), (UNEVEN, 7), (UNEVEN * 3, 3)]
)
def test_any_priors_and_rewards_agree_with_the_recursion(arms, horizon):
    value, worths = recursion(arms, horizon)
    result = solved(arms, horizon)
    assert [result.value, *result.arm_values] == pytest.approx([value, *worths], abs=1e-11)
    assert result.best_index == result.tree.arm == np.argmax(np.round(worths, 10))


@pytest.mark.parametrize("means", [None, [0.2, 1.0, 0.6]])
@pytest.mark.parametrize("name", [*sorted({*POLICIES} - {"optimal"}), "optimal:horizon=3"])
def test_a_policy_agrees_with_the_recursion(name, means):
    value, worths = recursion(UNEVEN, 5, parse_policy(name), means)
    result = solved(UNEVEN, 5, policy=parse_policy(name), means=means)
    assert [result.value, *result.arm_values] == pytest.approx([value, *worths], abs=1e-9)


def test_a_warm_start_binds_the_plan_too():
    result = solved([(8, 2), FLAT], 2, warm_start=True)
    assert (result.value, result.warm_start) == (pytest.approx(0.8 + 0.5), True)
    assert solved([(8, 2), FLAT], 2).value == pytest.approx(1.6)


def test_the_tree_stays_on_a_winner_and_leaves_a_loser():
    tree = solved([FLAT] * 2, 10).tree
    assert (tree.arm, tree.success.arm, tree.failure.arm) == (0, 0, 1)
    assert tree.success.mean == pytest.approx(2 / 3)
    assert tree.value == pytest.approx((1 + tree.success.value + tree.failure.value) / 2)
    assert tree.failure.value == pytest.approx(solved([(1, 2), FLAT], 9).value)
    assert tree.failure.success.value == pytest.approx(solved([(1, 2), (2, 1)], 8).value)
    assert tree.failure.success.success is None


def test_quadrature_noise_does_not_break_a_tie():
    assert solved([FLAT] * 2, 24, policy="thompson").best_index == 0


@pytest.mark.parametrize(
    ("arms", "means", "best"),
    [
        ([FLAT] * 2, None, 2 / 3),
        ([FLAT] * 1000, None, 1000 / 1001),
        ([(2, 1), (1, 2, 0, 1)], None, 4 / 5),
        ([(1, 1, 2, 0), FLAT], None, 13 / 12),
        ([(1, 1, 0.5, 0.5), FLAT], None, 5 / 8),
        ([(1e9, 1e9), FLAT], None, 5 / 8),
        ([(1, 1, 3, 3), FLAT], None, 3),
        ([(0.001, 0.003)], None, 1 / 4),
        ([(1, 1, 10, -1), FLAT], [0.2, 0.9], 1.2),
    ],
)
def test_regret_is_measured_from_the_truly_best_arm(arms, means, best):
    result = solved(arms, 1, means=means)
    assert result.value + result.regret == pytest.approx(best, abs=1e-8)


@pytest.mark.parametrize("policy", [None, "optimal", "thompson"])
@pytest.mark.parametrize("arms", [1, 2, 3, 1000])
def test_a_refusal_names_the_largest_horizon_that_fits(arms, policy):
    with pytest.raises(TooLarge, match="banditd simulate") as caught:
        plan(request([FLAT] * arms, 10**400, policy=policy), SERVER_LIMITS)
    largest = int(re.search(r"fits is (\d+)", str(caught.value))[1])
    check(request([FLAT] * arms, largest, policy=policy), SERVER_LIMITS)
    with pytest.raises(TooLarge):
        check(request([FLAT] * arms, largest + 1, policy=policy), SERVER_LIMITS)


def test_the_limit_is_a_number_of_states():
    limits = Limits(optimal=states(2, 10), policy=1, layer=10**6)
    seen = []
    assert plan(request([FLAT] * 2, 10), limits, seen.append).states == 715
    assert seen == list(range(1, 11))
    with pytest.raises(TooLarge, match=r"fits is 10\."):
        check(request([FLAT] * 2, 11), limits)


@pytest.mark.parametrize(("arms", "horizon"), [(2, 500), (3, 50)])
def test_the_command_reaches_further_than_the_server(arms, horizon):
    check(request([FLAT] * arms, horizon), COMMAND_LIMITS)
    with pytest.raises(TooLarge):
        check(request([FLAT] * arms, horizon), SERVER_LIMITS)


@pytest.mark.parametrize(
    ("arms", "horizon", "more", "cause"),
    [
        ([], 5, {}, "arms"),
        ([(0, 1)], 5, {}, "alpha"),
        ([(1, 1, float("nan"), 0)], 5, {}, "reward_success"),
        ([FLAT], 0, {"policy": "optimal"}, "horizon"),
        ([FLAT], 5, {"means": [0.1, 0.2]}, "one for each arm"),
        ([FLAT], 5, {"means": [1.5]}, "means"),
        ([FLAT], 5, {"policy": "ucb1", "ties": "even"}, "only the optimal plan"),
        ([FLAT], 5, {"policy": {"name": []}}, "a policy is a name"),
    ],
)
def test_a_bad_request_names_its_cause(arms, horizon, more, cause):
    with pytest.raises(ValidationError, match=cause):
        request(arms, horizon, **more)
