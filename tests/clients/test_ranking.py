"""Ranked lists, and arms that come and go."""

import secrets
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pytest

from banditd_client import InvalidRequest, NoEligibleArm, Rank, UnknownExperiment, Unreachable
from tests.processes import free_port

ANY = {"fallback_on": "any_error"}


@pytest.fixture
def client(connect, agent_url):
    return connect(agent_url, timeout=30)


@pytest.fixture
def name(client):
    name = f"client-ranking-{secrets.token_hex(4)}"
    client.create_experiment(name, [{"name": a, "payload": a.upper()} for a in "abcd"], positions=3)
    yield name
    client.delete_experiment(name)


def placed(decisions):
    return [(each.position, each.arm, each.payload, each.fallback) for each in decisions]


def test_a_list_is_kept_by_its_unit_and_observed_by_id_or_by_arm(client, name):
    first, second, third = shown = client.rank(name, unit=7, fallback=["x"])
    assert placed(shown) == [(at, d.arm, d.arm.upper(), False) for at, d in enumerate(shown, 1)]
    assert placed(client.rank(name, unit="7", count=np.int64(2))) == placed([first, second])
    assert client.choose(name, unit=7).position == 1
    client.observe(first, 0)
    client.observe(experiment=name, unit=7, arm=second.arm, reward=1)
    client.cancel(experiment=name, unit=7, arm=third.arm)
    rows = client.read_log(name).rows
    assert [(row["position"], row["reward"], row["status"]) for row in rows] == [
        (1, 0, "observed"),
        (2, 1, "observed"),
        (3, None, "cancelled"),
    ]


def test_a_batch_answers_each_item_in_its_place(client, name):
    short, mistaken, unsendable, covered, hidden, whole = client.rank_batch(
        [
            Rank(name, eligible={"b"}),
            Rank(name, count=4, fallback=["x"]),
            Rank(name, unit=object(), fallback=[], **ANY),
            Rank(name, count="two", fallback=["x", "y", "z"], **ANY),
            Rank("client-ranking-missing", fallback=[], **ANY),
            Rank(name),
        ]
    )
    assert placed(short) == [(1, "b", "B", False)]
    assert isinstance(mistaken, InvalidRequest)
    assert (unsendable, hidden) == ([], [])
    assert [each.arm for each in covered] == ["x", "y", "z"]
    assert len(whole) == 3


def test_an_outage_gives_the_fallback_list_whose_clicks_go_nowhere(connect, caplog):
    client = connect(f"http://127.0.0.1:{free_port()}", retries=0)
    shown = client.rank("front", count=2, fallback={"x": 1, "y": 2, "z": 3})
    assert placed(shown) == [(1, "x", 1, True), (2, "y", 2, True)]
    assert shown[0].decision_id != shown[1].decision_id
    assert client.observe(shown[1].decision_id, 1).status == "ignored"
    lists = client.rank_batch([Rank("front", fallback=("x",))] * 2)
    assert list(map(placed, lists)) == [[(1, "x", None, True)]] * 2
    assert client.rank("front", fallback=[]) == []
    assert [each.partition(" for ")[0] for each in caplog.messages] == [
        f"serving the fallback {arms}" for arms in ("'x', 'y'", "'x'", "of no arms")
    ]
    with pytest.raises(Unreachable):
        client.rank_batch([Rank("front", fallback=["x"]), Rank("front")])


@pytest.mark.parametrize("fallback", ["ab", ["a", "a"], [1], [["a"]], iter(["a"])])
def test_a_mistaken_fallback_is_refused_before_any_outage(client, fallback):
    with pytest.raises(TypeError, match="distinct arms"):
        client.rank("front", fallback=fallback)


def test_with_every_arm_gone_only_any_error_falls_back(client, name):
    shown = client.rank(name)
    state = client.update_experiment(name, arms=[{"name": a, "removed": True} for a in "abcd"])
    assert state["arms"] == []
    assert client.observe(shown[0], 1).status == "ignored"
    with pytest.raises(NoEligibleArm):
        client.rank(name, fallback=["x"])
    assert placed(client.rank(name, fallback=["x"], **ANY)) == [(1, "x", None, True)]


def test_an_expiry_is_an_aware_datetime_or_the_states_own_text(client, name):
    def expiries(**times):
        arms = [{"name": arm, "expires_at": time} for arm, time in times.items()]
        return {
            a["name"]: a["expires_at"] for a in client.update_experiment(name, arms=arms)["arms"]
        }

    noon = datetime(2099, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    found = expiries(a=noon, b=datetime.now(UTC) - timedelta(days=1))
    assert (datetime.fromisoformat(found["a"]), "b" in found) == (noon, False)
    assert expiries(a=None, c=found["a"]) == {"a": None, "c": found["a"], "d": None}
    with pytest.raises(TypeError, match="expires_at of 'a' must be a datetime"):
        expiries(a=date(2099, 1, 1))

    other, naive = f"{name}-other", noon.replace(tzinfo=None)
    with pytest.raises(ValueError, match="expires_at of 'a' has no time zone"):
        client.create_experiment(other, [{"name": "a", "expires_at": naive}])
    with pytest.raises(UnknownExperiment):
        client.get_experiment(other)
    state = client.create_experiment(other, iter([{"name": "a", "expires_at": noon}, "b"]))
    assert [arm["expires_at"] for arm in state["arms"]] == [found["a"], None]
    assert client.choose(other).position is None
    client.delete_experiment(other)
