from decimal import Decimal

import pytest

from tests.chaos.ledger import Decision, Ledger, Report


@pytest.fixture
def ledger():
    """A success, a failure and an open decision, and one choose in doubt."""
    ledger = Ledger()
    for rewards in ([1], [0], []):
        tell(ledger, rewards)
    ledger.doubt("e")
    return ledger


def tell(ledger, rewards):
    decision = Decision("e", None, "id", "a")
    decision.reports = [Report(decision, reward) for reward in rewards]
    ledger.chose(decision)
    for report in decision.reports:
        ledger.observed(report)


def states(reward_type="binary", **changes):
    arm = {"decisions": 3, "successes": 1, "failures": 1, "pending": 1, "cancelled": 0}
    arms = [{"name": "a", "expired": 0, "active": True} | arm | changes]
    return [{"name": "e", "reward_type": reward_type, "arms": arms}]


def test_a_choose_in_doubt_may_have_counted_or_not(ledger):
    assert ledger.check(states()) == []
    assert ledger.check(states(decisions=4, pending=2)) == []


@pytest.mark.parametrize("lossy", [False, True])
@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"successes": 0, "pending": 2}, "successes is 0, and 1 was"),
        ({"failures": 2, "pending": 0}, "failures is 2, and 1 was"),
        ({"cancelled": 1, "pending": 0}, "cancelled is 1, and 0 was"),
        ({"decisions": 2, "pending": 0}, "decisions is 2, and 3 was"),
        ({"decisions": 5, "pending": 3}, "2 decisions unacknowledged, 1 in doubt"),
        ({"active": False}, "paused or dropped"),
        ({"pending": 2}, "do not add up"),
        ({"successes": 3, "pending": -1}, "do not add up"),
    ],
)
def test_each_wrong_count_is_found(ledger, changes, problem, lossy):
    assert problem in ledger.check(states(**changes), lossy)[0]


@pytest.mark.parametrize("figure", ["total", "counted", "capped"])
def test_money_must_match_to_the_last_digit(figure):
    ledger = Ledger()
    for rewards in (["-0.1", "100.3"], ["19.99", "-19.99", "-5"], []):
        tell(ledger, map(Decimal, rewards))
    money = {"total": Decimal("95.2"), "counted": 100, "capped": 1}
    assert ledger.check(states("amount", amount=money)) == []
    money[figure] += Decimal("1e-12")
    (problem,) = ledger.check(states("amount", amount=money))
    assert f"{figure} is" in problem


@pytest.mark.parametrize(
    ("decisions", "arms", "problems"),
    [(3, {"a"}, 0), (4, {"a"}, 0), (2, {"a"}, 1), (5, {"a"}, 1), (3, {"a", "b"}, 1)],
)
def test_turnover_must_keep_the_total_and_the_arms(ledger, decisions, arms, problems):
    assert len(ledger.check_turnover(states()[0], decisions, arms)) == problems


@pytest.mark.parametrize(("units", "problems"), [("uvw", 0), ("uv", 1), ("xvw", 1)])
def test_the_log_must_have_each_decision_and_its_unit(ledger, units, problems):
    ledger.units[0] = "u"
    rows = [{"decision": index, "unit": unit} for index, unit in enumerate(units)]
    assert len(ledger.check_log(states()[0], rows)) == problems


def test_only_a_lossy_store_may_forget(ledger):
    ledger.setback("unknown")
    assert ledger.check(states(), lossy=True) == []
    assert ledger.check(states()) == ["unknown (1 times)"]
