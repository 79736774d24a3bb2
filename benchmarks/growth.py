"""Costs that must not grow with the store: a page of the list, and an observe deep in a long log.

python -m benchmarks.growth [--rounds 15] [--only list|log|search]
"""

import argparse
import asyncio
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from timeit import timeit

from agent.model.record import Record
from agent.schemas.settings import Settings
from agent.store.redis.link import Link
from agent.store.store import Store
from benchmarks.markdown import print_header, print_row
from benchmarks.serving.fixtures import THREE, create, leave_pending
from benchmarks.serving.servers import Server, running

MOST_RATIO = 2.0
IDLE_SECONDS = 86_400
PAGE, BATCH = 100, 200

Cost = Callable[[], float]


def list_page(server: Server, experiments: int) -> Cost:
    """Milliseconds for a page from the middle, among experiments that are deleted when idle."""
    asyncio.run(_store_many(server, experiments, delete_after_idle_seconds=IDLE_SECONDS))

    def cost() -> float:
        start = time.perf_counter()
        page = server.call(f"/experiments?cursor=e5&limit={PAGE}")
        assert len(page["experiments"]) == PAGE
        return 1000 * (time.perf_counter() - start)

    return cost


def deep_observe(server: Server, rows: int, batches: int) -> Cost:
    """Microseconds of Redis's time for each observe of a row in the middle of a full log."""
    create(server, "log", log_size=rows)
    leave_pending(server, "log1", rows // 2)
    chooses = {"requests": [{"experiment": "log1"}] * BATCH}
    waiting = [server.call("/choose/batch", chooses)["results"] for _ in range(batches)]
    leave_pending(server, "log1", rows // 2)

    def cost() -> float:
        observes = [{"decision_id": each["decision_id"], "reward": 1} for each in waiting.pop()]
        server.store.config_resetstat()
        results = server.call("/observe/batch", {"requests": observes})["results"]
        assert all(each["status"] == "recorded" for each in results)
        return float(server.store.info("commandstats")["cmdstat_evalsha"]["usec"] / BATCH)

    return cost


async def _store_many(server: Server, count: int, **fields: object) -> None:
    """As a create stores them. Its answer, the state, would take ten times as long."""
    port = server.store.connection_pool.connection_kwargs["port"]
    store = Store(Link(f"redis://127.0.0.1:{port}"), "banditd")
    settings = Settings.model_validate({"name": "e", "arms": THREE, **fields}).to_model()
    for first in range(0, count, PAGE):
        records = [Record.new(replace(settings, name=f"e{n}")) for n in range(first, first + PAGE)]
        await asyncio.gather(*(store.visit(k.settings.name).save(k, b"") for k in records))
    await store.link.close()


def search_and_erase(server: Server, rounds: int) -> None:
    """These read through the store, so they have no ratio to keep."""

    def show(what: str, *request: object) -> None:
        times = [timeit(partial(server.call, *request), number=1) for _ in range(rounds)]  # type: ignore[arg-type]
        print_row(what, f"{1000 * statistics.median(times):,.0f}")

    text = "Which heading on the basket page brings the most orders from returning visitors? " * 2
    asyncio.run(_store_many(server, 100_000, description=text, tags=["web"]))
    create(server, "rare", 3, description="A needle.", tags=["app"], log_units=True)
    leave_pending(server, "rare1", 100_000)
    print()
    print_header("among 100,000 experiments", "ms")
    show("a page of a search that all match", "/experiments?search=BASKET")
    show("a search that three match", "/experiments?search=needle")
    show("a tag that three have", "/experiments?tag=app")
    show("an erasure, with one full log of 100,000", "/units/erase", {"unit": "visitor"})


def compare(what: str, small: Cost, large: Cost, rounds: int) -> bool:
    """The two take turns, after a round to warm up. The ratio is taken within a round."""
    pairs = [(small(), large()) for _ in range(rounds + 1)][1:]
    ratio = statistics.median(b / a for a, b in pairs)
    medians = (f"{statistics.median(column):.1f}" for column in zip(*pairs, strict=True))
    print_row(what, *medians, f"{ratio:.2f}")
    return ratio <= MOST_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", choices=["list", "log", "search"])
    options = parser.parse_args()
    rounds, met = options.rounds, True
    print_header("cost", "small", "large", "ratio")
    with ExitStack() as stack:
        few, many, short, long = (stack.enter_context(running("banditd")) for _ in range(4))
        for server in (few, many, short, long):
            server.store.config_set("appendonly", "no")  # neither cost includes the disk
        if options.only in (None, "list"):
            pages = list_page(few, 1000), list_page(many, 200_000)
            met &= compare("ms for a page of 100, of 1,000 and 200,000 experiments", *pages, rounds)
        if options.only in (None, "log"):
            logs = deep_observe(short, 100_000, rounds + 1), deep_observe(long, 10**7, rounds + 1)
            what = "µs of Redis for an observe, logs of 100,000 and 10 million"
            met &= compare(what, *logs, rounds)
    if options.only in (None, "search"):
        with running("banditd") as server:
            server.store.config_set("appendonly", "no")
            search_and_erase(server, rounds)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
