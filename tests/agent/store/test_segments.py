"""A long log, kept in segments, reads the same as one in a single list."""

import json
import random

import pytest

from tests.agent.rig import NAME

PATH = f"/experiments/{NAME}/log"


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr("agent.model.record.LONGEST_PLAIN_LOG", 20)
    monkeypatch.setattr("agent.store.formats.SEGMENT_SIZE", 8)
    monkeypatch.setattr("agent.reports.log.READ_ROWS", 13)


def rows(rig):
    lines = map(json.loads, rig.get(PATH, params={"format": "jsonl"}).text.splitlines())
    return [(row["decision"], row["reward"]) for row in lines]


def stored_format(rig):
    return int(rig.redis.hget(rig.store.state_key(NAME), "format"))


def test_any_traffic_and_change_of_size_keeps_the_latest_rows(rig):
    rng, size = random.Random(1), 15
    rig.create(log_size=size)
    rewards, kept, waiting, formats = {}, [], [], set()
    for _ in range(60):
        step = rng.random()
        if step < 0.15:
            size = rng.choice([0, 5, 20, 21, 50, 50])
            rig.update(log_size=size)
        elif step < 0.6:
            made = [each["decision_id"] for each in rig.choose_many(rng.randint(1, 12))]
            waiting += made
            kept += made
        elif waiting:
            rng.shuffle(waiting)
            due, waiting, reward = waiting[:7], waiting[7:], rng.randint(0, 1)
            rig.observe_many(due, reward)
            rewards |= dict.fromkeys(due, reward)
        kept = kept[max(0, len(kept) - size) :]
        assert rows(rig) == [(each.rpartition(".")[0], rewards.get(each)) for each in kept]
        formats.add(stored_format(rig))
    assert formats == {1, 2}


def test_no_list_grows_with_the_log(rig):
    rig.create(log_size=100)
    for _ in range(40):
        rig.choose_many(5)
    lengths = [rig.redis.llen(key) for key in rig.keys("*:log") + rig.keys("*:log:*")]
    assert (sum(lengths), max(lengths)) == (100, 10)


def test_the_format_falls_back_once_the_segments_have_gone(rig):
    rig.create(log_size=100)
    rig.choose_many(30)
    rig.update(log_size=10)
    assert (stored_format(rig), len(rows(rig))) == (2, 10)
    rig.choose_many(10)
    assert (stored_format(rig), rig.keys("*:log:*")) == (2, [])
    rig.update()
    assert (stored_format(rig), len(rows(rig))) == (1, 10)


def test_segments_go_with_an_idle_experiment(rig):
    rig.create(log_size=100, delete_after_idle_seconds=1000)
    for _ in range(3):
        rig.choose_many(9)
    assert len(rig.keys("*:log:*")) == 3
    assert all(0 < rig.redis.ttl(key) <= 1021 for key in rig.keys("*"))
