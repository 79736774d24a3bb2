import numpy as np
import pytest

from benchmarks import amount_traffic
from benchmarks.amount_traffic import Arm, Case, first_said, play
from benchmarks.amount_verdict import FREQUENT_SMALL, LOGNORMAL_ORDERS, RARE_LARGE, scores
from benchmarks.verdict import ever
from policies.amounts import verdict
from policies.amounts.verdict import WIDTH, centred_bound, plain_bound, terms
from policies.analysis.verdict import NO_ARM, Status

RUNNING, EQUIVALENT = (Status.RUNNING, NO_ARM), (Status.EQUIVALENT, NO_ARM)
either_feedback = pytest.mark.parametrize("explicit", [False, True])


def sold(count, amount):
    return count * terms(np.array(1.0), np.array(amount))


def said(*stages, margin=0.02, explicit=False):
    """Each stage is the arms' sums, with None for one that was paused."""
    active = np.array([[each is not None for each in stage] for stage in stages])
    sums = np.array([[np.zeros(WIDTH) if x is None else x for x in stage] for stage in stages])
    status, arm = verdict.judge(sums, active, 0.95, margin, zeros_reported=explicit)
    return Status(int(status)), int(arm)


def samples(count=300):
    """Weights and amounts of many shapes, with both ends of their range."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        shapes, size = 10 ** rng.uniform(-1.5, 2, (2, 2)), rng.integers(1, 60)
        weights, amounts = (rng.beta(*shape, size) for shape in shapes)
        weights = weights if rng.random() < 0.5 else np.ones(size)
        yield weights, amounts.round(rng.choice([0, 1, 9]))


def test_neither_bound_ever_exceeds_the_exact_log_wealth():
    stakes = np.array([-0.96, -0.5, -0.01, 1e-6, 0.01, 0.5, 0.96, 1.9])
    for weights, amounts in samples():
        sums = terms(weights, amounts).sum(axis=0)
        exact = np.log1p(stakes[:, None] * weights * amounts).sum(axis=1)
        assert (plain_bound(sums, stakes) <= exact + 1e-9).all()
        for centre in (0.05, 0.5, 0.8, 1.0):
            scaled = stakes[:-1] / max(centre, 1 - centre)
            exact = np.log1p(scaled[:, None] * weights * (amounts - centre)).sum(axis=1)
            assert (centred_bound(sums, scaled, centre) <= exact + 1e-9).all()


@pytest.mark.parametrize("stake", [-0.96, 0.3])
def test_a_fixed_price_and_sales_at_the_cap_lose_nothing_to_the_bound(stake):
    exact = 70 * np.log1p(0.2 * stake) + 5 * np.log1p(stake)
    assert plain_bound(sold(70, 0.2) + sold(5, 1) + sold(900, 0), stake) == pytest.approx(exact)


@either_feedback
@pytest.mark.parametrize("payout", [1, 1.02, 1.9])
def test_the_wealth_that_is_read_never_exceeds_the_documented_mixture(payout, explicit):
    stakes, shares = np.geomspace(0.01, 0.96, 7), np.array([1, 1, 1, 1, 1, 2, 3]) / 10
    data = list(samples(100))
    for (w, x), (v, y) in zip(data[::2], data[1::2], strict=True):
        exact = 0
        for centre, share in [(0, 0.8), *((n / 20, 0.01) for n in range(1, 21))]:
            s = stakes[:, None] / max(centre, 1 - centre)
            won, lost = 1 + s * w * (payout * x - centre), 1 - s * v * (y - centre)
            exact += share * shares @ (won.prod(axis=1) * lost.prod(axis=1))
        own, theirs = terms(w, x).sum(axis=0), terms(v, y).sum(axis=0)
        read = verdict._AmountBets(explicit)._log_wealth(own, theirs, stakes, payout)
        assert read <= np.log(exact) + 1e-9


@either_feedback
def test_nothing_is_said_without_a_rival_or_without_evidence(explicit):
    for arms in ([sold(1e6, 0.5)], [sold(0, 0)] * 2, [sold(1e6, 0)] * 2, [sold(3, 1), sold(3, 0)]):
        assert said(arms, explicit=explicit) == RUNNING


@either_feedback
@pytest.mark.parametrize("amount", [1e-6, 0.3, 1.0])
def test_huge_sums_give_each_verdict(amount, explicit):
    best, near, far = (sold(1e15, amount * share) for share in (1, 0.99, 0.9))
    assert said([far, best], explicit=explicit) == (Status.WINNER, 1)
    assert said([near, best], explicit=explicit) == EQUIVALENT
    assert said([near, best], margin=0, explicit=explicit) == (Status.WINNER, 1)
    assert said([best, best], margin=0.0001, explicit=explicit) == EQUIVALENT


@either_feedback
def test_what_rounding_leaves_of_a_full_refund_is_nothing(explicit):
    rng, zeros = np.random.default_rng(0), sold(500, 0)
    for dust in rng.normal(0, 1e-13, (20, WIDTH)):
        assert said([zeros + dust, zeros], explicit=explicit) == RUNNING
        assert said([zeros + dust, sold(500, 0.1)], explicit=explicit) == (Status.WINNER, 1)


def test_silent_zeros_do_not_favour_the_arm_with_the_larger_sales():
    arms = [sold(400, 0.8), sold(640, 0.5)]
    assert said(arms) == RUNNING
    assert said(arms, explicit=True) == (Status.WINNER, 0)


def test_nor_do_zeros_that_are_reported_later_than_sales():
    """Of 50,000 decisions each, three in five have had their zero."""
    arms = [sold(500, 0.8) + sold(29_700, 0), sold(10_000, 0.04) + sold(24_000, 0)]
    assert said(arms, explicit=True) == RUNNING


def test_the_better_score_wins_even_with_the_smaller_total():
    assert said([sold(1050, 0.8), sold(1000, 0.83)], explicit=True) == (Status.WINNER, 1)


def test_pausing_keeps_the_evidence_and_never_lowers_the_bar():
    rival, beaten, nothing = sold(1000, 0.1), sold(200, 0.1), sold(0, 0)
    leads = (sold(count, 0.1) for count in range(1000, 1300))
    lead = next(each for each in leads if said([each, rival, beaten]) == (Status.WINNER, 0))
    assert said([lead, rival, beaten], [nothing, nothing, None]) == (Status.WINNER, 0)
    assert said([lead, rival, lead], [nothing, nothing, None]) == RUNNING
    assert said([nothing] * 3, [2 * lead, rival, None], [nothing] * 3) == RUNNING


def test_equivalent_needs_every_pair():
    low, middle, high = (sold(1e9, 0.1 * share) for share in (0.985, 1, 1.015))
    assert said([middle, low, middle]) == said([middle, middle, high]) == EQUIVALENT
    assert said([middle, low, high]) == (Status.WINNER, 2)


def test_equal_means_rarely_get_a_winner_and_would_without_the_weights(monkeypatch):
    def winners():
        case = Case((RARE_LARGE, FREQUENT_SMALL), "auto", 0.1, drifts=True, batches=40)
        return ever(first_said(play(case, 100, seed=0), 0, Status.WINNER, explicit=True))

    assert winners() <= 0.05
    monkeypatch.setattr(amount_traffic, "weigh", np.ones_like)
    assert winners() > 0.5


def test_late_refunds_make_a_false_winner_unless_decisions_settle():
    def winners(settles):
        arms = Arm(0.05, np.array([0.1])), Arm(0.1, np.array([0.1]), refunded=0.5)
        sums = play(Case(arms, batches=40, refund_delay=8, settles=settles), 100, seed=0)
        return ever(first_said(sums, 0, Status.WINNER, explicit=False))

    assert winners(settles=True) <= 0.05 < 0.9 < winners(settles=False)


def test_equivalent_is_said_of_equal_scores_and_rarely_beyond_the_margin():
    def share(mean):
        case = Case((scores(0.8, 0.03), scores(mean, 0.15)), horizon=4000, batches=20)
        return ever(first_said(play(case, 100, seed=0), 0.05, Status.EQUIVALENT, explicit=True))

    assert share(0.8401) <= 0.05 < 0.9 < share(0.8)


def test_an_even_split_finds_the_better_arm_in_useful_time():
    arms = tuple(Arm(rate, LOGNORMAL_ORDERS).times(1 / 500) for rate in (0.05, 0.065))
    sums = play(Case(arms, horizon=40_000, batches=40), 100, seed=0)
    assert np.median(first_said(sums, 0.02, Status.WINNER, arm=1, explicit=False)) <= 35
    assert ever(first_said(sums, 0.02, Status.WINNER, arm=0, explicit=False)) == 0
