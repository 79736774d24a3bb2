"""Real Redis and agent processes on free loopback ports, for tests to start, stop and kill."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote, urlencode

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

BANDITD = [sys.executable, "-P", "-c", "from banditd.main import main; main()"]


def free_port():
    """Below the range of outgoing connections, which could take it while its server is down."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with contextlib.suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port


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


class Certificate:
    """Self-signed for 127.0.0.1. Servers and clients both show it, and trust nothing else."""

    def __init__(self, directory):
        self.file, self.key = str(directory / "tls.crt"), str(directory / "tls.key")
        request = (
            "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
            " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        )
        files = ["-out", self.file, "-keyout", self.key]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        self.options = {
            "ssl_ca_certs": self.file,
            "ssl_certfile": self.file,
            "ssl_keyfile": self.key,
        }


def store_url(servers, kind="", path=""):
    """The URL of servers that share a password and a certificate, or have none."""
    tls, password = servers[0].tls, servers[0].password
    query = dict(tls.options) if tls else {}
    if password and kind == "+sentinel":
        query["sentinel_password"] = password
    hosts = ",".join(f"127.0.0.1:{server.port}" for server in servers)
    login = f":{quote(password, safe='')}@" if password else ""
    url = f"{'rediss' if tls else 'redis'}{kind}://{login}{hosts}{path}"
    return f"{url}?{urlencode(query)}" if query else url


class RedisProcess(_Process):
    """`RedisProcess("--appendonly", "yes")` keeps its data over a restart; the default does not."""

    def __init__(self, *args, env=None, tls=None, password=None):
        self.program = shutil.which("redis-server") or shutil.which("valkey-server")
        assert self.program, "the tests need redis-server or valkey-server on PATH: run make test"
        super().__init__(args, env)
        self.tls, self.password = tls, password
        self.login = {"password": password} | ({"ssl": True, **tls.options} if tls else {})
        self.url = store_url([self], path="/0")

    def client(self, **options):
        once = Retry(NoBackoff(), 0)
        return redis.Redis("127.0.0.1", self.port, retry=once, **self.login | options)

    def _command(self):
        return [self.program, *self._listening(), "--save", "", *self.args]

    def _listening(self):
        args = ["--bind", "127.0.0.1", "--port", "0" if self.tls else str(self.port)]
        if self.tls:
            args += ["--tls-port", str(self.port), "--tls-key-file", self.tls.key]
            args += ["--tls-cert-file", self.tls.file, "--tls-ca-cert-file", self.tls.file]
            args += ["--tls-replication", "yes", "--tls-cluster", "yes"]
        if self.password:
            args += ["--requirepass", self.password, "--masterauth", self.password]
        return args

    def _ready(self):
        with self.client() as client:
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
