"""Totals over several workers."""

import fcntl
import os
import signal
import subprocess

import httpx
import pytest

from agent.http.meter import BUCKETS, Meter
from tests.processes import AgentProcess, wait_until
from tests.scrapes import samples

CHOSEN = ("banditd_requests_total", "/choose", "200")


def test_a_bucket_holds_its_own_bound():
    meter = Meter()
    for seconds in (BUCKETS[0], BUCKETS[0] * 1.01, 60):
        meter.timed_request("/choose", 200, seconds)
    filled = [key[2] for key, count in meter.totals().items() if key[0] == "bucket" and count]
    assert filled == [0, 1, len(BUCKETS)]


def test_a_frozen_worker_blocks_nobody_and_nothing_is_lost(tmp_path):
    first, second = Meter(tmp_path), Meter(tmp_path)
    first.request("/plan", 200)
    first.publish()
    second.request("/plan", 200)
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert second.totals() == first.totals() == {("requests", "/plan", 200): 1}
    assert second.totals() == first.totals() == {("requests", "/plan", 200): 2}


def test_counts_wait_until_they_can_be_written(tmp_path, caplog):
    meter = Meter(tmp_path / "later")
    meter.store_error()
    assert meter.totals() == meter.totals() == {}
    assert len(caplog.records) == 1
    (tmp_path / "later").mkdir()
    assert meter.totals() == {("store_errors",): 1}


@pytest.fixture
def agent(redis_url, tmp_path):
    flags = ["--redis-url", redis_url, "--workers", 2, "--key-prefix", os.urandom(8).hex()]
    with AgentProcess(*flags, env={"TMPDIR": str(tmp_path)}) as agent:
        assert list(tmp_path.glob("banditd-metrics-*"))
        yield agent


def workers(agent):
    command = ["pgrep", "-P", str(agent.process.pid), "-f", "spawn_main"]
    return [int(pid) for pid in subprocess.check_output(command).split()]


def connection(http, agent, frozen):
    """Open a connection while one worker is frozen, so that it goes to the other."""
    os.kill(frozen, signal.SIGSTOP)
    try:
        http.get(f"{agent.url}/healthz").raise_for_status()
    finally:
        os.kill(frozen, signal.SIGCONT)


def test_every_worker_gives_the_totals_and_a_killed_one_takes_nothing_away(agent, tmp_path):
    pids, seen = workers(agent), [0]

    def choose(http, times):
        for _ in range(times):
            http.post("/choose", json={"experiment": "test"}).raise_for_status()

    def chosen(http):
        seen.append(samples(http.get("/metrics")).get(CHOSEN, 0))
        return seen[-1]

    with httpx.Client(base_url=agent.url) as first, httpx.Client(base_url=agent.url) as second:
        connection(first, agent, frozen=pids[1])
        connection(second, agent, frozen=pids[0])
        first.post("/experiments", json={"name": "test", "arms": ["a"]}).raise_for_status()
        choose(first, 7)
        choose(second, 11)
        wait_until(lambda: chosen(first) == 18, seconds=5)
        assert chosen(second) == 18

        os.kill(pids[0], signal.SIGKILL)
        assert chosen(second) == 18
        with httpx.Client(base_url=agent.url, timeout=60) as replacement:
            wait_until(lambda: len(set(workers(agent)) - set(pids)) == 1)
            connection(replacement, agent, frozen=pids[1])
            assert chosen(replacement) == 18
            choose(replacement, 3)
            wait_until(lambda: chosen(second) == 21, seconds=5)
        found = samples(second.get("/metrics"))
    assert found["banditd_request_duration_seconds_count", "/choose"] == 21
    assert found["banditd_arm_decisions_total", "a", "test"] == 21
    assert seen == sorted(seen)
    assert agent.stop() == 0
    assert not list(tmp_path.iterdir())


def test_the_workers_of_a_killed_agent_remove_the_totals(agent, tmp_path):
    agent.kill()
    wait_until(lambda: not list(tmp_path.iterdir()), seconds=10)
