"""The ledger for amounts."""

import json
import random
from decimal import Decimal

import pytest

from agent.model.decision_id import LONGEST
from tests.agent.rig import NAME, outcome, refusal
from tests.agent.shop import at, by_id, by_unit, money, open_shop, tell

INVALID = (422, "invalid_request")


def test_orders_and_refunds_add_up_and_move_the_decision_between_the_counts(rig):
    open_shop(rig, arms=["a"])
    decision = rig.choose()
    for reward, event, total, counted, capped, count in [
        (19.99, "order 1", 19.99, 19.99, 0, "successes"),
        (600, "order 2", 619.99, 500, 1, "successes"),
        (-600, "refund 2", 19.99, 19.99, 0, "successes"),
        (-19.99, "refund 1", 0, 0, 0, "failures"),
        (-5, "goodwill", -5, 0, 0, "failures"),
        (505, None, 500, 500, 0, "successes"),
    ]:
        request = by_id(decision, reward, event)
        assert tell(rig, request, request) + tell(rig, request) == ["recorded", *2 * ["duplicate"]]
        amount = rig.state()["arms"][0]["amount"]
        assert amount == {"total": total, "counted": counted, "capped": capped}
        assert rig.totals() == {"decisions": 1, count: 1}
    assert rig.posterior() == (2, 1)


@pytest.mark.parametrize("cap", [1e-6, 0.07, 1, 500, 12345.678, 1e12])
def test_totals_are_exact_at_any_cap(redis_rig, cap):
    open_shop(redis_rig, cap, arms=["a"])
    step = min(Decimal("0.01"), Decimal(1).scaleb(Decimal(repr(cap)).adjusted() - 6))
    generator, requests, total, counted = random.Random(1), [], 0, 0
    for decision in redis_rig.choose_many(50):
        amounts = [step * generator.randint(-(10**6), 10**7) for _ in range(4)]
        requests += [by_id(decision, float(each), i) for i, each in enumerate(amounts)]
        total += sum(amounts)
        counted += min(max(sum(amounts), 0), Decimal(repr(cap)) // step * step)
    generator.shuffle(requests)
    largest = float(Decimal(repr(cap)) * 10**6)
    requests += [by_id(decision, largest, "huge"), by_id(decision, -largest, "its refund")]
    assert set(tell(redis_rig, *requests)) == {"recorded"}
    assert (money(redis_rig), money(redis_rig, "counted")) == ([float(total)], [float(counted)])


def test_an_event_that_is_sent_again_with_another_amount_is_refused(rig):
    open_shop(rig, arms=["a"])
    decision = rig.choose()
    assert tell(rig, by_id(decision, 5, "x"), by_id(decision, 0)) == ["recorded"] * 2
    others = [by_id(decision, 6, "x"), by_id(decision, 6), by_id(decision, None, "x")]
    assert tell(rig, *others, by_id(decision, None)) == ["conflicting_reward"] * 4
    assert "5" in rig.post("/observe", others[0]).json()["error"]["message"]
    assert money(rig) == [5]


def test_a_plain_zero_is_the_event_with_no_id_and_stores_nothing(rig):
    open_shop(rig, arms=["a"])
    decision = rig.choose()
    assert tell(rig, by_id(decision, 0)) + tell(rig, by_id(decision, 0.0), by_id(decision, 1)) == [
        "recorded",
        "duplicate",
        "conflicting_reward",
    ]
    assert rig.keys("*:totals:*") == []
    assert tell(rig, by_id(decision, 7, "late order"), by_id(decision, 0)) == [
        "recorded",
        "duplicate",
    ]
    assert rig.totals() == {"decisions": 1, "successes": 1}


def test_a_cancelled_decision_takes_no_event_and_a_resent_cancel_spares_the_next(rig):
    open_shop(rig, arms=["a"])
    first = rig.choose(unit="u")
    assert tell(rig, by_unit(None, "bot"), by_id(first, None), by_id(first, 5, "x")) == [
        "recorded",
        "duplicate",
        "conflicting_reward",
    ]
    rig.choose(unit="u")
    assert tell(rig, by_unit(None, "bot"), by_unit(5, "x")) == ["duplicate", "recorded"]
    assert rig.totals() == {"decisions": 2, "cancelled": 1, "successes": 1}


def two_visits(rig, **settings):
    """A unit's decisions for a and then for b."""
    open_shop(rig, sticky_seconds=1, **settings)
    first = rig.choose(unit="u", eligible=["a"])
    assert tell(rig, by_id(first, 30, "sale")) == ["recorded"]
    rig.advance(600)
    return first, rig.choose(unit="u", eligible=["b"])


def test_an_event_belongs_to_its_unit_on_either_route(rig):
    _, second = two_visits(rig)
    other = rig.choose(unit="v", eligible=["b"])
    resent = [by_unit(30, "sale"), by_id(second, 30, "sale")]
    assert tell(rig, *resent, by_unit(30, "next"), by_id(other, 1, "sale")) == [
        *["duplicate"] * 2,
        *["recorded"] * 2,
    ]
    assert money(rig) == [30, 31]


def test_a_refund_goes_to_its_sale(rig):
    _, second = two_visits(rig)
    refund = by_unit(-10, "r1", refund_of="sale")
    assert tell(
        rig,
        by_unit(-10, "r1"),
        by_unit(-10, "r1", refund_of="unknown"),
        by_unit(-10, "r1", unit="v", refund_of="sale"),
        refund | {"arm": "b"},
        refund | {"occurred_at": at(rig.now() - 1000)},
        refund | {"arm": "a"},
        by_unit(-1, "r2", refund_of="r1"),
        by_id(second, -5, "r2", refund_of="sale"),
        by_unit(-5, "r2"),
    ) == [
        "invalid_request",
        "unknown_decision",
        "unknown_decision",
        "arm_mismatch",
        "invalid_request",
        "recorded",
        "unknown_decision",
        "recorded",
        "duplicate",
    ]
    assert money(rig) == [15, 0]


def test_by_id_a_refund_may_come_before_its_sale(rig):
    open_shop(rig, arms=["a"])
    decision = rig.choose()
    assert tell(rig, by_id(decision, -10, "r", refund_of="sale")) == ["recorded"]
    assert tell(rig, by_id(decision, 30, "sale")) == ["recorded"]
    assert (money(rig), rig.totals()) == ([20], {"decisions": 1, "successes": 1})


def test_by_unit_an_amount_with_no_id_may_be_an_earlier_decisions(rig):
    first, _ = two_visits(rig)
    assert (
        tell(rig, by_id(first, 8), by_unit(8), by_unit(9), by_unit(9))
        == [
            "recorded",
            "duplicate",
        ]
        * 2
    )
    assert money(rig) == [38, 9]


def test_a_time_picks_the_decision_of_then(rig):
    two_visits(rig)
    assert tell(rig, by_unit(4, "second order", occurred_at=at(rig.now() - 1))) == ["recorded"]
    assert money(rig) == [34, 0]


def test_an_event_is_known_for_as_long_as_its_decision_is_open(redis_rig):
    rig = redis_rig
    open_shop(rig, arms=["a"], window_seconds=5000)
    rig.advance(5000 - rig.now() % 5000 - 99)  # a cohort has just begun, and a window is to end
    decision = rig.choose()
    assert tell(rig, by_id(decision, 5, "x")) == ["recorded"]
    for wait in (5000, 97, 1):
        rig.advance(wait)
        assert tell(rig, by_id(decision, 5, "x")) == ["duplicate"]
    assert money(rig) == [5]


def test_the_window_ends_events_and_frees_their_totals(rig):
    # Events are kept for one to two stretches of a window and a span. Start one, to get the most.
    rig.advance(1021 - rig.now() % 1020)
    two_visits(rig, window_seconds=1000)
    assert rig.keys("*:totals:*")
    rig.advance(450)
    late = by_unit(-30, "r", refund_of="sale")
    assert tell(rig, late, by_unit(30, "sale")) == ["decision_expired", "duplicate"]
    assert (rig.keys("*:totals:*"), money(rig)) == ([], [30, 0])


def test_a_decision_with_no_amount_stores_what_a_binary_one_does(redis_rig):
    def stored(**settings):
        redis_rig.create(feedback="successes_only", **settings)
        redis_rig.observe(redis_rig.choose(), 1, event_id="an early order")
        keys = set(redis_rig.keys())
        for unit in range(20):
            redis_rig.choose(unit=unit)
        kinds = {key.split(":")[3] for key in set(redis_rig.keys()) - keys}
        redis_rig.clear()
        return kinds

    assert stored(reward_type="amount", reward_cap=5) <= stored() - {"owners"}


@pytest.mark.parametrize(
    "fields",
    [
        '"reward": NaN',
        '"reward": Infinity',
        '"reward": 1e999',
        f'"reward": 1{"0" * 400}',
        '"reward": "19.99"',
        '"reward": true',
        '"reward": [1]',
        '"reward": 500000000.01',
        '"reward": -500000001, "event_id": "r"',
        '"reward": -1, "refund_of": "sale"',
        '"reward": -1, "event_id": "sale", "refund_of": "sale"',
        '"reward": 1, "event_id": "r", "refund_of": "sale"',
        '"cancel": true, "event_id": "r", "refund_of": "sale"',
    ],
    ids=lambda fields: fields[:60],
)
def test_a_bad_amount_changes_nothing(redis_rig, fields):
    open_shop(redis_rig)
    decision_id, before = json.dumps(redis_rig.choose()["decision_id"]), redis_rig.dump()
    answer = redis_rig.post("/observe", content=f'{{"decision_id": {decision_id}, {fields}}}')
    assert refusal(answer) == INVALID
    assert redis_rig.dump() == before


def test_the_101st_event_changes_nothing(redis_rig):
    open_shop(redis_rig, arms=["a"])
    decision = redis_rig.choose()
    assert set(tell(redis_rig, *(by_id(decision, 1, i) for i in range(100)))) == {"recorded"}
    before = redis_rig.dump()
    answer = redis_rig.post("/observe", by_id(decision, 1, 100))
    assert refusal(answer) == INVALID
    assert "100 events" in answer.text
    assert redis_rig.dump() == before
    assert tell(redis_rig, by_id(decision, 1, 99)) == ["duplicate"]


def test_racing_workers_count_each_event_once(rig):
    open_shop(rig, arms=["a"])
    decision, workers = rig.choose(unit="u"), [rig, rig.worker()]
    requests = [each for i in range(10) for each in (by_id(decision, 0.1, i), by_unit(0.1, i))]
    answers = rig.together(
        [worker.send("POST", "/observe", each) for each in requests for worker in workers]
    )
    assert [outcome(each.json()) for each in answers].count("recorded") == 10
    assert money(rig) == [1]


def test_an_id_shows_nothing_of_its_unit_and_cannot_be_altered(redis_rig):
    name = "n" * 64
    redis_rig.create(name, reward_type="amount", reward_cap=5)
    ids = [redis_rig.choose(name, unit="u", eligible=[arm])["decision_id"] for arm in "abb"]
    assert ids[1] == ids[2]
    assert len(ids[0]) <= LONGEST
    assert ids[0][-32:-24] != ids[1][-32:-24]
    altered = [
        ids[0][:at] + other + ids[0][at + 1 :]
        for at in range(65, len(ids[0]))
        for other in ("B" if ids[0][at] == "A" else "A", "=")
    ]
    assert set(redis_rig.observe_many(altered)) == {"unknown_decision"}


def test_binary_experiments_refuse_amounts(redis_rig):
    redis_rig.create()
    decision = redis_rig.choose()
    requests = [by_id(decision, 0.5), by_id(decision, 0, "r", refund_of="sale")]
    assert tell(redis_rig, *requests) == ["invalid_request"] * 2


def test_amounts_need_a_key(redis_rig):
    open_shop(redis_rig, public_observe=True)
    decision, guarded = redis_rig.choose(), redis_rig.worker(app_key="k" * 32)
    for reward in (0, 1, 19.99, None):
        answer = guarded.post("/observe", by_id(decision, reward))
        assert refusal(answer) == (401, "unauthorized")
        assert "amounts" in answer.text


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"reward_cap": None}, "reward_cap"),
        ({"reward_cap": 0}, "reward_cap"),
        ({"reward_type": "binary"}, "reward_cap"),
        ({"reward_type": "binary", "reward_cap": None, "settle_seconds": 5}, "settle_seconds"),
        ({"settle_seconds": 61, "window_seconds": 60}, "settle_seconds"),
        ({"policy": {"name": "optimal", "horizon": 5}}, "policy"),
        ({"arms": [{"name": "a", "imported": {"successes": 1, "failures": 1}}]}, "imported"),
    ],
)
def test_settings_that_cannot_hold_are_refused(redis_rig, settings, named):
    request = {"name": NAME, "arms": ["a", "b"], "reward_type": "amount", "reward_cap": 5}
    answer = redis_rig.post("/experiments", request | settings)
    assert refusal(answer) == INVALID
    assert answer.json()["error"]["message"].startswith(named)


def test_the_cap_and_the_wait_are_fixed(redis_rig):
    open_shop(redis_rig)
    for change in ({"reward_cap": 6}, {"settle_seconds": 5}, {"reward_cap": None}):
        assert refusal(redis_rig.patch(f"/experiments/{NAME}", change)) == INVALID
    assert redis_rig.update(reward_cap=500, reward_type="amount")["reward_cap"] == 500
