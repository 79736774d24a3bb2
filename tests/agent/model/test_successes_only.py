import math

import numpy as np
import pytest

from policies.beta.posterior import probability_best
from policies.evidence import delay
from tests.agent.rig import NAME, refusal, report


def create(rig, arms=("a",), **settings):
    rig.create(arms=arms, feedback="successes_only", **{"policy": "thompson"} | settings)


def buckets(rig):
    return rig.redis.hlen(*rig.keys("*:buckets"))


def test_silence_becomes_a_zero_when_the_window_ends(rig):
    create(rig, window_seconds=600)
    decisions = rig.choose_many(100)
    rig.advance(30)
    assert rig.posterior() == (1, 1)
    rig.observe_many(decisions[:10])
    assert rig.totals() == {"decisions": 100, "successes": 10, "pending": 90}
    rig.advance(600)
    assert rig.posterior() == (11, 91)
    assert rig.totals() == {"decisions": 100, "successes": 10, "failures": 90}
    assert refusal(rig.post("/observe", report(decisions[-1]))) == (410, "decision_expired")


def test_it_learns_in_the_first_seconds_of_a_day_long_window(rig):
    create(rig, "ab")
    good, bad = (rig.choose_many(100, eligible=[arm]) for arm in "ab")
    rig.advance(2)
    rig.observe_many(good[:30] + bad[:5])
    rig.advance(3)
    assert rig.posterior(0) == pytest.approx((31, 71))
    assert rig.posterior(1) == pytest.approx((6, 96))
    assert rig.choose()["propensity"] > 0.99


def test_an_instant_success_is_learnt_from(rig):
    create(rig)
    decisions = rig.choose_many(10)
    rig.advance(-5)  # however slow the machine, the delay falls in the first bin
    assert rig.observe_many(decisions[:2]) == ["recorded"] * 2
    rig.advance(10)
    assert rig.posterior() == pytest.approx((3, 9))


def test_an_explicit_zero_counts_at_once_and_only_once(rig):
    create(rig, window_seconds=600)
    decisions = rig.choose_many(10)
    assert rig.observe_many(decisions[:4], 0) == ["recorded"] * 4
    assert rig.observe_many(decisions[:1], 1) == ["conflicting_reward"]
    assert rig.posterior() == (1, 5)
    rig.advance(620)
    assert rig.posterior() == (1, 11)
    assert rig.totals() == {"decisions": 10, "failures": 10}


@pytest.mark.parametrize("half_life", [None, 500])
def test_a_cancelled_crawl_leaves_the_posterior_as_it_was(rig, half_life):
    create(rig, half_life_seconds=half_life)
    start, real = rig.now(), rig.choose_many(100)
    rig.advance(2)
    rig.observe_many(real[:10])
    crawl = []
    for _ in range(9):
        rig.advance(3)
        crawl += rig.choose_many(200)
    rig.advance(200)
    rig.observe(rig.choose(), None)
    assert buckets(rig) <= 3, "the crawl's buckets have merged with the visitors'"
    assert rig.posterior()[1] > 1000
    for part in (crawl[:900], crawl[900:]):
        assert set(rig.observe_many(part, None)) == {"recorded"}
    left = 2 ** ((start - rig.now()) / half_life) if half_life else 1
    assert rig.posterior() == pytest.approx((1 + 10 * left, 1 + 90 * left), rel=2e-3)
    assert rig.totals() == {"decisions": 1901, "successes": 10, "pending": 90, "cancelled": 1801}


def test_an_arm_added_late_is_not_blamed_for_decisions_too_young_to_succeed(rig):
    create(rig)
    old = rig.choose_many(100)
    rig.advance(100)
    rig.observe_many(old[:10])
    rig.advance(100)
    rig.update(arms=["b"])
    new = rig.choose_many(60, eligible=["b"])
    rig.advance(5)
    rig.choose(eligible=["a"])
    rig.observe_many(new[:10], None)
    assert rig.posterior(0) == pytest.approx((11, 91))
    assert rig.posterior(1) == pytest.approx((1, 1))
    rig.advance(1000)
    assert rig.posterior(1) == pytest.approx((1, 51))


@pytest.mark.parametrize("policy", ["thompson", "greedy", "bayes_greedy", "bayes_ucb", "ucb1"])
def test_policies_and_the_posterior_share_the_corrected_evidence(rig, policy):
    """Were its youngest decisions taken as failures, b would look the worst."""
    create(rig, "abc", policy=policy, warm_start=False)
    a, c = (rig.choose_many(200, eligible=[arm]) for arm in "ac")
    b = rig.choose_many(30, eligible=["b"])
    rig.advance(100)
    rig.observe_many(a[:30] + b[:12] + c[:29])
    rig.advance(100)
    rig.choose_many(200, eligible=["b"])
    arms = rig.state()["arms"]
    alpha, beta = ([arm["posterior"][key] for arm in arms] for key in ("alpha", "beta"))
    assert (alpha, beta) == (pytest.approx([31, 13, 30]), pytest.approx([171, 19, 172]))
    shares = probability_best(*np.array([alpha, beta])) if policy == "thompson" else [0, 1, 0]
    assert [arm["share"] for arm in arms] == pytest.approx(list(shares), abs=1e-6)
    decision = rig.worker().choose()
    assert decision["propensity"] == pytest.approx(shares["abc".index(decision["arm"])], abs=1e-6)


def test_buckets_and_keys_stay_few(rig):
    create(rig)
    for step, pause in enumerate([1] * 60 + [40] * 15 + [3000] * 15):
        decision = rig.choose(unit=step)
        rig.advance(pause)
        assert buckets(rig) <= 25
    rig.observe(decision)
    rig.advance(90_000)
    assert rig.posterior() == (2, 90)
    kept = {key.split(f":{NAME}:")[1] for key in rig.keys(f"*:{NAME}:*")}
    assert kept == {
        "recent",
        *("state", "record", "counts", "shown", "buckets", "delays"),
        *("weights", "history", "log", "journal"),
    }
    rig.choose()
    assert buckets(rig) == 1


def test_the_script_bins_delays_as_the_maths_does(rig):
    start = "local bin, bins = require('delay').bin, {}"
    source = start + " for i, ms in ipairs(ARGV) do bins[i] = bin(ms + 0) end return bins"
    edges = [125 * 2 ** (index / 4) for index in range(delay.BINS)]
    delays = [-5, 0, *(math.floor(edge) + step for edge in edges for step in (-1, 0, 1))]
    delays = [ms for ms in delays if ms <= 92 * 86_400_000]
    expected = [delay.bin_of(ms / 1000) for ms in delays]
    assert (
        rig.redis.eval(rig.scripts.assemble(source), 1, rig.store.state_key("test"), *delays)
        == expected
    )
