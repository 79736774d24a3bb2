"""Redis is full, stopped or frozen: a 503, no partial write, and recovery with no restart."""

import asyncio
import resource
import signal

import pytest

from tests.agent.rig import NAME, OneServer, Rig, refusal, report
from tests.processes import RedisProcess, wait_until


@pytest.fixture
def store():
    with RedisProcess("--appendonly", "yes") as store:
        yield store


@pytest.fixture
def rig(store):
    with Rig(OneServer(store.url)) as rig:
        rig.create(seed=1)
        yield rig


def assert_writes_are_refused(rig, decision):
    for response in rig.together(
        [
            rig.send("POST", "/choose", {"experiment": NAME}),
            rig.send("POST", "/choose/batch", {"requests": [{"experiment": NAME}] * 10}),
            rig.send("POST", "/observe", report(decision)),
            rig.send("POST", "/experiments", {"name": "new", "arms": ["a"]}),
            rig.send("PATCH", f"/experiments/{NAME}", {"arms": ["c"]}),
            rig.send("GET", "/readyz"),
        ]
    ):
        assert refusal(response) == (503, "store_unavailable")
        assert int(response.headers["retry-after"]) >= 1
    assert rig.get("/healthz").status_code == 200


def assert_recovered(rig, decision):
    assert rig.get("/readyz").status_code == 200
    assert rig.observe(decision)["status"] == "recorded"
    assert rig.observe(rig.choose())["status"] == "recorded"
    assert rig.totals() == {"decisions": 2, "successes": 2}


def test_full(rig):
    decision = rig.choose()
    before = rig.dump()
    rig.redis.config_set("maxmemory", 1)
    assert_writes_are_refused(rig, decision)
    assert rig.dump() == before
    rig.redis.config_set("maxmemory", 0)
    assert_recovered(rig, decision)


def test_a_full_redis_can_still_be_read_and_emptied(rig):
    rig.choose_many(5)
    rig.advance(2 * 86_400)
    rig.redis.config_set("maxmemory", 1)
    assert rig.totals() == {"decisions": 5, "expired": 5}
    assert rig.delete(f"/experiments/{NAME}").status_code == 204
    assert rig.keys() == []


def setting(name, broken, mended):
    return lambda rig, store, on: rig.redis.config_set(name, broken if on else mended)


def unwritable_snapshot(rig, store, on):
    if on:
        (store.directory / "dump.rdb").mkdir()
        rig.redis.bgsave()
        wait_until(lambda: rig.redis.info()["rdb_last_bgsave_status"] == "err")
    rig.redis.config_set("save", "3600 1" if on else "")


def refused_command(rig, store, on):
    rig.redis.execute_command("ACL", "SETUSER", "default", "-setrange" if on else "+setrange")


FAULTS = {
    "Redis is full": setting("maxmemory", 1, 0),
    "min-replicas-to-write": setting("min-replicas-to-write", 1, 0),
    "cannot write to its disk": unwritable_snapshot,
    "refuses a command": refused_command,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_cause_is_named_once_and_recovery_only_when_it_is_real(
    rig, store, cause, caplog, monkeypatch
):
    monkeypatch.setattr("agent.store.redis.outages.CALM_SECONDS", 0)

    def logged():
        rig.run(asyncio.sleep(0.05))
        return [record.getMessage() for record in caplog.records if record.name == "banditd"]

    rig.choose()
    FAULTS[cause](rig, store, True)
    try:
        for _ in range(3):
            response = rig.post("/choose", {"experiment": NAME})
            assert refusal(response) == (503, "store_unavailable")
            assert cause in response.json()["error"]["message"]
            assert rig.totals()["decisions"] == 1
            (line,) = logged()
            assert cause in line
    finally:
        FAULTS[cause](rig, store, False)
    wait_until(lambda: rig.choose() and len(logged()) > 1, 10)
    rig.choose()
    assert logged()[1:] == ["Redis is taking requests again"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux has prlimit")
def test_a_restart_on_a_disk_that_is_still_full_is_no_recovery(rig, store, caplog, monkeypatch):
    monkeypatch.setattr("agent.store.redis.outages.CALM_SECONDS", 0)
    rig.choose_many(100)
    store.stop()
    assert refusal(rig.post("/choose", {"experiment": NAME})) == (503, "store_unavailable")
    store.start()
    rig.redis.config_set("appendfsync", "always")
    (file,) = store.directory.glob("appendonlydir/*.incr.aof")
    last_block = file.stat().st_size + 1000
    resource.prlimit(store.process.pid, resource.RLIMIT_CORE, (0, 0))
    resource.prlimit(store.process.pid, resource.RLIMIT_FSIZE, (last_block, last_block))
    assert rig.totals()["decisions"] == 100
    rig.run(asyncio.sleep(0.2))
    assert "taking requests again" not in caplog.text
    store.restart()


def test_stopped(rig, store):
    decision = rig.choose()
    before = rig.dump()
    store.stop()
    assert_writes_are_refused(rig, decision)
    store.start()
    assert rig.dump() == before
    assert_recovered(rig, decision)


def test_frozen(rig, store):
    decision = rig.choose()
    store.process.send_signal(signal.SIGSTOP)
    try:
        assert_writes_are_refused(rig, decision)
    finally:
        store.process.send_signal(signal.SIGCONT)
    # What was already sent may run now: each request wholly, or not at all.
    assert rig.observe(decision)["status"] in ("recorded", "duplicate")
    assert rig.observe(rig.choose())["status"] == "recorded"
    rig.advance(2 * 86_400)
    totals = rig.totals()
    unanswered = totals.pop("expired", 0)
    assert unanswered in (0, 1, 10, 11)
    assert totals == {"decisions": 2 + unanswered, "successes": 2}
