"""The states that the loads run against, and the traffic that runs beside one."""

import asyncio
import random
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from urllib.request import urlopen

from agent.decisions.dispatcher import Dispatcher
from agent.experiments import lifecycle
from agent.model.errors import ApiError
from agent.schemas.decisions import Choose, Observe
from agent.store.redis.link import Link
from agent.store.scripts import Scripts
from agent.store.store import Store
from benchmarks.clock import moved_clock
from benchmarks.serving.servers import Server

THREE = ["r200", "r500", "r650"]
EQUAL = ["r500a", "r500b", "r500c"]
FIVE = ["r200", "r350", "r500", "r600", "r650"]
FEATURES = {
    **dict.fromkeys(["country", "device", "source", "member"], "category"),
    **dict.fromkeys(["basket", "visits", "hour", "score"], "number"),
}
HUNDRED = [f"r{rate:03}" for rate in range(20, 120)]
FIFTY = [f"r{rate:03}" for rate in range(20, 220, 4)]
DAY_MS = 86_400_000
# The dashboard's own periods, in seconds.
POLLS = {"/experiments/{}": 2, "/experiments/{}/history": 10, "/experiments": 15}


def create(
    server: Server, prefix: str, count: int = 1, arms: list[str] = THREE, **settings: object
) -> None:
    bodies = ({"name": f"{prefix}{n + 1}", "arms": arms, **settings} for n in range(count))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(partial(server.call, "/experiments"), bodies))


def use_each(server: Server, prefix: str, count: int) -> None:
    for first in range(0, count, 250):
        requests = [{"experiment": f"{prefix}{n + 1}"} for n in range(first, first + 250)]
        server.call("/choose/batch", {"requests": requests})


def leave_pending(server: Server, name: str, decisions: int) -> None:
    batch = {"requests": [{"experiment": name}] * 1000}
    with ThreadPoolExecutor(3) as pool:
        for _ in pool.map(
            lambda _: len(server.call("/choose/batch", batch)), range(decisions // 1000)
        ):
            pass


def fill_cohorts(server: Server, name: str) -> None:
    """Make the experiment anew a day ago, and play that day's traffic with late successes.

    The server's own clock cannot move, so this runs today's code on its store.
    """
    address = server.store.connection_pool.connection_kwargs
    asyncio.run(_play_a_day(f"redis://{address['host']}:{address['port']}", name))


async def _play_a_day(redis_url: str, name: str) -> None:
    scripts = Scripts()
    store = Store(Link(redis_url), "banditd", scripts)
    dispatcher = Dispatcher(store)
    settings = (await store.experiment(name).read()).experiment.settings
    await lifecycle.delete(store, name)
    scripts.use_clock(moved_clock(str(-DAY_MS)))
    await lifecycle.create(store, settings)
    # Steps shrink towards the present, as the age buckets do.
    ages = sorted({*range(0, DAY_MS, DAY_MS // 60), *(int(1000 * 1.3**n) for n in range(40))})
    waiting: list[str] = []
    for age in reversed(ages):
        scripts.use_clock(moved_clock(str(-age)))
        for made in await dispatcher.choose([Choose(experiment=name)] * 200):
            if isinstance(made, ApiError):
                raise made
            if random.random() * 1000 < int(made["arm"][1:]):
                waiting.append(made["decision_id"])
        random.shuffle(waiting)
        due, waiting = waiting[len(waiting) // 2 :], waiting[: len(waiting) // 2]
        await dispatcher.observe([Observe(decision_id=each, reward=1) for each in due])
    await store.link.close()


@contextmanager
def onlookers(server: Server, name: str) -> Iterator[None]:
    """Ten dashboards, and an export and a plan that each start again as soon as they end."""
    stop = threading.Event()

    def repeat(job: Callable[[], object], period: float) -> None:
        pause = random.uniform(0, period)
        while not stop.wait(pause):
            job()
            pause = period

    def export() -> None:
        with urlopen(f"{server.url}/experiments/{name}/log", timeout=60) as answer:
            while answer.read(65_536) and not stop.is_set():
                pass

    def fetch(path: str) -> Callable[[], object]:
        return lambda: server.call(path.format(name))

    problem = {"arms": [{"alpha": 1, "beta": 1}] * 2, "horizon": 150}
    jobs = [(fetch(path), float(period)) for path, period in POLLS.items()] * 10
    jobs += [(export, 0), (lambda: server.call("/plan", problem), 0)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(repeat, *job) for job in jobs]
        try:
            yield
        finally:
            stop.set()
        for job in running:
            job.result()
