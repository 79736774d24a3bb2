import math
from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest

from policies.evidence.counts import Evidence
from policies.ranking import swaps, weights
from policies.ranking.exposure import Exposure
from policies.ranking.lists import POLICIES, Ranker
from policies.registry import parse_policy

CLOSE = Evidence.from_counts([10, 30, 2, 52, 9, 0], [90, 200, 20, 400, 100, 9])
SETTLED = Evidence.from_counts([1e5, 4e5, 3e5, 2e5], [9e5, 6e5, 7e5, 8e5])
DRAWS = 30_000


def exposure(positions, variance=0.1, trials=None):
    steps = np.arange(positions)
    used = np.full(positions, 1e4) if trials is None else np.array(trials)
    return Exposure(0.8**steps, variance * np.minimum.outer(steps, steps), used)


def ranker(name, evidence=CLOSE, positions=3, arms=None, holdout=0.0, variance=0.1):
    arms = range(evidence.arms) if arms is None else arms
    return Ranker(parse_policy(name), evidence, exposure(positions, variance), arms, holdout, 1e4)


def assert_frequencies_match(lists):
    """After every prefix, each arm comes as often as its propensity says."""
    following, stated = defaultdict(Counter), {}
    for entries in lists:
        above = ()
        for arm, propensity in entries:
            assert arm not in above
            assert stated.setdefault((above, arm), propensity) == propensity
            following[above][arm] += 1
            above += (arm,)
    for (above, arm), propensity in stated.items():
        assert 0 < propensity <= 1
        count = following[above].total()
        spread = math.sqrt(count * propensity * (1 - propensity))
        assert abs(following[above][arm] - count * propensity) < 4.5 * spread + 2


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("holdout", [0.0, 0.3])
def test_arms_appear_as_often_as_their_propensities_say(name, holdout):
    lists, generator = ranker(name, arms=[5, 0, 3, 1, 2], holdout=holdout), Random(0)
    drawn = [lists.draw(generator, 3) for _ in range(DRAWS)]
    assert_frequencies_match(entries for entries, _ in drawn)
    assert np.mean([held_out for _, held_out in drawn]) == pytest.approx(holdout, abs=0.01)
    first = dict(entries[0] for entries, _ in drawn)
    assert first == pytest.approx(dict(zip([5, 0, 3, 1, 2], lists.first, strict=True)))
    shown = Counter(arm for entries, _ in drawn for arm, _ in entries)
    assert lists.shares() == pytest.approx([shown[a] / DRAWS for a in [5, 0, 3, 1, 2]], rel=0.35)


@pytest.mark.parametrize("name", POLICIES)
def test_the_chances_of_all_lists_add_up_to_one(name):
    lists, generator = ranker(name, arms=range(4), holdout=0.5), Random(0)
    drawn = {tuple(lists.draw(generator, 3)[0]) for _ in range(2_000)}
    assert len(drawn) == 24
    assert sum(math.prod(p for _, p in each) for each in drawn) == pytest.approx(1, abs=1e-12)


def test_the_holdout_is_a_uniform_order_whatever_the_evidence():
    lists, generator = ranker("auto", SETTLED, holdout=0.5), Random(0)
    drawn = (lists.draw(generator, 2) for _ in range(DRAWS))
    orders = Counter(tuple(dict(entries)) for entries, held_out in drawn if held_out)
    assert list(orders.values()) == pytest.approx([DRAWS / 24] * 12, rel=0.1)


def test_random_is_a_uniform_order():
    entries, _ = ranker("random", SETTLED, 4).draw(Random(0), 4)
    assert [p for _, p in entries] == pytest.approx([1 / 4, 1 / 3, 1 / 2, 1])


@pytest.mark.parametrize("name", POLICIES)
def test_gaps_are_filled_with_other_arms_at_their_propensities(name):
    lists, generator = ranker(name, positions=4, holdout=0.5), Random(0)
    filled = [lists.fill(generator, [None, 1, None, 4]) for _ in range(DRAWS)]
    assert {len(entries) for entries in filled} == {2}
    assert {arm for entries in filled for arm, _ in entries} == {0, 2, 3, 5}
    assert_frequencies_match(filled)


def test_a_gap_gets_the_best_arm_left_and_never_the_holdout():
    lists, generator = ranker("auto", SETTLED, holdout=0.9), Random(0)
    assert {tuple(lists.fill(generator, [3, None, 1])) for _ in range(50)} == {((2, 1.0),)}


@pytest.mark.parametrize("name", ["auto", "thompson"])
def test_a_settled_list_is_best_first_and_swaps_only_while_exposure_is_in_doubt(name):
    def orders(variance):
        lists, generator = ranker(name, SETTLED, variance=variance), Random(0)
        assert lists.order == [1, 2, 3, 0]
        return Counter(tuple(dict(lists.draw(generator, 3)[0])) for _ in range(2_000))

    assert orders(1e-5).keys() == {(1, 2, 3)}
    in_doubt = orders(0.2)
    assert in_doubt.keys() == {(1, 2, 3), (2, 1, 3), (1, 3, 2)}
    assert in_doubt[2, 1, 3] / 2_000 == pytest.approx(swaps.MOST, abs=0.03)


def test_positions_that_are_never_served_cause_no_swaps():
    assert swaps.chances(exposure(3, trials=[1e4, 0, 0]), 1e4) == [0, 0, 0]
    upper, lower, _ = swaps.chances(exposure(3, trials=[1e4, 1e4, 0]), 1e4)
    assert upper > lower == 0


def test_an_untried_arm_does_not_blur_the_order_below_it():
    evidence = Evidence.from_counts([0, 3e11, 2e11, 1e11], [0, 7e11, 8e11, 9e11])
    lists, generator = ranker("auto", evidence, variance=0), Random(0)
    assert {tuple(dict(lists.draw(generator, 3)[0])) for _ in range(200)} == {(0, 1, 2)}


def test_auto_leads_as_it_chooses_and_counts_awaited_trials():
    waiting = Evidence.from_counts(CLOSE.successes, CLOSE.failures, awaited=[0, 0, 500, 0, 0, 0])
    chances = parse_policy("auto").probabilities(waiting)
    assert ranker("auto", waiting, variance=0).first == pytest.approx(chances)
    assert chances[2] < ranker("auto", variance=0).first[2] / 5


@pytest.mark.parametrize("rate", [0.005, 0.1, 0.9])
@pytest.mark.parametrize("size", [3, 100, 1e6])
def test_each_row_of_thompson_is_close_to_the_exact_chances(rate, size):
    generator = np.random.default_rng(0)
    trials = (size * generator.lognormal(0, 2, 40)).astype(int)
    won = generator.binomial(trials, rate)
    evidence = Evidence.from_counts(won, trials - won)
    evidence = evidence.take(np.argsort(-evidence.posterior.mean))
    table = weights.thompson(evidence.posterior.alpha, evidence.posterior.beta, 5)
    hardly_failed = rate > 0.5 and size < 10
    for leader, row in enumerate(table):
        exact = evidence.take(range(leader, 40)).belief.probability_best()
        assert np.abs(row[leader:] / row[leader:].sum() - exact).sum() / 2 < (
            0.15 if hardly_failed else 0.03
        )


EDGES = {
    "no arms": ([], []),
    "one arm": ([3], [4]),
    "fewer arms than positions": ([3, 1, 2], [4, 5, 6]),
    "no data": ([0] * 1_000, [0] * 1_000),
    "no successes": ([0] * 30, range(30)),
    "all successes": (range(30), [0] * 30),
    "huge counts": (np.arange(30) * 1e15, np.arange(30)[::-1] * 1e15),
    "huge and untried": ([1e15, 0] * 15, [1e13, 0] * 15),
}


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("holdout", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("case", EDGES)
def test_extreme_evidence_gives_whole_lists(name, holdout, case):
    evidence = Evidence.from_counts(*EDGES[case])
    lists, generator = ranker(name, evidence, 20, holdout=holdout), Random(0)
    for count in (1, 7, 20, 20, 20):
        entries, _ = lists.draw(generator, count)
        assert len(dict(entries)) == len(entries) == min(count, evidence.arms)
        assert all(0 < propensity <= 1 for _, propensity in entries)
    assert sorted(lists.order) == list(range(evidence.arms))
    assert sum(lists.first) == pytest.approx(min(evidence.arms, 1))
    assert ((lists.shares() > 0) & (lists.shares() <= 1)).sum() == evidence.arms


def test_a_seed_repeats_its_lists_whatever_was_drawn_before():
    used = ranker("auto", holdout=0.2)
    drawn = [used.draw(Random(seed), 3) for seed in range(50)]
    assert drawn == [ranker("auto", holdout=0.2).draw(Random(seed), 3) for seed in range(50)]


def test_other_policies_are_refused():
    with pytest.raises(ValueError, match="ucb1 cannot rank"):
        ranker("ucb1")
