"""What `banditd serve` refuses and what it prints."""

import os
import socket
import subprocess

import httpx
import pytest
import redis
from typer.testing import CliRunner

from banditd.main import app
from tests.processes import BANDITD, AgentProcess, RedisProcess, free_port

ELSEWHERE = "192.0.2.1"  # reserved for documentation, so never an address of this machine


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """Runs serve in this process, with no Redis on PATH; gives the status and its only line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(
        "agent.process.server.exit_on_signals", lambda: pytest.fail("it did not refuse")
    )

    def run(*args, **env):
        result = CliRunner().invoke(app, ["serve", *args], env=env)
        [line] = result.stderr.splitlines()
        return result.exit_code, line

    return run


@pytest.mark.parametrize(
    ("args", "env", "status", "words"),
    [
        (["--memory", "--data-dir", "d"], {}, 2, "--data-dir and --memory"),
        ([], {"BANDITD_MEMORY": "1", "BANDITD_DATA_DIR": "d"}, 2, "BANDITD_DATA_DIR and"),
        (["--data-dir", "d"], {"BANDITD_MEMORY": "1"}, 1, "'d' needs redis-server"),
        ([], {"BANDITD_DATA_DIR": "d", "BANDITD_MEMORY": "0"}, 1, "'d' needs redis-server"),
        (["--redis-url", ""], {}, 2, "--redis-url is empty"),
        (["--host", ELSEWHERE], {}, 2, "BANDITD_ADMIN_KEY"),
        ([], {"BANDITD_HOST": ELSEWHERE, "BANDITD_ADMIN_KEY": " , "}, 2, "BANDITD_ADMIN_KEY"),
        (["--host", ELSEWHERE], {"BANDITD_ADMIN_KEY": "k"}, 2, "loopback only"),
        (["--host", "a..b"], {}, 2, "not an address"),
        (["--memory", "--workers", "2"], {}, 2, "leave out --memory"),
        ([], {"BANDITD_WORKERS": "2"}, 2, "install Redis"),
        (["--key-prefix", "{a}"], {}, 2, "--key-prefix"),
        (["--allow-origin", "*"], {}, 2, "--allow-origin '*'"),
        (["--allow-origin", "http://[::1]:80/", "--allow-origin", "b.test"], {}, 2, "'b.test'"),
        ([], {"BANDITD_ALLOW_ORIGIN": "https://a.test, https://b.test/x"}, 2, "b.test/x'"),
    ],
)
def test_refuses_in_one_line_and_creates_nothing(refusal, tmp_path, args, env, status, words):
    code, line = refusal(*args, **env)
    assert code == status
    assert words in line
    assert not list(tmp_path.iterdir())


def test_existing_data_is_never_swapped_for_memory(refusal, tmp_path):
    (tmp_path / "banditd-data" / "appendonlydir").mkdir(parents=True)
    code, line = refusal()
    assert code == 1
    assert "'banditd-data' needs redis-server" in line


def failed_start(*args):
    result = subprocess.run([*BANDITD, "serve", *args], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    return line


def test_redis_down_is_one_line_without_the_password():
    port = free_port()
    line = failed_start("--redis-url", f"redis://:hunter2@127.0.0.1:{port}")
    assert str(port) in line
    assert "hunter2" not in line


def test_port_in_use_is_one_line_and_redis_is_stopped(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = failed_start("--port", str(port), "--data-dir", tmp_path)
    assert f"{port}: Address already in use" in line
    assert (tmp_path / "appendonlydir").exists()
    assert not (tmp_path / "redis.pid").exists()


def paste_examples(agent):
    script = "\n".join(line for line in agent.output.splitlines() if line.startswith("  "))
    environment = os.environ | agent.env | {"no_proxy": "*"}
    return subprocess.run(
        script, shell=True, env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_without_redis_it_serves_from_memory_and_says_so(tmp_path):
    with AgentProcess(env={"PATH": str(tmp_path)}) as agent:
        agent.env = {}
        assert "nothing is kept" in agent.output
        assert "install Redis" in agent.output
        assert '"recorded"' in paste_examples(agent)
        assert agent.stop() == 0
        assert not agent.data_dir.exists()


def test_flags_beat_variables_and_reach_every_worker():
    env = {"BANDITD_MEMORY": "1", "BANDITD_KEY_PREFIX": "loser", "BANDITD_ADMIN_KEY": "n3w,0ld"}
    origin = "https://shop.example"
    with RedisProcess("--requirepass", "hunter2", "--maxmemory-policy", "allkeys-lru") as store:
        url = store.url.replace("//", "//:hunter2@")
        flags = ["--redis-url", url, "--key-prefix", "shop", "--allow-origin", origin]
        with AgentProcess(*flags, "--workers", 2, env=env) as agent:
            assert '"recorded"' in paste_examples(agent)
            assert f"Redis at 127.0.0.1:{store.port}" in agent.output
            assert "allkeys-lru" in agent.output
            assert not any(secret in agent.output for secret in ("hunter2", "n3w", "0ld"))
            response = httpx.get(f"{agent.url}/experiments", headers={"Origin": origin})
        assert response.status_code == 401
        assert response.headers["access-control-allow-origin"] == origin
        assert "server" not in response.headers
        with redis.from_url(url) as client:
            assert {key.partition(b":")[0] for key in client.scan_iter()} == {b"shop"}
