"""The agent and its own Redis, killed and stopped in every order."""

import os
import shutil
import signal
import socket
import stat
from pathlib import Path

import httpx
import pytest
import redis

from agent.model.errors import StoreUnusable
from agent.process.local_redis import find_redis, local_redis
from tests.processes import AgentProcess, wait_until


def socket_of(data_dir):
    return Path((data_dir / "redis.lock").read_text())


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def create(agent):
    body = {"name": "e", "arms": ["a"], "policy": "random"}
    httpx.post(f"{agent.url}/experiments", json=body).raise_for_status()


def choose(agent):
    return httpx.post(f"{agent.url}/choose", json={"experiment": "e"}).json()["decision_id"]


def observe(agent, decision):
    body = {"decision_id": decision, "reward": 1}
    return httpx.post(f"{agent.url}/observe", json=body).json()["status"]


def test_kill_of_both_with_a_torn_write_loses_no_acknowledged_reward():
    with AgentProcess() as agent:
        create(agent)
        rewarded, waiting = choose(agent), choose(agent)
        assert observe(agent, rewarded) == "recorded"
        old_socket = socket_of(agent.data_dir)
        agent.kill()
        agent.kill_redis()
        [journal] = agent.data_dir.glob("appendonlydir/*.incr.aof")
        with journal.open("ab") as file:
            file.write(b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$1\r")

        agent.start()
        assert [observe(agent, rewarded), observe(agent, waiting)] == ["duplicate", "recorded"]
        assert httpx.get(f"{agent.url}/experiments/e").json()["arms"][0]["successes"] == 2
        assert not old_socket.parent.exists()


def test_what_a_killed_agent_leaves_running_does_not_block_the_next():
    with AgentProcess("--workers", 2) as agent:
        create(agent)
        decision = choose(agent)
        old_socket = socket_of(agent.data_dir)
        agent.kill()
        wait_until(lambda: not listens(agent.port), seconds=10)
        with redis.Redis(unix_socket_path=str(old_socket)) as orphan:
            assert orphan.ping()

        agent.args = []
        agent.start()
        assert observe(agent, decision) == "recorded"
        assert not old_socket.parent.exists()


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_finishes_a_request_under_way_and_then_stops_redis(workers):
    with AgentProcess("--workers", workers) as agent:
        create(agent)
        body = b'{"experiment": "e"}'
        with socket.create_connection(("127.0.0.1", agent.port), timeout=30) as connection:
            connection.sendall(
                b"POST /choose HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nExpect: 100-continue\r\n"
                b"Content-Length: %d\r\n\r\n" % (agent.port, len(body))
            )
            assert connection.recv(4096).startswith(b"HTTP/1.1 100")
            os.killpg(agent.process.pid, signal.SIGINT)
            connection.sendall(body)
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        assert agent.process.wait(30) == 0
        assert "Traceback" not in agent.output
        assert not (agent.data_dir / "redis.pid").exists()
        assert not socket_of(agent.data_dir).parent.exists()


def test_its_redis_is_private_and_durable_whatever_the_paths(tmp_path, monkeypatch):
    directory = tmp_path / ('a "long" café\'s name ' * 8) / "data"
    directory.parent.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(directory.parent))
    with local_redis(find_redis(), directory) as url, redis.from_url(url) as client:
        wanted = {"port": "0", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        assert client.config_get(*wanted) == wanted
        assert stat.S_IMODE(socket_of(directory).parent.stat().st_mode) == 0o700
    assert (directory / "appendonlydir").is_dir()


def test_a_directory_in_use_is_refused_and_a_copy_of_it_leaves_it_alone(tmp_path):
    with local_redis(find_redis(), tmp_path / "live") as url:
        with (
            pytest.raises(StoreUnusable, match="another agent"),
            local_redis(find_redis(), tmp_path / "live"),
        ):
            pass
        with redis.from_url(url) as client:
            client.set("k", "v")
        shutil.copytree(tmp_path / "live", tmp_path / "copy")
        with local_redis(find_redis(), tmp_path / "copy") as other, redis.from_url(other) as client:
            assert client.getdel("k") == b"v"
        with redis.from_url(url) as client:
            assert client.get("k") == b"v"


def test_a_redis_that_dies_is_started_again(tmp_path, monkeypatch):
    monkeypatch.setattr("agent.process.local_redis.RESTART_SECONDS", 0)
    with local_redis(find_redis(), tmp_path) as url, redis.from_url(url) as client:
        client.set("k", "v")
        first = client.info()["process_id"]
        os.kill(first, signal.SIGKILL)

        def replaced():
            try:
                return client.get("k") == b"v" and client.info()["process_id"] != first
            except redis.ConnectionError:
                return False

        wait_until(replaced, seconds=10)


def test_the_start_waits_for_data_to_load(tmp_path):
    with local_redis(find_redis(), tmp_path) as url, redis.from_url(url) as client:
        client.eval("for i = 1, 3000 do redis.call('SET', i, i) end", 0)
        client.eval("for i = 1, 3000 do redis.call('INCR', 'n') end", 0)
    slow = tmp_path / "slow-redis"
    slow.write_text(f'#!/bin/sh\nexec "{find_redis()}" "$@" --key-load-delay 50\n')
    slow.chmod(0o700)
    with local_redis(str(slow), tmp_path) as url, redis.from_url(url) as client:
        assert client.get("n") == b"3000"


def test_damaged_data_is_reported_and_left_as_it_is(tmp_path):
    with local_redis(find_redis(), tmp_path):
        pass
    [journal] = tmp_path.glob("appendonlydir/*.incr.aof")
    journal.write_bytes(b"damage\r\n")
    with pytest.raises(StoreUnusable, match="redis-check-aof"), local_redis(find_redis(), tmp_path):
        pass
    assert journal.read_bytes() == b"damage\r\n"
