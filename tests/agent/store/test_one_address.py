"""A managed Redis fails over behind one address, and old connections stay on the demoted node."""

import asyncio
import signal

import pytest

from tests.agent.rig import NAME, Rig, Servers, body, refusal, report
from tests.clusters import ask
from tests.processes import RedisProcess, free_port, wait_until
from tests.proxy import Proxy

QUICK = ("--repl-diskless-sync-delay", 0, "--shutdown-timeout", 0)


class Managed:
    def __init__(self, old, new, proxy):
        self.old, self.new, self.proxy = old, new, proxy

    def rig(self, wait_replicas=0):
        # The rig's own client looks at the node that ends as master.
        return Rig(Servers(self.new, f"redis://127.0.0.1:{self.proxy.port}", wait_replicas))

    def repoint(self):
        self.proxy.target = ("127.0.0.1", self.new.port)

    def fail_over(self):
        ask(self.old, "FAILOVER")
        wait_until(lambda: "master_link_status:up" in ask(self.old, "INFO", "replication"))

    def cut_off(self):
        """Promote the replica, and leave the old master a replica that learns nothing more."""
        ask(self.new, "REPLICAOF", "NO", "ONE")
        ask(self.old, "REPLICAOF", "127.0.0.1", free_port())
        self.repoint()


@pytest.fixture
def managed():
    with (
        RedisProcess(*QUICK) as old,
        RedisProcess(*QUICK, "--replicaof", "127.0.0.1", old.port) as new,
        Proxy(old.port) as proxy,
    ):
        wait_until(lambda: "state=online" in ask(old, "INFO", "replication"))
        yield Managed(old, new, proxy)


@pytest.mark.parametrize("wait_replicas", [0, 1])
def test_writes_follow_the_address_and_a_reward_counts_once(managed, wait_replicas, monkeypatch):
    monkeypatch.setattr("agent.store.redis.pipe.MASTER_CHECK_SECONDS", 600)
    with managed.rig(wait_replicas) as rig:
        rig.create()
        settled, pending = rig.choose_many(2)
        rig.observe(settled)
        early, probed = rig.worker(), rig.worker()
        assert early.state()["name"] == NAME
        assert probed.get("/readyz").status_code == 200
        managed.fail_over()
        response = early.post("/observe", report(pending))
        assert refusal(response) == (503, "store_unavailable")
        assert "is a replica" in response.text
        managed.repoint()
        wait_until(lambda: probed.get("/readyz").is_success, 10)
        assert rig.observe_many([settled, pending]) == ["duplicate", "recorded"]
        assert early.observe(pending)["status"] == "duplicate"
        assert rig.totals() == {"decisions": 2, "successes": 2}


@pytest.mark.parametrize("serves_stale_data", ["yes", "no"])
def test_a_demoted_node_is_not_believed(managed, serves_stale_data):
    ask(managed.old, "CONFIG", "SET", "replica-serve-stale-data", serves_stale_data)
    with managed.rig() as rig:
        rig.worker(wait_replicas=1).create()
        reader = rig.worker()
        assert reader.state()["name"] == rig.state()["name"]
        managed.cut_off()
        fresh = rig.worker()
        fresh.create("later")
        decision = fresh.choose()
        rig.run(asyncio.sleep(0.1))
        # The old node would answer both without a write: it knows of neither.
        assert rig.observe(decision)["status"] == "recorded"
        assert reader.state("later")["name"] == "later"


def test_a_demotion_while_a_write_waits_for_its_replica(managed):
    with managed.rig(wait_replicas=1) as rig:
        rig.create()
        decision = rig.choose()
        managed.new.process.send_signal(signal.SIGSTOP)

        def demote():
            wait_until(lambda: "blocked_clients:1" in ask(managed.old, "INFO", "clients"), 5)
            managed.repoint()
            ask(managed.old, "REPLICAOF", "127.0.0.1", managed.new.port)
            managed.new.process.send_signal(signal.SIGCONT)
            ask(managed.new, "REPLICAOF", "NO", "ONE")

        rig.together([rig.send("POST", "/observe", report(decision)), asyncio.to_thread(demote)])
        wait_until(lambda: rig.get("/readyz").is_success, 10)
        assert body(rig.post("/observe", report(decision)))["status"] in ("recorded", "duplicate")
        assert rig.totals() == {"decisions": 1, "successes": 1}
