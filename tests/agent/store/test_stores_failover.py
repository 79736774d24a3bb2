"""Masters die or freeze, slots move and replicas go missing, under workers that stay up."""

import signal

import pytest

from tests.agent.rig import NAME, Rig, Servers, refusal, report
from tests.clusters import ClusterStore, SentinelStore, ask
from tests.processes import RedisProcess, wait_until

UNAVAILABLE = (503, "store_unavailable")


def serves(worker):
    response = worker.get(f"/experiments/{NAME}")
    assert response.is_success or refusal(response) == UNAVAILABLE
    return response.is_success


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("kind", [SentinelStore, ClusterStore])
def test_a_failover_keeps_what_a_replica_confirmed(kind, fault):
    with kind(replicas=1) as store, Rig(Servers(store, wait_replicas=1)) as rig:
        rig.create()
        settled, pending = rig.choose(), rig.choose(unit="u")
        rig.observe(settled)
        key = rig.store.state_key(NAME)
        old = store.master(key)
        old.process.send_signal(fault)
        wait_until(lambda: serves(rig))
        assert rig.totals() == {"decisions": 2, "successes": 1, "pending": 1}
        old.kill()
        old.start()
        store.wait_until_replicated()
        assert store.master(key) is not old
        assert rig.choose(unit="u")["decision_id"] == pending["decision_id"]
        assert rig.observe_many([settled, pending]) == ["duplicate", "recorded"]
        assert rig.totals() == {"decisions": 2, "successes": 2}
        rig.redis.close()
        rig.redis = store.client()


def test_a_slot_is_refused_while_it_moves_and_whole_afterwards(cluster_backend):
    store = cluster_backend.store
    with Rig(cluster_backend) as rig:
        rig.create()
        rig.create("elsewhere")
        decision, idle = rig.choose(unit="u"), rig.worker()
        assert serves(idle)

        def midway():
            assert refusal(rig.post("/observe", report(decision))) == UNAVAILABLE
            assert refusal(rig.post("/choose", {"experiment": NAME})) == UNAVAILABLE
            assert rig.observe(rig.choose("elsewhere"))["status"] == "recorded"

        key = rig.store.state_key(NAME)
        source = store.master(key)
        assert store.move_slot(key, midway) is not source
        assert idle.choose(unit="u")["decision_id"] == decision["decision_id"]
        assert rig.observe(decision)["status"] == "recorded"
        assert rig.totals() == {"decisions": 1, "successes": 1}


@pytest.fixture
def pair():
    """A rig that waits for one replica, and that replica."""
    quick = ("--repl-diskless-sync-delay", 0, "--shutdown-timeout", 0)
    with (
        RedisProcess(*quick) as master,
        RedisProcess("--replicaof", "127.0.0.1", master.port) as replica,
        Rig(Servers(master, wait_replicas=1)) as rig,
    ):
        wait_until(lambda: "state=online" in ask(master, "INFO", "replication"))
        rig.create()
        yield rig, replica


REQUESTS = {
    "choose": lambda decision: ("POST", "/choose", {"experiment": NAME}),
    "a unit's repeat": lambda decision: ("POST", "/choose", {"experiment": NAME, "unit": "u"}),
    "observe": lambda decision: ("POST", "/observe", report(decision)),
    "observe a unit": lambda decision: (
        "POST",
        "/observe",
        {"experiment": NAME, "unit": "u", "reward": 1},
    ),
    "create": lambda decision: ("POST", "/experiments", {"name": "new", "arms": ["a"]}),
    "update": lambda decision: ("PATCH", f"/experiments/{NAME}", {"arms": ["a", "b", "c"]}),
    "delete": lambda decision: ("DELETE", f"/experiments/{NAME}"),
}


@pytest.mark.parametrize("kind", REQUESTS)
def test_no_write_or_retry_is_acknowledged_without_the_replica(pair, kind, monkeypatch):
    rig, replica = pair
    request = REQUESTS[kind](rig.choose(unit="u"))
    with monkeypatch.context() as patch:
        patch.setattr("agent.store.redis.pipe.REPLICA_WAIT_MS", 1)
        patch.setattr("agent.store.redis.link.PAUSES", ())
        replica.process.send_signal(signal.SIGSTOP)
        # The retries come on new connections, which have written nothing that WAIT would cover.
        for worker in (rig, rig.worker(), rig.worker()):
            response = worker.request(*request)
            assert refusal(response) == UNAVAILABLE
            assert "replicas" in response.text
        assert rig.get("/experiments").status_code == 200
        replica.process.send_signal(signal.SIGCONT)
    assert rig.request(*request).status_code == {"delete": 404, "create": 409}.get(kind, 200)


def test_with_no_replica_the_agent_is_not_ready_and_a_reward_counts_once(pair):
    rig, replica = pair
    decision = rig.choose()
    replica.kill()
    answers = rig.together(
        [rig.send("POST", "/observe", report(decision)), rig.send("GET", "/readyz")]
    )
    assert list(map(refusal, answers)) == [UNAVAILABLE] * 2
    replica.start()
    wait_until(lambda: rig.get("/readyz").is_success)
    assert rig.observe(decision)["status"] == "duplicate"
    assert rig.totals() == {"decisions": 1, "successes": 1}
