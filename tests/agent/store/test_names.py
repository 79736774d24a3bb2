"""A page of names reads about a page of names, and misses none that an older agent listed."""

import random
import time

import pytest

from agent.store.keys import SHARDS
from tests.agent.rig import body

HOUR_MS = 3_600_000


def shard(rig, name):
    return rig.store.state_key(name).partition("}")[0] + "}:"


def list_as_format_1_agents_do(rig, names, ends_in_ms):
    """With `ends_in_ms` None, take them off the list. These agents know nothing of its index."""
    now, pipeline = int(time.time() * 1000), rig.redis.pipeline(transaction=False)
    for name in names:
        key = shard(rig, name) + "fleeting"
        if ends_in_ms is None:
            pipeline.zrem(key, name)
        else:
            pipeline.zadd(key, {name: now + ends_in_ms})
        pipeline.zremrangebyscore(key, 0, now)
    pipeline.execute()


def names(rig, prefix="", after="", limit=100):
    return rig.run(rig.store.names(prefix, after, limit))


def forget_the_lists(rig):
    for key in rig.keys("*"):
        rig.redis.delete(key)


def names_sent(rig, monkeypatch, **query):
    real, sent = rig.store.link.run, []

    async def run(*arguments):
        reply = await real(*arguments)
        sent.extend(name for part in reply[1:] for name in part)
        return reply

    with monkeypatch.context() as patch:
        patch.setattr(rig.store.link, "run", run)
        names(rig, **query)
    return len(sent)


def test_a_page_fetches_a_few_names_from_each_shard(redis_rig, monkeypatch):
    rig, every = redis_rig, [f"n{number:05}" for number in range(20_000)]
    list_as_format_1_agents_do(rig, every, HOUR_MS)
    assert names(rig, after="n09999") == every[10_000:10_100]
    assert names_sent(rig, monkeypatch, after="n09999") <= 5 * SHARDS
    forget_the_lists(rig)


@pytest.mark.parametrize("limit", [1, 7, 100, 1000])
def test_pages_are_right_however_the_names_fall(redis_rig, limit):
    rig, rng = redis_rig, random.Random(limit)
    candidates = (f"{rng.choice('abc')}{number}" for number in range(30_000))
    crowded = [name for name in candidates if shard(rig, name) == shard(rig, "a")]
    every = sorted({*crowded, *(f"b{number}" for number in range(100))})
    list_as_format_1_agents_do(rig, every[::2], HOUR_MS)
    for name in every[1::2]:
        rig.redis.zadd(shard(rig, name) + "names", {name: 0})
    for prefix, after in [("", ""), ("b", ""), ("b", "a"), ("b", "b2"), ("", "c"), ("b", "c")]:
        wanted = [name for name in every if name.startswith(prefix) and name > after]
        assert names(rig, prefix, after, limit) == wanted[:limit]
    forget_the_lists(rig)


def test_an_older_agent_s_writes_are_noticed(rig):
    def listed():
        return names(rig, "n")

    a, b, c, d = [n for n in (f"n{k:04}" for k in range(2000)) if shard(rig, n) == shard(rig, "n")][
        :4
    ]
    rig.create(a, delete_after_idle_seconds=1000)
    list_as_format_1_agents_do(rig, [b], HOUR_MS)
    assert listed() == [a, b]
    # As many names as before, and then a write of our own.
    list_as_format_1_agents_do(rig, [b], None)
    list_as_format_1_agents_do(rig, [c], HOUR_MS)
    rig.create(d, delete_after_idle_seconds=1000)
    assert listed() == [a, c, d]
    list_as_format_1_agents_do(rig, [c], None)
    assert listed() == [a, d]
    rig.redis.delete(shard(rig, a) + "fleeting_names")
    assert listed() == [a, d]


def test_names_that_have_ended_do_not_use_up_a_page(rig):
    for number in range(5):
        rig.create(f"a{number}", delete_after_idle_seconds=1000)
    rig.create("b", delete_after_idle_seconds=5000)
    for key in rig.keys("*:fleeting"):
        for name in rig.redis.zrange(key, 0, -1):
            if name.startswith(b"a"):
                rig.redis.zadd(key, {name: 1})
    page = body(rig.get("/experiments", params={"limit": 1}))
    assert ([each["name"] for each in page["experiments"]], page["next_cursor"]) == (["b"], None)
    for number in range(5):
        rig.delete(f"/experiments/a{number}")
