import os
import signal
import subprocess
import sys

import pytest
import redis

from banditd_client import (
    Choose,
    Client,
    ConflictingReward,
    Decision,
    ExperimentExists,
    Observe,
    UnknownDecision,
    UnknownExperiment,
)
from tests.pages import environment, run_page
from tests.processes import AgentProcess, RedisProcess, wait_until


def test_the_life_of_an_experiment(agent_url):
    name = "client-life"
    with Client(agent_url, timeout=30) as client:
        arms = [{"name": "按鈕/1", "payload": {"text": []}}, "b"]
        client.create_experiment(name, arms, policy="ucb1")
        with pytest.raises(ExperimentExists):
            client.create_experiment(name, arms)

        first = client.choose(name)
        assert (first.arm, first.payload, first.propensity) == ("按鈕/1", {"text": []}, 1)
        assert client.observe(first.decision_id, 1).status == "recorded"
        assert client.observe(first.decision_id, True).status == "duplicate"
        with pytest.raises(ConflictingReward):
            client.observe(first.decision_id, 0)
        client.cancel(client.choose(name).decision_id)

        third, missing = client.choose_batch([Choose(name), Choose("client-missing")])
        assert (type(third), type(missing)) == (Decision, UnknownExperiment)
        forged, seen = client.observe_batch([Observe("forged", 1), Observe(third.decision_id, 0)])
        assert (type(forged), seen.status) == (UnknownDecision, "recorded")

        state = client.update_experiment(name, policy="greedy")
        assert state["policy"] == {"name": "greedy"}
        for count in ["successes", "failures", "cancelled"]:
            assert sum(arm[count] for arm in state["arms"]) == 1
        assert [each["decisions"] for each in client.list_experiments(name)] == [3]
        client.delete_experiment(name)
        with pytest.raises(UnknownExperiment):
            client.get_experiment(name)


FORKING = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from banditd_client import Client

client = Client(sys.argv[1], timeout=30, retries=0, max_connections=2)
client.choose("client-fork", eligible=["0"])  # leaves a connection to inherit
child = os.fork()
arms = [str(n % 4 + (4 if child else 0)) for n in range(24)]
with ThreadPoolExecutor(4) as threads:
    assert list(threads.map(lambda a: client.choose("client-fork", eligible=[a]).arm, arms)) == arms
assert not child or os.wait()[1] == 0
"""


def test_threads_and_forked_workers_get_their_own_answers(agent_url):
    with Client(agent_url) as client:
        client.create_experiment("client-fork", list("01234567"))
        subprocess.run([sys.executable, "-c", FORKING, agent_url], check=True, timeout=60)
        assert sum(arm["decisions"] for arm in client.get_experiment("client-fork")["arms"]) == 49


def test_the_pages_run(agent_url, monkeypatch):
    monkeypatch.setenv("PATH", environment(agent_url)["PATH"])
    monkeypatch.setattr("banditd_client.serving.PAGE_SECONDS", 30)  # a busy test machine
    assert run_page("docs/client.md", agent_url).outputs[1] == "recorded\n"
    assert not run_page("clients/python/README.md", agent_url).names["decision"].fallback
    with Client(agent_url) as client:
        client.delete_experiment("banner")
        client.delete_experiment("button")


def test_a_frozen_full_or_stopped_redis_gives_the_fallback_until_it_is_back():
    with (
        RedisProcess("--appendonly", "yes") as store,
        AgentProcess("--redis-url", store.url) as agent,
        Client(agent.url) as client,
    ):

        def served(timeout=None):
            return client.choose("e", fallback="control", timeout=timeout).arm

        client.create_experiment("e", ["a"])
        assert served(30) == "a"
        os.kill(store.process.pid, signal.SIGSTOP)
        assert served() == "control"
        os.kill(store.process.pid, signal.SIGCONT)
        wait_until(lambda: served() == "a")
        with redis.Redis.from_url(store.url) as direct:
            direct.config_set("maxmemory", 1)
        assert served(30) == "control"
        store.stop()
        assert served(30) == "control"
        store.start()
        wait_until(lambda: served() == "a")
