import pytest

from tests.chaos.ledger import Decision, Ledger


@pytest.fixture
def ledger():
    """A success, a failure and an open decision, and one choose in doubt."""
    ledger = Ledger()
    decisions = [Decision("e", None, "id", "a", reward) for reward in (1, 0, 1)]
    for decision in decisions:
        ledger.chose(decision)
    for decision in decisions[:2]:
        ledger.observed(decision)
    ledger.doubt("e")
    return ledger


def states(**changes):
    arm = {"decisions": 3, "successes": 1, "failures": 1, "pending": 1, "cancelled": 0}
    return [{"name": "e", "arms": [{"name": "a", "expired": 0} | arm | changes]}]


def test_a_choose_in_doubt_may_have_counted_or_not(ledger):
    assert ledger.check(states()) == []
    assert ledger.check(states(decisions=4, pending=2)) == []


@pytest.mark.parametrize("lossy", [False, True])
@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"successes": 0, "pending": 2}, "0 successes counted, 1 acknowledged"),
        ({"failures": 2, "pending": 0}, "2 failures counted, 1 acknowledged"),
        ({"cancelled": 1, "pending": 0}, "1 cancelled counted, 0 acknowledged"),
        ({"decisions": 2, "pending": 0}, "2 decisions counted, 3 acknowledged"),
        ({"decisions": 5, "pending": 3}, "2 decisions unacknowledged, 1 in doubt"),
        ({"pending": 2}, "do not add up"),
        ({"successes": 3, "pending": -1}, "do not add up"),
    ],
)
def test_each_wrong_count_is_found(ledger, changes, problem, lossy):
    assert problem in ledger.check(states(**changes), lossy)[0]


def test_only_a_lossy_store_may_forget(ledger):
    ledger.setback("unknown")
    assert ledger.check(states(), lossy=True) == []
    assert ledger.check(states()) == ["unknown (1 times)"]
