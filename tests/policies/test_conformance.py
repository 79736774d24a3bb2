"""What must hold for every policy. A new file under policies/rules is tested with no change."""

import doctest
import pkgutil
import random
from importlib import import_module

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

import policies
from policies import rules
from policies.amounts.evidence import AmountEvidence
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import NumpyRng, PythonRng
from policies.registry import POLICIES, parse_policy

CASES = {
    "no data": {"successes": [0, 0, 0], "failures": [0, 0, 0]},
    "one arm": {"successes": [3], "failures": [4]},
    "one arm, no data": {"successes": [0], "failures": [0]},
    "ordinary": {"successes": [2, 10, 13], "failures": [4, 9, 8]},
    "tied": {"successes": [1, 5, 5], "failures": [9, 5, 5]},
    "pending": {"successes": [1, 0, 0], "failures": [0, 0, 0], "issued": [1, 4, 2]},
    "awaited": {"successes": [9, 0, 1], "failures": [30, 0, 2], "awaited": [0, 40, 0.5]},
    "fractions": {"successes": [0.25, 1.5], "failures": [0.5, 2.75]},
    "tiny counts": {"successes": [1e-320, 1e-9], "failures": [0, 1e-9]},
    "huge counts": {"successes": [1e12, 1e12 + 1e6, 1], "failures": [1e12, 1e12, 1]},
    "huge priors": {"successes": [0, 1], "failures": [1, 0], "prior_alpha": 1e9, "prior_beta": 1e9},
    "tiny priors": {
        "successes": [0, 0],
        "failures": [0, 0],
        "prior_alpha": [1e-3, 2e-3],
        "prior_beta": 1e-3,
    },
    "many arms": {"successes": np.arange(40) % 7, "failures": np.arange(40) % 5 + 3},
}
each_case = pytest.mark.parametrize("case", CASES)


@pytest.fixture(params=POLICIES)
def policy(request):
    return parse_policy(request.param, horizon=30)


def repeated(case, runs):
    counts = ("successes", "failures", "issued", "awaited")
    return Evidence.from_counts(
        **{k: np.tile(v, (runs, 1)) if k in counts else v for k, v in CASES[case].items()}
    )


def assert_frequencies(draws, probabilities):
    counts = np.bincount(draws, minlength=len(probabilities))
    low, high = stats.binom.interval(1 - 1e-7, len(draws), probabilities)
    assert ((low <= counts) & (counts <= high)).all(), (counts / len(draws), probabilities)


@each_case
def test_probabilities_sum_to_one(policy, case):
    evidence = Evidence.from_counts(**CASES[case])
    probabilities = policy.probabilities(evidence)
    assert probabilities.shape == (evidence.arms,)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert probabilities.sum() == pytest.approx(1, abs=1e-12)
    assert policy.randomised or probabilities.max() == 1


@each_case
def test_numpy_draws_match_the_probabilities(policy, case):
    draws = policy.draw(repeated(case, 20_000), NumpyRng(np.random.default_rng(1)))
    assert_frequencies(draws, policy.probabilities(Evidence.from_counts(**CASES[case])))


# A seeded experiment refuses tiny priors, for which the standard library's Beta is biased.
@pytest.mark.parametrize("case", [case for case in CASES if case != "tiny priors"])
def test_seeded_draws_match_the_probabilities(policy, case):
    draws = policy.draw(repeated(case, 2_000), PythonRng(random.Random(1)))
    assert_frequencies(draws, policy.probabilities(Evidence.from_counts(**CASES[case])))


def test_the_default_draw_matches_the_probabilities(policy):
    draws = Policy.draw(policy, repeated("ordinary", 1_000), NumpyRng(np.random.default_rng(1)))
    assert_frequencies(draws, policy.probabilities(Evidence.from_counts(**CASES["ordinary"])))


def test_only_a_randomised_policy_uses_the_stream(policy):
    stream = random.Random(1)
    arm = policy.draw(Evidence.from_counts(**CASES["ordinary"]), PythonRng(stream))
    assert (arm.shape, arm.dtype) == ((), np.int64)
    assert (stream.getstate() != random.Random(1).getstate()) == policy.randomised


def test_leading_axes_are_separate_experiments(policy):
    counts = np.random.default_rng(2).integers(0, 3, (3, 4, 5, 3))
    counts[2] += counts[0] + counts[1]
    evidence = Evidence.from_counts(*counts, prior_alpha=[1, 2, 3])
    together = policy.probabilities(evidence)
    for i, j in np.ndindex(4, 5):
        alone = Evidence.from_counts(*counts[:, i, j], prior_alpha=[1, 2, 3])
        assert together[i, j] == pytest.approx(policy.probabilities(alone))
    assert policy.draw(evidence, NumpyRng(np.random.default_rng(2))).shape == (4, 5)


@each_case
def test_a_policy_says_when_it_reads_issued(policy, case):
    evidence = Evidence.from_counts(**CASES[case])
    outcomes = {
        tuple(policy.probabilities(Evidence.from_counts(**CASES[case] | {"issued": issued})))
        for issued in evidence.issued + 10 * np.eye(evidence.arms)
    }
    assert policy.reads_issued(evidence) == (len(outcomes) > 1)


def test_a_policy_says_whether_it_counts_pending(policy):
    outcomes = {
        tuple(policy.probabilities(Evidence.from_counts(**CASES["tied"], awaited=awaited)))
        for awaited in 1000 * np.eye(3)
    }
    assert policy.counts_pending == (len(outcomes) > 1)


@pytest.mark.parametrize("case", [case for case in CASES if case != "awaited"])
def test_awaiting_nothing_changes_nothing(policy, case):
    plain = Evidence.from_counts(**CASES[case])
    idle = Evidence.from_counts(**CASES[case], awaited=np.zeros(plain.arms))
    assert policy.probabilities(idle).tolist() == policy.probabilities(plain).tolist()


each_amount_policy = pytest.mark.parametrize("name", sorted(set(POLICIES) - {"optimal"}))


def priced(evidence, prices):
    """Every sale of an arm is at its price. The prices repeat if there are more arms."""
    prices = np.resize(prices, evidence.arms)
    return AmountEvidence.of(evidence, evidence.successes * prices, evidence.successes * prices**2)


@each_amount_policy
@pytest.mark.parametrize("prices", [[1.0], [1e-6, 0.3, 1.0]])
def test_amounts_give_probabilities_that_sum_to_one(name, prices):
    for case in CASES.values():
        chances = parse_policy(name).probabilities(priced(Evidence.from_counts(**case), prices))
        assert (chances >= 0).all()
        assert chances.sum() == pytest.approx(1, abs=1e-12)


@each_amount_policy
@pytest.mark.parametrize("case", ["no data", "awaited", "tiny priors"])
def test_seeded_draws_on_amounts_match_the_probabilities(name, case):
    policy, prices = parse_policy(name), [0.01, 0.02, 0.05]
    draws = policy.draw(priced(repeated(case, 2_000), prices), PythonRng(random.Random(1)))
    evidence = priced(Evidence.from_counts(**CASES[case]), prices)
    assert_frequencies(draws, policy.probabilities(evidence))


@pytest.mark.parametrize("name", sorted(set(POLICIES) - {"optimal", "random"}))
@pytest.mark.parametrize("awaited", [None, [50, 50]])
@pytest.mark.parametrize("cap", [100, 1_000, 100_000])
def test_a_policy_prefers_the_arm_that_earns_more_to_the_one_that_converts_more(name, awaited, cap):
    conversions = Evidence.from_counts([1_000, 2_000], [19_000, 17_000], awaited=awaited)
    evidence = priced(conversions, np.array([90, 20]) / cap)
    assert parse_policy(name).probabilities(evidence)[0] > 0.9
    conversions = Evidence.from_counts([2_000, 1_100], [18_000, 19_900], awaited=awaited)
    evidence = priced(conversions, np.array([20, 90]) / cap)
    assert parse_policy(name).probabilities(evidence)[1] > 0.9


@each_amount_policy
def test_leading_axes_are_separate_experiments_of_amounts(name):
    policy, counts = parse_policy(name), np.random.default_rng(2).integers(0, 4, (3, 2, 3, 3))
    prices = [0.1, 0.2, 0.7]
    together = policy.probabilities(
        priced(Evidence.from_counts(*counts[:2], awaited=counts[2]), prices)
    )
    for i, j in np.ndindex(2, 3):
        alone = Evidence.from_counts(*counts[:2, i, j], awaited=counts[2, i, j])
        assert together[i, j] == pytest.approx(policy.probabilities(priced(alone, prices)))


def test_a_policy_is_frozen_and_survives_being_written_down(policy):
    assert parse_policy(policy.model_dump_json()) == parse_policy(policy.label) == policy
    with pytest.raises(ValidationError, match="frozen"):
        policy.name = "other"


def test_a_policy_shows_an_example(policy):
    assert ">>>" in policy.__doc__


def test_every_file_gives_one_policy_with_its_own_name_and_number():
    assert sorted(POLICIES) == sorted(m.name for m in pkgutil.iter_modules(rules.__path__))
    numbers = [policy.number for policy in POLICIES.values()]
    assert numbers == sorted(set(numbers))


def test_the_docstring_examples_run():
    modules = pkgutil.walk_packages(policies.__path__, "policies.")
    results = [doctest.testmod(import_module(module.name), verbose=False) for module in modules]
    assert sum(result.attempted for result in results) >= len(POLICIES)
    assert sum(result.failed for result in results) == 0
