"""A Redis that keeps nothing, for benchmarks that run the agent's code in their own process."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent.process.local_redis import find_redis, local_redis


@contextmanager
def scratch_redis() -> Iterator[str]:
    program = find_redis()
    if program is None:
        raise SystemExit("this benchmark needs redis-server or valkey-server on PATH")
    with (
        tempfile.TemporaryDirectory(prefix="banditd-bench-") as directory,
        local_redis(program, Path(directory), durable=False) as url,
    ):
        yield url
