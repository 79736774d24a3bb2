import json

import pytest

from agent.store import transfer
from agent.store.keys import KEYS, key_with
from banditd_client import Client
from tests.agent.rig import OneServer, Rig, refusal, report
from tests.agent.visitors import explain
from tests.backup.bench import (
    DAY,
    LEFT_OUT,
    NAMES,
    assert_the_guard_goes_on,
    assert_the_shop_goes_on,
    contents,
    fill,
    succeed,
)
from tests.banditd.test_commands import run
from tests.clusters import ClusterStore
from tests.processes import AgentProcess


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(transfer, "PAGE_ENTRIES", 20)


def test_every_key_survives_redis_to_memory_to_redis(source, memory, target, file):
    decisions = fill(source)
    stored = {key_with(key.split(":", 3)[3]).suffix for key in source.keys("*}:*:*")}
    assert stored == {key.suffix for key in KEYS} - {"next_model"}  # which is there only in passing
    for old, new in ((source, memory), (memory, target)):
        new.advance(source.offset_ms / 1000)
        succeed(old, "backup", file)
        succeed(new, "restore", file)
        assert contents(new) == contents(source)
    for key in (key for key in source.keys("*") if not key.endswith(LEFT_OUT)):
        lives = source.redis.ttl(key), target.redis.ttl(key.replace(source.prefix, target.prefix))
        assert (lives[0] < 0) == (lives[1] < 0), key
    shares = [explain(rig, "personal", device="phone")["a"]["share"] for rig in (source, target)]
    assert 0.5 < shares[0] == pytest.approx(shares[1], abs=1e-4)
    next_arms = [
        [each["arm"] for each in rig.choose_many(40, "seeded")] for rig in (source, target)
    ]
    assert next_arms[0] == next_arms[1]
    for name, made in decisions.items():
        assert target.choose(name, unit=25) == made[25] | {"repeat": True}
        assert target.observe_many([made[0], made[5], made[20]]) == [
            "duplicate",
            "conflicting_reward",
            "recorded",
        ]
    assert_the_shop_goes_on(target)
    assert_the_guard_goes_on(target)


def test_windows_run_on_while_a_backup_lies_on_disk(source, target, file):
    source.create(window_seconds=DAY)
    old = source.choose(unit="old")
    source.advance(DAY / 2)
    young = source.choose(unit="young")
    succeed(source, "backup", file)
    target.advance(1.25 * DAY)
    succeed(target, "restore", file)
    (lane,) = target.keys("*:lane:*")
    assert 0.24 * DAY < target.redis.ttl(lane) < 0.28 * DAY
    assert refusal(target.post("/observe", report(old))) == (410, "decision_expired")
    assert target.observe(young)["status"] == "recorded"
    assert target.totals() == {"decisions": 2, "successes": 1, "expired": 1}


def test_a_restore_counts_as_use_of_an_idle_experiment(good, target, file):
    file.write_bytes(good)
    target.advance(30 * DAY)
    succeed(target, "restore", file, "--experiment", "fleeting")
    assert target.totals("fleeting")["expired"] == 10
    assert all(0 < target.redis.ttl(key) < 3.1 * DAY for key in target.keys("*"))


def test_a_backup_is_one_instant_though_traffic_runs(source, target, file):
    source.create(log_size=150)
    source.post(
        "/choose/batch", {"requests": [{"experiment": "test", "unit": u} for u in range(600)]}
    )
    instants = []

    def traffic(request):
        source.observe(source.choose(unit=f"u{len(instants)}-{source.now()}"))
        if request.method == "PUT":
            instants.append(contents(source))

    succeed(source, "backup", file, before=traffic)
    succeed(target, "restore", file)
    assert [contents(target)] == instants
    assert source.totals()["decisions"] > target.totals()["decisions"] + 10


def test_every_step_may_be_sent_twice(good, target, memory, file):
    def twice(rig):
        return lambda request: rig.request(request.method, request.path, content=request.content)

    file.write_bytes(good)
    succeed(target, "restore", file, before=twice(target))
    succeed(target, "backup", file, before=twice(target))
    succeed(memory, "restore", file, before=twice(memory))
    assert contents(memory) == contents(target)
    assert target.redis.llen(target.keys("*:seeded:log")[0]) == 25


def test_a_worker_that_knew_the_experiment_follows_its_restore(source, file):
    source.create()
    other = source.worker()
    kept = other.choose()
    succeed(source, "backup", file)
    lost = other.choose()
    other.observe(kept, 0)
    source.delete("/experiments/test")
    succeed(source, "restore", file)
    assert other.observe_many([kept, lost]) == ["recorded", "unknown_decision"]
    other.choose()
    assert other.totals() == {"decisions": 2, "successes": 1, "pending": 1}


def test_picking_by_name_and_prefix(good, target, file):
    file.write_bytes(good)
    result = succeed(target, "restore", file, "--prefix", "fl", "--experiment", "seeded", "--json")
    assert json.loads(result.stdout) == {"restored": ["fleeting", "seeded"], "skipped": []}
    result = succeed(target, "backup", file, "--prefix", "se", "--json")
    assert json.loads(result.stdout)["experiments"] == ["seeded"]


def test_through_a_cluster(good, target, memory, file):
    file.write_bytes(good)
    succeed(memory, "restore", file)
    with ClusterStore() as store, Rig(OneServer(store.nodes[0].url)) as cluster:
        succeed(cluster, "restore", file)
        succeed(cluster, "backup", file)
        for name in NAMES:
            cluster.delete(f"/experiments/{name}")
    succeed(target, "restore", file)
    assert contents(target) == contents(memory)


def test_a_real_agent_asks_for_the_admin_key(good, file):
    file.write_bytes(good)
    keys = {"BANDITD_ADMIN_KEY": "a" * 32, "BANDITD_READ_KEY": "r" * 32}
    with AgentProcess(env=keys) as agent:
        for verb in ("backup", "restore"):
            refused = run(agent.url, verb, str(file), "--key", "r" * 32)
            assert (refused.exit_code, "ADMIN_KEY" in refused.stderr) == (1, True)
        for verb in ("restore", "backup"):
            assert run(agent.url, verb, str(file), "--key", "a" * 32).exit_code == 0
        with Client(agent.url, key="a" * 32, timeout=30) as client:
            assert client.observe(experiment="clicks", unit=25, reward=1).status == "recorded"
    assert file.stat().st_mode & 0o777 == 0o600
