"""The servers under test: each on one core, with a Redis of its own on the other."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

from redis import Redis

from tests.upgrade.release import fetch

SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
# The same options as `banditd serve` gives uvicorn.
UVICORN = "--loop uvloop --http httptools --no-access-log --no-proxy-headers --no-server-header"


@dataclass
class Server:
    kind: str
    url: str
    pid: int
    store: Any

    def call(self, path: str, body: object = None, method: str | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            self.url + path, data, {"Content-Type": "application/json"}, method=method
        )
        with urlopen(request, timeout=120) as answer:
            return json.load(answer)

    def counted(self, prefix: str) -> tuple[int, int]:
        """The decisions and the rewards that it holds for these experiments."""
        if self.kind == "baseline":  # its pending decisions do not say whose they are
            hashes = map(self.store.hvals, self.store.scan_iter("experiment:*", 100_000))
            rewards = sum(int(count) for counts in hashes for count in counts)
            return rewards + sum(1 for _ in self.store.scan_iter("decision:*", 100_000)), rewards
        arms: list[dict[str, int]] = []
        cursor = ""
        while cursor is not None:
            page = self.call(f"/experiments?prefix={prefix}&limit=500&cursor={cursor}")
            arms += [arm for experiment in page["experiments"] for arm in experiment["arms"]]
            cursor = page["next_cursor"]
        return sum(a["decisions"] for a in arms), sum(a["successes"] + a["failures"] for a in arms)

    def redis_seconds(self) -> float:
        used = self.store.info("cpu")
        return float(used["used_cpu_sys"] + used["used_cpu_user"])

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def running(kind: str) -> Iterator[Server]:
    """`kind` is banditd, released (banditd's last release), baseline or ceiling."""
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="banditd-bench-"))
        redis_port, port = _free_port(), _free_port()
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis_port), *durable]
        stack.enter_context(_process([*command, "--dir", directory], LOAD_CORE, redis_port))
        redis_url = f"redis://127.0.0.1:{redis_port}"
        if kind in ("banditd", "released"):
            command = ["banditd", "serve", "--redis-url", redis_url]
        else:
            command = ["uvicorn", f"{__package__}.{kind}:app", *UVICORN.split()]
            command += ["--log-level", "warning", "--lifespan", "off"]
        python = fetch().python if kind == "released" else [sys.executable]
        command = [*python, "-m", *command, "--port", str(port)]
        pid = stack.enter_context(_process(command, SERVER_CORE, port, REDIS_URL=redis_url))
        store = stack.enter_context(Redis.from_url(redis_url))
        yield Server(kind, f"http://127.0.0.1:{port}", pid, store)


@contextmanager
def _process(command: list[str], core: int, port: int, **variables: str) -> Iterator[int]:
    env = {name: text for name, text in os.environ.items() if not name.startswith("BANDITD_")}
    pinned = ["taskset", "--cpu-list", str(core), *command]
    with subprocess.Popen(pinned, stdout=subprocess.DEVNULL, env=env | variables) as process:
        try:
            while not _listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{' '.join(command)} did not start")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
