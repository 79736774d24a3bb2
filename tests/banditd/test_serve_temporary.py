import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from banditd.temporary import temporary_agent
from tests.processes import wait_until

CALLER = """
import sys, time, httpx
from banditd.temporary import temporary_agent
with temporary_agent() as url:
    try:
        print(url, flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        time.sleep(0.5)  # an agent that had got the signal would be gone by now
        print(httpx.get(url + "/readyz").status_code)
"""


@pytest.fixture
def scratch(monkeypatch):
    """The agent's temporary directory, short enough to hold its socket too."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        monkeypatch.setenv("TMPDIR", directory)
        yield Path(directory)


@pytest.fixture
def caller(scratch):
    command = [sys.executable, "-c", CALLER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline().startswith(b"http://127.0.0.1:")
        assert list(scratch.glob("*/redis.sock"))
        yield process


def test_it_needs_no_redis_and_ignores_the_users_settings(scratch, tmp_path, monkeypatch):
    (tmp_path / "agent.py").write_text("raise SystemExit('the wrong agent')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("BANDITD_ADMIN_KEY", "secret")
    monkeypatch.setenv("BANDITD_REDIS_URL", f"unix://{tmp_path}/absent")
    with temporary_agent() as url:
        assert httpx.get(f"{url}/experiments").json()["experiments"] == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{url}/healthz")
    assert not list(scratch.iterdir())


def test_it_outlasts_ctrl_c_until_the_block_ends(caller, scratch):
    os.killpg(caller.pid, signal.SIGINT)
    assert caller.communicate(timeout=30)[0] == b"200\n"
    assert not list(scratch.iterdir())


def test_it_cleans_up_when_its_caller_is_killed(caller, scratch):
    caller.kill()
    wait_until(lambda: not list(scratch.iterdir()), seconds=20)
