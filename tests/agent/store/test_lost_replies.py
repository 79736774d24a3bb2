"""Redis does the write, and its reply never arrives."""

from urllib.parse import urlsplit

import pytest

from agent.store.scripts import SCRIPTS
from tests.agent.rig import NAME, body, refusal, report
from tests.proxy import LONE_DONE, Proxy

ALWAYS = 1000


@pytest.fixture
def proxy(redis_url):
    with Proxy(urlsplit(redis_url).port) as proxy:
        yield proxy


@pytest.fixture
def unlucky(proxy, redis_rig):
    """A worker behind the proxy. Scripts are loaded, so that each call names its hash."""
    for name in ("save", "choose", "observe", "lone", "delete"):
        redis_rig.redis.script_load(SCRIPTS[name].plain.text)
    return redis_rig.worker(redis_url=f"redis://127.0.0.1:{proxy.port}/0")


def lose(proxy, script, times=2):
    proxy.drop(script.plain.sha, b"\r\nok\r\n", times)


def test_create_does_not_collide_with_itself(unlucky, proxy):
    lose(proxy, SCRIPTS["save"])
    assert unlucky.create()["name"] == NAME
    assert proxy.dropped == 2


@pytest.mark.parametrize("settings", [{}, {"seed": 3}, {"policy": "ucb1"}], ids=str)
def test_each_choose_counts_once(unlucky, proxy, settings):
    unlucky.create(**settings)
    decisions = []
    for count in (2, 3, 7, 100):
        lose(proxy, SCRIPTS["choose"])
        decisions += unlucky.choose_many(count)
    assert proxy.dropped == 8
    assert unlucky.observe_many(decisions) == ["recorded"] * 112
    assert unlucky.totals() == {"decisions": 112, "successes": 112}


def test_a_lone_choose_and_a_lone_observe_count_once(unlucky, proxy):
    unlucky.create()
    proxy.drop(SCRIPTS["lone"].plain.sha, LONE_DONE, ALWAYS)
    decisions = [unlucky.choose() for _ in range(3)]
    assert [unlucky.observe(each)["status"] for each in decisions] == ["duplicate"] * 3
    assert proxy.dropped == 6
    assert unlucky.totals() == {"decisions": 3, "successes": 3}


def test_a_seeded_stream_neither_skips_nor_repeats(redis_rig, unlucky, proxy):
    for name in (NAME, "undisturbed"):
        redis_rig.create(name, "abcdef", seed=3, policy="random")
    arms = []
    for _ in range(10):
        lose(proxy, SCRIPTS["choose"], 1)
        arms += [unlucky.choose()["arm"], redis_rig.choose()["arm"]]
    assert proxy.dropped == 10
    assert arms == [decision["arm"] for decision in redis_rig.choose_many(20, "undisturbed")]


def test_each_reward_counts_once(unlucky, proxy):
    unlucky.create()
    decisions = unlucky.choose_many(30)
    for part, reward in ((decisions[:15], 1), (decisions[15:25], 0), (decisions[25:], None)):
        lose(proxy, SCRIPTS["observe"])
        assert set(unlucky.observe_many(part, reward)) <= {"recorded", "duplicate"}
    assert proxy.dropped == 6
    assert unlucky.totals() == {"decisions": 30, "successes": 15, "failures": 10, "cancelled": 5}


def test_a_patch_applies_once_and_keeps_the_counts(unlucky, proxy):
    unlucky.create()
    unlucky.observe(unlucky.choose())
    lose(proxy, SCRIPTS["save"])
    assert [arm["name"] for arm in unlucky.update(arms=["c"])["arms"]] == ["a", "b", "c"]
    assert proxy.dropped == 2
    assert unlucky.totals() == {"decisions": 1, "successes": 1}


def test_delete_still_succeeds(redis_rig, unlucky, proxy):
    unlucky.create()
    unlucky.choose()
    lose(proxy, SCRIPTS["delete"])
    assert unlucky.delete(f"/experiments/{NAME}").status_code == 204
    assert proxy.dropped == 2
    assert redis_rig.keys() == []


def test_when_no_reply_ever_comes_the_request_was_applied_once(unlucky, proxy):
    unlucky.create(holdout=0.1)  # which lone.lua does not serve
    decision = unlucky.choose()
    lose(proxy, SCRIPTS["choose"], ALWAYS)
    assert refusal(unlucky.post("/choose", {"experiment": NAME})) == (503, "store_unavailable")
    lose(proxy, SCRIPTS["observe"], ALWAYS)
    assert refusal(unlucky.post("/observe", report(decision))) == (503, "store_unavailable")
    proxy.drop(times=0)
    assert body(unlucky.post("/observe", report(decision)))["status"] == "duplicate"
    assert unlucky.observe(unlucky.choose())["status"] == "recorded"
    assert unlucky.totals() == {"decisions": 3, "successes": 2, "pending": 1}


def test_when_no_reply_to_a_lone_request_ever_comes_it_was_applied_once(unlucky, proxy):
    unlucky.create()
    decision = unlucky.choose()
    proxy.drop(SCRIPTS["lone"].plain.sha, b"", ALWAYS)
    assert refusal(unlucky.post("/choose", {"experiment": NAME})) == (503, "store_unavailable")
    assert refusal(unlucky.post("/observe", report(decision))) == (503, "store_unavailable")
    assert proxy.dropped > 2
    proxy.drop(times=0)
    assert body(unlucky.post("/observe", report(decision)))["status"] == "duplicate"
    assert unlucky.observe(unlucky.choose())["status"] == "recorded"
    assert unlucky.totals() == {"decisions": 3, "successes": 2, "pending": 1}
