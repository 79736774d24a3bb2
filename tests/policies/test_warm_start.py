import random

import pytest

from policies import warm_start
from policies.evidence.counts import Evidence
from policies.randomness import PythonRng
from policies.registry import POLICIES, parse_policy


@pytest.mark.parametrize("name", POLICIES)
def test_arms_are_issued_in_order_with_no_reward_and_no_randomness(name):
    policy, stream = parse_policy(name, horizon=10), random.Random(0)
    evidence = Evidence.from_counts([0, 0, 0], [0, 0, 0])
    for arm in range(3):
        assert warm_start.probabilities(policy, evidence, True)[arm] == 1
        assert warm_start.draw(policy, evidence, PythonRng(stream), True) == arm
        evidence.issued[arm] += 1
    assert not warm_start.unissued(evidence).any()
    assert stream.getstate() == random.Random(0).getstate()


def test_switched_off_the_policy_decides_at_once():
    evidence, policy = Evidence.from_counts([0, 0], [0, 0]), parse_policy("random")
    assert warm_start.probabilities(policy, evidence, False).tolist() == [0.5, 0.5]
    rng = PythonRng(random.Random(0))
    assert {int(warm_start.draw(policy, evidence, rng, False)) for _ in range(20)} == {0, 1}


def test_only_the_warm_experiments_of_a_batch_reach_the_policy():
    evidence = Evidence.from_counts([[1, 0], [1, 1], [0, 0]], [[0, 0]] * 3)
    policy, stream, twin = parse_policy("random"), random.Random(0), random.Random(0)
    assert warm_start.probabilities(policy, evidence, True).tolist() == [[0, 1], [0.5, 0.5], [1, 0]]
    arms = warm_start.draw(policy, evidence, PythonRng(stream), True)
    assert arms.tolist() == [1, twin.randrange(2), 0]
    assert stream.getstate() == twin.getstate()


@pytest.mark.parametrize("name", ["greedy", "ucb1", "epsilon_greedy:epsilon=0"])
def test_arms_awaiting_their_first_reward_take_turns(name):
    evidence, arms = Evidence.from_counts([1, 0, 0], [0, 0, 0], issued=[1, 3, 1]), []
    for _ in range(5):
        arms.append(int(parse_policy(name).draw(evidence, PythonRng(random.Random(0)))))
        evidence.issued[arms[-1]] += 1
    assert arms == [2, 2, 1, 2, 1]


def test_a_subset_of_arms_keeps_their_priors_and_counts():
    evidence = Evidence.from_counts([[1, 2, 3]], [[4, 5, 6]], [[7, 0, 9]], prior_alpha=[10, 20, 30])
    subset = evidence.take([2, 1])
    assert (subset.posterior.alpha.tolist(), subset.posterior.beta.tolist()) == (
        [[33, 22]],
        [[7, 6]],
    )
    assert warm_start.unissued(subset).tolist() == [[False, True]]
