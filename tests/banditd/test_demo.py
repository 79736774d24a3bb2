import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import httpx
import pytest

from simulator.replay.traffic import AUDIENCES
from tests.processes import BANDITD, free_port, wait_until


@pytest.fixture
def scratch(monkeypatch):
    """The working and the temporary directory, short enough to hold a socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        monkeypatch.setenv("TMPDIR", directory)
        monkeypatch.setenv("BANDITD_DATA_DIR", f"{directory}/mine")
        monkeypatch.setenv("BANDITD_REDIS_URL", f"unix://{directory}/mine.sock")
        yield Path(directory)
        assert not list(Path(directory).iterdir())


def demo(scratch, *args):
    return subprocess.Popen(
        [*BANDITD, "demo", *map(str, args)],
        cwd=scratch,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_every_experiment_learns_until_ctrl_c(scratch):
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def rewarded():
        listed = httpx.get(f"{url}/experiments").json()["experiments"]
        return {each["name"] for each in listed if any(arm["successes"] for arm in each["arms"])}

    with demo(scratch, "--port", port, "--seconds", 60) as process:
        assert process.stdout.readline() == f"The dashboard is at {url}/\n"
        names = {"front-page", *(each.experiment for each in AUDIENCES)}
        wait_until(lambda: rewarded() == names, seconds=30)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)
    with pytest.raises(httpx.ConnectError):
        httpx.get(url)


def test_it_needs_no_redis_and_stops_in_time(scratch, monkeypatch):
    monkeypatch.setenv("PATH", str(scratch))
    with demo(scratch, "--port", 0, "--seconds", 0.1) as process:
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)


def test_a_taken_port_is_named(scratch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with demo(scratch, "--port", taken.getsockname()[1], "--seconds", 0) as process:
            assert "choose another --port" in process.communicate(timeout=60)[1]
        assert process.returncode == 1
