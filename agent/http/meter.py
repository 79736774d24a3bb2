"""Counts requests in plain numbers, and adds them up over the workers of one agent.

Each worker moves what it has counted into totals that all share. A scrape reports only those
totals, which nothing is ever taken from: so no counter falls, whichever worker answers or dies.
"""

import asyncio
import fcntl
import json
import logging
import os
import tempfile
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

log = logging.getLogger("banditd")

BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5)
PUBLISH_SECONDS = 0.25
RETRY_SECONDS = 0.01

Key = tuple[str | int, ...]  # a kind of count, then its labels
Totals = dict[Key, float]


@contextmanager
def shared_directory() -> Iterator[Path]:
    """Where the workers keep their totals until the block ends."""
    with tempfile.TemporaryDirectory(prefix="banditd-metrics-") as name:
        descriptor = os.open(name, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH)  # systemd-tmpfiles spares a locked directory
            yield Path(name)
        finally:
            os.close(descriptor)


class Meter:
    """One worker's counts. With no `directory` it is the only worker."""

    def __init__(self, directory: Path | None = None) -> None:
        self._directory = directory
        self._unpublished: defaultdict[Key, float] = defaultdict(int)
        # By route and status: a count for each bucket, one for slower requests, then the seconds.
        self._timed: defaultdict[tuple[str, int], list[float]] = defaultdict(
            lambda: [0] * (len(BUCKETS) + 2)
        )
        self._failing = False

    def timed_request(self, route: str, status: int, seconds: float) -> None:
        row = self._timed[route, status]
        row[bisect_left(BUCKETS, seconds)] += 1
        row[-1] += seconds

    def request(self, route: str, status: int) -> None:
        self._unpublished["requests", route, status] += 1

    def store_error(self) -> None:
        self._unpublished["store_errors",] += 1

    def totals(self) -> Totals:
        self.publish()
        return _read(self._directory) if self._directory else dict(self._unpublished)

    def publish(self) -> bool:
        """False if another worker is at it. What is not published is kept for the next try."""
        self._fold_timed()
        if self._directory and self._unpublished:
            try:
                _add(self._directory, self._unpublished)
            except BlockingIOError:
                return False
            except OSError as error:
                if not self._failing:
                    log.error("Request metrics stand still until they can be written: %s", error)
                self._failing = True
            else:
                self._unpublished.clear()
                self._failing = False
        return True

    @asynccontextmanager
    async def publishing(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_publishing())
        try:
            yield
        finally:
            task.cancel()
            self.publish()

    async def _keep_publishing(self) -> None:
        while self._directory:
            await asyncio.sleep(PUBLISH_SECONDS if self.publish() else RETRY_SECONDS)

    def _fold_timed(self) -> None:
        for (route, status), (*counts, seconds) in self._timed.items():
            self._unpublished["requests", route, status] += sum(counts)
            self._unpublished["seconds", route] += seconds
            for bucket, count in enumerate(counts):
                self._unpublished["bucket", route, bucket] += count
        self._timed.clear()


def _read(directory: Path) -> Totals:
    try:
        pairs = json.loads((directory / "totals").read_bytes())
    except FileNotFoundError:
        return {}
    return {tuple(key): value for key, value in pairs}


def _add(directory: Path, counts: Totals) -> None:
    with (directory / "lock").open("w") as lock:
        # Never waits: a frozen worker must not stop the others from serving.
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        totals = Counter(_read(directory))
        totals.update(counts)
        draft = directory / "draft"
        draft.write_text(json.dumps(list(totals.items())))
        draft.replace(directory / "totals")  # so that readers need no lock
