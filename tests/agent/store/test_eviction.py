"""The agent says when Redis can evict keys, and when it has."""

import asyncio
import signal

import httpx
import pytest

from agent.process.config import Config
from agent.process.preflight import inspect_store
from tests.agent.acl import limited_url
from tests.agent.rig import NAME, Rig, Servers, body
from tests.clusters import ClusterStore, ask
from tests.processes import AgentProcess, RedisProcess, wait_until
from tests.scrapes import samples

CAN, HAS = "store_can_evict", "store_evicted"
EVICTING = ("--maxmemory", "64mb", "--maxmemory-policy", "volatile-lru")


def health_of(worker):
    return worker.app._rest.state.health


def shown(http):
    """The codes, on which the state, /readyz and /metrics must agree."""
    warnings = body(http.get("/readyz"))["warnings"]
    assert body(http.get(f"/experiments/{NAME}"))["warnings"] == warnings
    codes, found = {warning["code"] for warning in warnings}, samples(http.get("/metrics"))
    assert {code for code in (CAN, HAS) if found[f"banditd_{code}",]} == codes
    return codes


def after_a_look(rig, worker=None):
    rig.run(health_of(worker or rig).look())
    return shown(worker or rig)


def at_start(url, **config):
    return " ".join(asyncio.run(inspect_store(Config(redis_url=url, **config))))


def evict(store):
    ask(store, "SET", "victim", "x", "EX", 1000)
    ask(store, "CONFIG", "SET", "maxmemory", 1)
    wait_until(lambda: not ask(store, "EXISTS", "victim"))
    ask(store, "CONFIG", "SET", "maxmemory", "64mb")


@pytest.fixture
def store():
    with RedisProcess(*EVICTING) as store:
        yield store


@pytest.fixture
def rig(store):
    with Rig(Servers(store)) as rig:
        rig.create()
        yield rig


def test_a_served_agent_warns_from_its_first_answer_where_config_is_blocked():
    with (
        RedisProcess(*EVICTING, "--rename-command", "CONFIG", "") as store,
        AgentProcess("--redis-url", store.url) as agent,
        httpx.Client(base_url=agent.url) as http,
    ):
        http.post("/experiments", json={"name": NAME, "arms": ["a"]})
        assert shown(http) == {CAN}
        assert body(http.get("/readyz"))["durable"] is False
        assert agent.output.count("volatile-lru") == 1


def test_an_eviction_outlasts_the_mended_policy_until_the_agent_restarts(rig, store):
    assert after_a_look(rig) == {CAN}
    evict(store)
    assert after_a_look(rig) == after_a_look(rig, rig.worker()) == {CAN, HAS}
    ask(store, "CONFIG", "SET", "maxmemory-policy", "noeviction")
    assert after_a_look(rig) == {HAS}
    assert after_a_look(rig, rig.worker()) == set()
    assert "no longer evicts keys, but it did" in at_start(store.url)
    ask(store, "CONFIG", "RESETSTAT")
    assert after_a_look(rig) == {HAS}


def test_no_limit_means_no_eviction_but_one_between_looks_is_seen(rig, store):
    ask(store, "CONFIG", "SET", "maxmemory", 0)
    assert after_a_look(rig) == set()
    assert "if maxmemory is ever set" in at_start(store.url)
    evict(store)
    ask(store, "CONFIG", "SET", "maxmemory", 0)
    assert after_a_look(rig) == {HAS}


def test_the_watch_logs_a_change_once(rig, store, caplog, monkeypatch):
    monkeypatch.setattr("agent.store.health.LOOK_SECONDS", 0.01)

    async def watch():
        async with asyncio.timeout(10), health_of(rig).watching():
            evict(store)
            while not caplog.records:
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.1)

    rig.run(watch())
    (record,) = caplog.records
    assert (record.levelname, record.getMessage()[:22]) == ("ERROR", "Redis has evicted keys")


def test_a_silent_redis_neither_clears_a_warning_nor_holds_it_up(rig, store):
    health = health_of(rig)
    rig.run(health.look())
    store.process.send_signal(signal.SIGSTOP)
    try:
        rig.run(health.look())
        assert set(rig.run(asyncio.wait_for(health.warnings(), 1))) == {CAN}
    finally:
        store.process.send_signal(signal.SIGCONT)


def test_any_master_of_a_cluster_counts():
    with ClusterStore() as store, Rig(Servers(store)) as rig:
        rig.create()
        for node in store.nodes:
            ask(node, "CONFIG", "SET", "maxmemory", "64mb", "maxmemory-policy", "allkeys-lru")
            assert after_a_look(rig) == {CAN}
            ask(node, "CONFIG", "SET", "maxmemory-policy", "noeviction")
            assert after_a_look(rig) == set()


@pytest.mark.parametrize(
    ("grant", "codes", "unknown"),
    [
        ("+ping", set(), "can evict or has evicted"),
        ("+config|get", {CAN}, "has evicted"),
        ("+info", {CAN, HAS}, None),
    ],
)
def test_the_limited_user_works_and_says_what_it_cannot_tell(rig, store, grant, codes, unknown):
    url = limited_url(store.url, [store], rig.prefix)
    ask(store, "ACL", "SETUSER", "banditd", grant)
    evict(store)
    worker = rig.worker(redis_url=url)
    assert after_a_look(rig, worker) == codes
    assert worker.observe(worker.choose())["status"] == "recorded"
    said = at_start(url, key_prefix=rig.prefix)
    assert "test write" not in said
    assert f"cannot tell whether it {unknown} keys" in said if unknown else "cannot" not in said
