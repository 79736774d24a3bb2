"""The agent when it runs out of files, of disk, or of time to stop."""

import json
import logging
import os
import resource
import socket
import sys
import time
from contextlib import ExitStack, suppress

import httpx
import pytest
import redis

from agent.process.local_redis import find_redis, local_redis
from tests.processes import AgentProcess, wait_until

HALF_SENT = b"POST %b HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: 100\r\n\r\n{"


class LimitedAgent(AgentProcess):
    def __init__(self, ulimit, *args):
        super().__init__(*args)
        self.ulimit = ulimit

    def _command(self):
        return ["sh", "-c", f'ulimit {self.ulimit} && exec "$@"', "sh", *super()._command()]


def events(agent):
    return [json.loads(line)["message"] for line in agent.output.splitlines() if line[:1] == "{"]


def connect(agent):
    return socket.create_connection(("127.0.0.1", agent.port), timeout=30)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.long)])
def test_sigterm_refuses_newcomers_and_at_last_closes_half_sent_requests_quietly(workers):
    def refuses():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", agent.port)) != 0

    with AgentProcess("--workers", workers) as agent, connect(agent) as hot, connect(agent) as cold:
        for client, path in ((hot, b"/observe"), (cold, b"/experiments")):
            client.sendall(HALF_SENT % path)
            assert b" 100 " in client.recv(100)
        before = agent.output
        agent.process.terminate()
        wait_until(refuses, seconds=5)
        assert agent.process.poll() is None
        for client in (hot, cold):
            with suppress(ConnectionResetError):
                assert client.recv(100) == b""
        assert agent.process.wait(30) == 0
        assert agent.output == before


def test_a_low_soft_limit_on_files_is_raised():
    with LimitedAgent("-Sn 64", "--memory") as agent, ExitStack() as held:
        for _ in range(100):
            held.enter_context(connect(agent))
        assert httpx.get(f"{agent.url}/healthz").is_success
        assert events(agent) == []


def test_reaching_the_hard_limit_on_files_is_logged_once_and_passes():
    def healthy():
        with suppress(httpx.TransportError):
            return httpx.get(f"{agent.url}/healthz").is_success

    with LimitedAgent("-n 64", "--memory") as agent:
        with ExitStack() as held:
            for _ in range(100):
                held.enter_context(connect(agent))
            wait_until(lambda: events(agent), seconds=10)
        wait_until(healthy, seconds=10)
        [event] = events(agent)
        assert "limit of 64 open files" in event


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_a_redis_that_cannot_write_is_explained_once_and_waits_for_room():
    def choose():
        return api.post("/choose", json={"experiment": "e"}).status_code

    def about_the_file():
        return [event for event in events(agent) if str(agent.data_dir.resolve()) in event]

    with AgentProcess() as agent, httpx.Client(base_url=agent.url, timeout=30) as api:
        api.post("/experiments", json={"name": "e", "arms": ["a"]})
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        for pid in (agent.process.pid, int((agent.data_dir / "redis.pid").read_text())):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (30_000, unlimited[1]))
        acknowledged = next(k for k in range(2000) if choose() != 200)
        wait_until(about_the_file, seconds=10)
        time.sleep(2.5)  # long enough for two restarts, which must not come
        [cause] = about_the_file()
        assert "File too large" in cause
        assert (agent.data_dir / "redis.log").read_text().count("Redis is starting") == 1

        resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, unlimited)
        wait_until(lambda: choose() == 200, seconds=20)
        assert api.get("/experiments/e").json()["arms"][0]["decisions"] == acknowledged + 1
        assert len(about_the_file()) == 2


@pytest.mark.parametrize(
    ("prelude", "cause"),
    [("", "File size limit exceeded"), ("trap '' XFSZ;", "AOF write error")],
    ids=["killed", "exits"],
)
def test_a_redis_that_keeps_failing_for_one_cause_is_explained_once(
    tmp_path, monkeypatch, caplog, prelude, cause
):
    monkeypatch.setattr("agent.process.local_redis.RESTART_SECONDS", 0.01)
    limited = tmp_path / "limited-redis"
    limited.write_text(f'#!/bin/sh\n{prelude} ulimit -f 200; exec "{find_redis()}" "$@"\n')
    limited.chmod(0o700)

    def started_four_times():
        with suppress(redis.ConnectionError), redis.from_url(url) as client:
            client.set("k", os.urandom(300_000))
        return (tmp_path / "redis.log").read_text().count("Redis is starting") >= 4

    with caplog.at_level(logging.WARNING), local_redis(str(limited), tmp_path) as url:
        wait_until(started_four_times, seconds=20)
    [message] = caplog.messages
    assert cause in message
