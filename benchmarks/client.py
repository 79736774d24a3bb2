"""The processor time that a choose costs its caller, through `AsyncClient` and through `Client`.

Run `python -m benchmarks.client`. It exits with 1 if the target is missed.
"""

import asyncio
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from banditd.temporary import temporary_agent
from banditd_client import AsyncClient, Client
from benchmarks.markdown import print_header, print_row

TARGET = 1.25  # with 200 calls at once
CALLS = 600
REPEATS = 9
TIMEOUT = 30  # a busy machine must not end a call early


def microseconds(calls: Callable[[], object]) -> float:
    start = time.process_time()
    calls()
    return (time.process_time() - start) / CALLS * 1e6


def compare(url: str, callers: int) -> list[tuple[float, float]]:
    """The cost of a call by threads and by tasks, in turns, so that a busy moment slows both."""
    blocking, awaiting = Client(url, timeout=TIMEOUT), AsyncClient(url, timeout=TIMEOUT)

    def thread(_: int) -> None:
        for _ in range(CALLS // callers):
            blocking.choose("bench")

    async def task() -> None:
        for _ in range(CALLS // callers):
            await awaiting.choose("bench")

    async def tasks() -> None:
        await asyncio.gather(*(task() for _ in range(callers)))

    with blocking, ThreadPoolExecutor(callers) as threads, asyncio.Runner() as runner:
        pairs = [
            (
                microseconds(lambda: list(threads.map(thread, range(callers)))),
                microseconds(lambda: runner.run(tasks())),
            )
            for _ in range(1 + REPEATS)
        ]
        runner.run(awaiting.aclose())
    return pairs[1:]  # the first opens the connections and starts the threads


def main() -> int:
    with temporary_agent() as url:
        with Client(url) as client:
            client.create_experiment("bench", ["a", "b"])
        print_header("calls at once", "`Client`, µs", "`AsyncClient`, µs", "ratio")
        for callers in (1, 200):
            pairs = compare(url, callers)
            costs = (f"{statistics.median(side):.0f}" for side in zip(*pairs, strict=True))
            ratios = sorted(awaiting / blocking for blocking, awaiting in pairs)
            ratio = statistics.median(ratios)
            print_row(str(callers), *costs, f"{ratio:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")
    return 0 if ratio <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
