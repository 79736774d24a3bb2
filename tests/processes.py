"""Real Redis and agent processes on free loopback ports, for tests to start, stop and kill."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

BANDITD = [sys.executable, "-P", "-c", "from banditd.main import main; main()"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)


class _Process:
    """`with` starts it and cleans up. `start` after `stop` or `kill` reuses the port and data."""

    def __init__(self, args, env):
        self.args = [str(arg) for arg in args]
        self.env = env or {}
        self.port = free_port()
        self.directory = Path(tempfile.mkdtemp(prefix="banditd-test-"))
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def output(self):
        """Standard output and error since the last start."""
        return (self.directory / "output.log").read_text()

    def start(self):
        with (self.directory / "output.log").open("w") as log:
            self.process = subprocess.Popen(
                self._command(),
                cwd=self.directory,
                env=os.environ | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(lambda: self.process.poll() is not None or self._ready())
        assert self.process.poll() is None, f"exited at start:\n{self.output}"
        return self

    def stop(self):
        """Ask it to finish, and return its exit status."""
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)  # in case a test froze it
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        """`kill -9` this process alone, not its children."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()

    def close(self):
        if self.process:
            self.stop()
        shutil.rmtree(self.directory)


class RedisProcess(_Process):
    """`RedisProcess("--appendonly", "yes")` keeps its data over a restart; the default does not."""

    def __init__(self, *args, env=None):
        self.program = shutil.which("redis-server") or shutil.which("valkey-server")
        assert self.program, "the tests need redis-server or valkey-server on PATH: run make test"
        super().__init__(args, env)
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def _command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [self.program, *address, "--save", "", *self.args]

    def _ready(self):
        with redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0)) as client:
            try:
                return client.ping()
            except redis.AuthenticationError:
                return True
            except redis.ConnectionError:
                return False


class AgentProcess(_Process):
    """`banditd serve ARGS`. With no store among them it runs its own Redis in `data_dir`."""

    def __init__(self, *args, env=None):
        super().__init__(args, env)
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = self.directory / "banditd-data"

    def kill_redis(self):
        """`kill -9` the Redis that the agent started in `data_dir`."""
        pid_file = self.data_dir / "redis.pid"
        pid = int(pid_file.read_text())
        pid_file.unlink()
        os.kill(pid, signal.SIGKILL)

    def close(self):
        if self.process:
            self.stop()
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            self.kill_redis()  # left by a killed agent
        super().close()

    def _command(self):
        return [*BANDITD, "serve", "--port", str(self.port), *self.args]

    def _ready(self):
        return "listening on" in self.output
