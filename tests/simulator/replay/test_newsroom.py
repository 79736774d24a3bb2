from datetime import UTC, datetime, timedelta

import pytest

from banditd_client import Client
from simulator.replay import newsroom
from simulator.replay.newsroom import EXPOSURE, STORIES, Newsroom

DAY = 86_400


@pytest.fixture
def client(agent_url, monkeypatch):
    monkeypatch.setattr(newsroom, "PUBLISH_SECONDS", DAY)  # nothing expires under the test
    with Client(agent_url, timeout=30) as client:
        yield client


def test_the_agent_learns_what_the_demo_says(client, monkeypatch):
    monkeypatch.setattr(newsroom, "READERS_PER_TICK", 250)
    room = Newsroom(client, "newsroom-learns", seed=1)
    for tick in range(12):
        room.tick(tick)
    state = client.get_experiment("newsroom-learns")
    assert state["exposure"] == pytest.approx(EXPOSURE, abs=0.15)
    assert max(state["arms"], key=lambda arm: arm["belief"]["mean"])["name"].startswith("storm-")


def test_a_story_is_published_as_each_expires_whatever_is_done_in_the_dashboard(client):
    name = "newsroom-turnover"
    room = Newsroom(client, name)

    def days_left():
        times = [each["expires_at"] for each in client.get_experiment(name)["arms"]]
        left = (datetime.fromisoformat(each) - datetime.now(UTC) for each in times)
        return [round(each / timedelta(days=1)) for each in left]

    for now in (0, DAY, DAY + 1):
        room.tick(now)
    assert days_left() == [*range(1, STORIES + 1), STORIES]

    gone = [{"name": arm["name"], "removed": True} for arm in client.get_experiment(name)["arms"]]
    client.update_experiment(name, arms=gone)
    room.tick(DAY + 2)
    client.update_experiment(name, arms=["added"])
    room.tick(DAY + 3)
    [added] = client.get_experiment(name)["arms"]
    assert added["successes"] + added["failures"] == newsroom.READERS_PER_TICK
    client.delete_experiment(name)
    room.tick(2 * DAY)
