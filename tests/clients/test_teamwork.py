import secrets
from uuid import uuid4

import pytest

from banditd_client import ChangedMeanwhile, Choose, NoAnswer, Rank, UnknownExperiment
from tests.proxy import Proxy


@pytest.fixture
def client(connect, agent_url):
    return connect(agent_url, timeout=30)


@pytest.fixture
def name():
    return f"team-{secrets.token_hex(4)}"


def test_listing_by_text_and_tags(client, name):
    client.create_experiment(f"{name}-a", ["a"], description="Größe & 50%", tags=["a&b", "web"])
    client.create_experiment(f"{name}-b", ["a"], tags=["web"])

    def found(**wanted):
        return [each["name"][-1] for each in client.list_experiments(name, **wanted)]

    assert found(search="größe & 5") == found(tag=iter(["web", "a&b"])) == ["a"]
    assert (found(tag="web"), found(tag="w")) == (["a", "b"], [])


def test_a_stale_etag_changes_nothing(client, name):
    stale = client.create_experiment(name, ["a"])["etag"]
    fresh = client.update_experiment(name, holdout=0.1, if_match=stale)["etag"]
    with pytest.raises(ChangedMeanwhile):
        client.update_experiment(name, holdout=0.2, if_match=stale)
    with pytest.raises(ChangedMeanwhile):
        client.delete_experiment(name, if_match=stale)
    for unusable in ("", "a\r\nb", {"etag": fresh}):
        with pytest.raises(ValueError, match="if_match must be"):
            client.delete_experiment(name, if_match=unusable)
    assert client.get_experiment(name)["etag"] == fresh
    client.delete_experiment(name, if_match=fresh)
    with pytest.raises(UnknownExperiment):
        client.get_experiment(name)


def test_a_login_keeps_the_decision_and_erasing_clears_the_log(client, name):
    client.create_experiment(name, ["a", "b"], positions=2, log_units=True)
    ids = [uuid4() for _ in range(5)]
    shown = [each.decision_id for each in client.rank(name, unit=ids[0])]
    handed = [
        client.rank(name, unit=ids[1], previous_unit=ids[0])[0],
        client.rank_batch([Rank(name, unit=ids[2], previous_unit=ids[1])])[0][0],
        client.choose(name, unit=ids[3], previous_unit=ids[2]),
        client.choose_batch([Choose(name, unit=ids[4], previous_unit=ids[3])])[0],
    ]
    assert {each.decision_id for each in handed} == {shown[0]}
    client.observe(shown[0], 1)
    row = client.read_log(name).rows[0]
    assert row["unit"] == str(ids[4])
    assert row["observed_at"] >= row["time"]
    assert client.erase_unit(ids[4]) == [name]
    assert client.read_log(name).rows[0]["unit"] is None


def test_after_a_lost_reply(connect, agent_url, client, name):
    etag = client.create_experiment(name, ["a"], log_units=True)["etag"]
    first = client.choose(name, unit=f"{name}-cookie")
    with Proxy(int(agent_url.rpartition(":")[2])) as proxy:
        unlucky = connect(f"http://127.0.0.1:{proxy.port}", timeout=30)
        proxy.drop()
        with pytest.raises(NoAnswer):  # and not ChangedMeanwhile, which would blame a colleague
            unlucky.update_experiment(name, holdout=0.1, if_match=etag)
        proxy.drop()
        handed = unlucky.choose(name, unit=name, previous_unit=f"{name}-cookie")
        proxy.drop()
        unlucky.erase_unit(name)
    assert (proxy.dropped, handed.decision_id) == (3, first.decision_id)
    assert client.get_experiment(name)["holdout"] == 0.1
    assert [row["unit"] for row in client.read_log(name).rows] == [None]
