"""Beliefs, the verdict, the lift, the history, the log and warnings, in money."""

import json
import random

import numpy as np
import pytest

from policies.amounts.verdict import terms
from policies.registry import POLICIES
from tests.agent.rig import NAME, body
from tests.agent.shop import by_id, by_unit, money, open_shop, tell

DAY = 86_400


@pytest.fixture
def rig(redis_rig):
    return redis_rig


def sell(rig, count, offers, seed=0, zeros=True, **fields):
    """`offers` has each arm's conversion and price. The result is the decisions that sold."""
    generator, sold, requests = random.Random(seed), [], []
    for decision in rig.choose_many(count, **fields):
        rate, price = offers[decision["arm"]]
        if generator.random() < rate:
            sold.append(decision)
            requests.append(by_id(decision, price, "sale"))
        elif zeros:
            requests.append(by_id(decision, 0))
    assert set(tell(rig, *requests)) <= {"recorded"}
    return sold


def means(rig):
    return [arm["belief"]["mean"] for arm in rig.state()["arms"]]


def codes(rig):
    return {each["code"] for each in rig.state()["warnings"]}


def stage(rig):
    return rig.run(rig.store.experiment(NAME).inspect())[1].kept.stage


OFFERS = {"a": (0.5, 10), "b": (0.25, 60)}


def test_beliefs_and_the_verdict_are_in_money_and_the_posterior_is_conversion(rig):
    open_shop(rig, 100, policy="random")
    sell(rig, 1000, OFFERS)
    state = rig.state()
    for arm, (rate, price) in zip(state["arms"], OFFERS.values(), strict=True):
        assert arm["belief"]["low"] < rate * price < arm["belief"]["high"] < 1.5 * rate * price
        assert arm["posterior"]["alpha"] == 1 + arm["successes"]
    assert [round(arm["probability_best"]) for arm in state["arms"]] == [1, 0]
    assert [round(arm["belief"]["probability_best"]) for arm in state["arms"]] == [0, 1]
    assert state["arms"][0]["belief"]["expected_loss"] == pytest.approx(10, abs=2)
    assert (state["verdict"]["status"], state["verdict"]["arm"]) == ("winner", "b")
    assert "refund" not in state["verdict"]["message"]


@pytest.mark.parametrize("policy", sorted(set(POLICIES) - {"optimal", "random"}))
def test_every_policy_follows_the_money(rig, policy):
    open_shop(rig, 100, policy="random", seed=1)
    sell(rig, 400, OFFERS)
    rig.update(policy=policy)
    assert sum(each["arm"] == "b" for each in rig.choose_many(50)) > 40


def test_the_verdicts_sums_are_those_of_the_final_totals(rig):
    open_shop(rig, 100, policy="greedy", warm_start=False, min_share=0.2)
    generator, expected = random.Random(2), np.zeros((2, 6))
    requests = []
    for decision in rig.choose_many(100):
        amounts = [generator.randint(-40, 80) for _ in range(generator.randint(0, 3))]
        requests += [by_id(decision, each, i) for i, each in enumerate(amounts)]
        if amounts:
            weight, counted = 0.2 / decision["propensity"], np.clip(sum(amounts) / 100, 0, 1)
            expected["ab".index(decision["arm"])] += terms(np.array(weight), counted)
    generator.shuffle(requests)
    tell(rig, *requests[:80])
    tell(rig, *requests[80:])
    assert stage(rig) == pytest.approx(expected)


def test_the_verdict_waits_for_refunds_if_it_is_told_to(rig):
    open_shop(rig, 100, policy="random", settle_seconds=7 * DAY, window_seconds=30 * DAY)
    sold = sell(rig, 1000, {"a": (0.3, 40), "b": (0.3, 80)})
    rig.advance(6.9 * DAY)
    assert "after 7 days" in rig.state()["verdict"]["message"]
    assert not stage(rig).any()
    tell(rig, *(by_id(each, -80, "refund") for each in sold if each["arm"] == "b"))
    rig.advance(0.5 * DAY)
    verdict, sums = rig.state()["verdict"], stage(rig)
    assert (verdict["arm"], "refund" in verdict["message"]) == ("a", False)

    sell(rig, 10, OFFERS)  # which folds the old bucket in, and starts another
    assert stage(rig) == pytest.approx(sums)
    tell(rig, by_id(next(each for each in sold if each["arm"] == "a"), -1, "late"))
    assert "1 refund came later" in rig.state()["verdict"]["message"]
    rig.advance(100 * DAY)
    assert stage(rig)[:, 0].sum() == pytest.approx(1010)


def test_without_a_wait_the_verdict_says_that_refunds_can_overturn_it(rig):
    open_shop(rig, 100, policy="random")
    tell(rig, by_id(sell(rig, 1000, OFFERS)[0], -1, "refund"))
    verdict = rig.state()["verdict"]
    assert verdict["status"] == "winner"
    assert "settle_seconds" in verdict["message"]


def test_pausing_a_loser_keeps_the_verdict(rig):
    open_shop(rig, 100, arms=["a", "b", "c"], policy="random")
    sell(rig, 1000, OFFERS | {"c": (0.1, 10)})
    state = rig.update(arms=[{"name": "c", "active": False}])
    assert (state["verdict"]["arm"], stage(rig).any()) == ("b", False)


def test_a_moved_units_orders_are_credited_to_its_draw(rig):
    open_shop(rig, 100, policy="random", feedback="successes_only", holdout=1)
    drawn = rig.choose(unit="u")["arm"]
    tell(rig, by_unit(10, "first"))
    rig.choose(unit="u", eligible=[other := "ab".replace(drawn, "")])
    tell(rig, by_unit(50, "second"), by_unit(-20, "refund", refund_of="second"))
    assert dict(zip("ab", money(rig), strict=True)) == {drawn: 10, other: 30}
    assert dict(zip("ab", stage(rig)[:, 1], strict=True)) == {drawn: pytest.approx(0.4), other: 0}


@pytest.mark.parametrize("named", [True, False])
def test_a_refund_reaches_its_sales_draw_after_the_unit_has_come_back(rig, named):
    open_shop(rig, 100, policy="random", holdout=1, sticky_seconds=60)
    first = rig.choose(unit="u")
    rig.choose(unit="moved", eligible=["ab".replace(rig.choose(unit="moved")["arm"], "")])
    tell(rig, by_unit(80, "sale"))
    rig.advance(100)
    rig.choose(unit="u")  # which leaves its first draw out from now on
    tell(rig, by_id(first, 15, "too late"), by_unit(-15, "its refund", refund_of="too late"))
    tell(rig, by_id(first, -50, "refund", refund_of="sale" if named else None))
    assert stage(rig)[:, 1].sum() == pytest.approx(0.3)
    assert rig.state()["lift"]["holdout"]["counted"] == 30


def test_a_verdict_does_not_rest_on_sales_that_were_refunded_after_a_pin(rig):
    open_shop(rig, 100, policy="random")
    sold = [each for each in sell(rig, 1000, OFFERS) if each["arm"] == "b"]
    rig.update(pinned="b")
    tell(rig, *(by_id(each, -60, "refund") for each in sold[:3]))
    assert rig.state()["verdict"]["arm"] == "b"
    tell(rig, *(by_id(each, -60, "refund") for each in sold[3:]))
    verdict = rig.state()["verdict"]
    assert (verdict["status"], verdict["arm"]) == ("running", None)
    assert "have been refunded" in verdict["message"]


def test_costs_sent_as_negative_rewards_and_a_public_observe_are_flagged(rig):
    open_shop(rig, 100)
    sell(rig, 100, {"a": (1, -5), "b": (1, -50)})
    assert codes(rig) == {"negative_totals"}
    rig.update(public_observe=True)
    assert codes(rig) == {"negative_totals", "amounts_need_key"}


def test_the_lift_is_in_money(rig):
    open_shop(rig, 100, holdout=0.5)
    for seed in range(4):
        sold = sell(rig, 1000, OFFERS, seed)
    tell(rig, *(by_id(each, -60, "refund") for each in sold[:20]))
    state = rig.state()
    lift, (policy, holdout) = state["lift"], (state["lift"][k] for k in ("policy", "holdout"))
    assert policy["counted"] + holdout["counted"] == sum(money(rig, "counted"))
    assert policy["successes"] + holdout["successes"] == rig.totals()["successes"]
    assert lift["relative"] == pytest.approx(policy["mean"] / holdout["mean"] - 1)
    assert 0 < lift["low"] < lift["relative"] < lift["high"] < 1
    assert lift["extra_amount"] > 0 > lift["extra_successes"]
    assert rig.update(holdout=0.1)["lift"]["policy"]["counted"] == 0


@pytest.mark.parametrize("half_life", [None, 60])
@pytest.mark.parametrize("feedback", ["explicit", "successes_only"])
def test_the_history_has_the_money_of_each_time(rig, feedback, half_life):
    open_shop(rig, 100, history_size=4, feedback=feedback, half_life_seconds=half_life)
    seen = [[0, 0]]
    for seed in range(6):
        sold = sell(rig, 40, OFFERS, seed)
        seen.append(money(rig))
        rig.advance(10)
    tell(rig, *(by_id(each, -60, "refund") for each in sold))
    points = body(rig.get(f"/experiments/{NAME}/history"))["points"]
    totals = [[arm["amount"]["total"] for arm in point["arms"]] for point in points]
    assert totals[-1] == money(rig)
    assert all(each in seen for each in totals[:-1])
    assert any(totals[-2])
    assert [arm["belief"]["mean"] for arm in points[-1]["arms"]] == pytest.approx(means(rig), 0.01)
    assert all(0 < arm["belief"]["mean"] < 100 for point in points for arm in point["arms"])
    (key,) = rig.keys("*:past_amounts")
    assert rig.redis.hlen(key) == len(points) - 1


def test_the_log_has_what_counts_and_the_total(rig):
    open_shop(rig, arms=["a"], feedback="successes_only", window_seconds=60)
    rig.choose()
    rig.advance(70)
    decisions = rig.choose_many(5)
    tell(rig, *map(by_id, decisions, (19.99, 700, -3, None)))
    header, *rows = (
        line.split(",") for line in rig.get(f"/experiments/{NAME}/log").text.splitlines()
    )
    assert (header[4], header[-1]) == ("reward", "total")
    assert [(row[4], row[5], row[-1]) for row in rows] == [
        ("0.0", "expired", "0.0"),
        ("19.99", "observed", "19.99"),
        ("500.0", "observed", "700.0"),
        ("0.0", "observed", "-3.0"),
        ("", "cancelled", ""),
        ("", "pending", ""),
    ]
    assert decisions[0]["decision_id"].startswith(rows[1][0])
    lines = rig.get(f"/experiments/{NAME}/log?format=jsonl").text.splitlines()
    assert [json.loads(line)["total"] for line in lines] == [0, 19.99, 700, -3, None, None]


def test_the_list_and_the_metrics_have_the_money(rig):
    open_shop(rig, arms=["a"])
    rig.observe(rig.choose(), 700)
    rig.create("clicks")
    clicks, shop = body(rig.get("/experiments"))["experiments"]
    assert shop["arms"][0]["amount"] == {"total": 700, "counted": 500, "capped": 1}
    assert "amount" not in clicks["arms"][0]
    assert "amount" not in rig.state("clicks")["arms"][0]
    assert 'banditd_arm_amount{arm="a",experiment="test"} 700.0' in rig.get("/metrics").text


def test_no_counter_falls_at_a_refund(rig):
    open_shop(rig, arms=["a"])
    decision, seen = rig.choose(), []
    for event, amount in enumerate((0, 9, -4, -5, 2)):
        rig.observe(decision, amount, event_id=event)
        lines = rig.get("/metrics").text.splitlines()
        values = {line.partition("{")[0]: line.split()[-1] for line in lines}
        series = ("successes_total", "failures_total", "conversions")
        seen.append([float(values[f"banditd_arm_{each}"]) for each in series])
    assert seen == [[0, 1, 0], [1, 1, 1], [1, 1, 1], [1, 2, 0], [2, 2, 1]]


def test_often_capped_takes_over_2_percent(rig):
    open_shop(rig, arms=["a"])
    decisions = rig.choose_many(100)
    tell(rig, *(by_id(each, 501 if i < 2 else 500, "sale") for i, each in enumerate(decisions)))
    assert codes(rig) == set()
    tell(rig, by_id(decisions[-1], 0.01, "more"))
    assert codes(rig) == {"often_capped"}


@pytest.mark.parametrize(
    ("rate", "zeros", "expected"),
    [(0.1, False, {"unreported_zeros"}), (0.1, True, set()), (1, False, set())],
)
def test_sales_with_no_zeros_are_flagged_and_scores_are_not(rig, rate, zeros, expected):
    open_shop(rig, 1)
    for seed in range(2):
        sell(rig, 1000, {"a": (rate, 0.8), "b": (rate, 0.7)}, seed, zeros)
    rig.observe(rig.choose(), 0)
    rig.advance(90)
    assert codes(rig) == expected


def test_rates_disagree_is_judged_on_money(rig):
    open_shop(rig, 100, policy="random")
    for day, (prices, busy) in enumerate([((80, 90), "a"), ((20, 25), "b")]):
        offers = {arm: (0.5, price) for arm, price in zip("ab", prices, strict=True)}
        sell(rig, 400, offers, day)
        sell(rig, 1000, offers, day, eligible=[busy])
        rig.advance(3600)
    assert "rates_disagree" in codes(rig)


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_half_life_fades_money_and_a_refund_takes_back_what_is_left(rig, from_the_start):
    open_shop(rig, 100, arms=["a"], half_life_seconds=100 if from_the_start else None)
    old = sell(rig, 300, {"a": (1, 80)})
    rig.update(half_life_seconds=100)
    rig.advance(100)
    sell(rig, 300, {"a": (1, 20)})
    assert means(rig) == pytest.approx([(80 * 0.5 + 20) / 1.5], rel=0.02)
    tell(rig, *(by_id(each, -80, "refund") for each in old))
    assert means(rig) == pytest.approx([20 / 1.5], rel=0.02)
    rig.update(half_life_seconds=None)
    assert means(rig) == pytest.approx([10], rel=0.02)


@pytest.mark.parametrize(("later", "eventual"), [(0, 20), (40, 40), (-30, 5)])
def test_a_young_arm_is_not_misjudged_for_what_has_yet_to_come(rig, later, eventual):
    """Half buy for 40 within minutes, and a day on each orders again, or gets a refund."""
    open_shop(rig, 100, feedback="successes_only", window_seconds=10 * DAY)

    def day_of(arm):
        buyers = rig.choose_many(600, eligible=[arm])[::2]
        rig.advance(120)
        tell(rig, *(by_id(each, 40, "sale") for each in buyers))
        return buyers

    buyers = day_of("a")
    rig.advance(DAY)
    assert set(tell(rig, *(by_id(each, later, "later") for each in buyers))) == {"recorded"}
    rig.advance(DAY)
    day_of("b")
    rig.advance(600)
    rig.choose_many(300, eligible=["b"])
    assert means(rig) == pytest.approx([eventual] * 2, rel=0.05)


@pytest.mark.parametrize("later", [-40, 40])
def test_one_old_decisions_refund_or_order_does_not_speak_for_all(rig, later):
    open_shop(rig, 100, policy="random", feedback="successes_only", window_seconds=30 * DAY)
    old = rig.choose_many(20)[0]
    rig.observe(old, 40)
    rig.advance(7 * DAY)
    for day in range(3):
        sell(rig, 1000, {"a": (0.1, 40), "b": (0.1, 40)}, day, zeros=False)
        rig.advance(DAY)
    before = means(rig)
    rig.observe(old, later, event_id="later")
    assert means(rig) == pytest.approx(before, rel=0.1)
