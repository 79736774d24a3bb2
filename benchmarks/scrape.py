"""How long `/metrics` takes, and what it does to chooses: `python -m benchmarks.scrape`.

It exits with 1 if a scrape passes Prometheus's usual timeout, or the pages miss an experiment.
"""

import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from urllib.request import urlopen

import numpy as np
import redis

from agent.store.keys import state_key
from banditd_client import Choose, Client, Decision, Observe
from benchmarks.clock import OFFSET_KEY
from benchmarks.markdown import print_header, print_row
from benchmarks.redis_server import scratch_redis

SIZES = (200, 2000)
RATES = {"a": 0.05, "b": 0.1, "c": 0.15}
FEEDBACKS = ("explicit", "successes_only")
POINTS = 119  # of history, a second apart
REPEATS = 3
TIMEOUT = 10


@contextmanager
def agent_with_clock(redis_url: str) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.clock", "serve", "--port", "0"]
    with subprocess.Popen(
        [*command, "--redis-url", redis_url], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as agent:
        try:
            assert agent.stdout
            said = (re.search(rb"listening on (\S+)", line) for line in agent.stdout)
            yield next(filter(None, said))[1].decode()
        finally:
            agent.terminate()


def play(client: Client, store: redis.Redis) -> None:
    """An experiment for each feedback, with traffic and a history."""
    rng = random.Random(0)
    for feedback in FEEDBACKS:
        client.create_experiment(feedback, RATES, feedback=feedback, holdout=0.2, log_size=0)
    for _ in range(POINTS):
        decisions = client.choose_batch([Choose(name) for name in FEEDBACKS] * 20)
        store.incrby(OFFSET_KEY, 500)
        won = [(d, rng.random() < RATES[d.arm]) for d in decisions if isinstance(d, Decision)]
        client.observe_batch(Observe(d, r) for d, r in won if r or d.experiment == "explicit")
        store.incrby(OFFSET_KEY, 500)


def clone(client: Client, store: redis.Redis, numbers: range) -> None:
    """Playing each would take hours, so they get copies of the played ones' keys."""
    played = {name: list(store.scan_iter(base(name) + "*", 10_000)) for name in FEEDBACKS}
    for number in numbers:
        name, feedback = f"e{number:06}", FEEDBACKS[number % 2]
        client.create_experiment(name, RATES, feedback=feedback, holdout=0.2, log_size=0)
        with store.pipeline(transaction=False) as copies:
            for key in played[feedback]:
                if (suffix := key.decode().removeprefix(base(feedback))) != "record":
                    copies.copy(key, base(name) + suffix, replace=True)
            copies.execute()


def base(name: str) -> str:
    return state_key("banditd", name).removesuffix("state")


def scrape(url: str, cursor: str = "") -> tuple[float, str]:
    start = time.perf_counter()
    with urlopen(f"{url}/metrics?prefix=e0&cursor={cursor}") as answer:
        text = answer.read().decode()
    return time.perf_counter() - start, text


def judged(text: str) -> list[str]:
    return re.findall(r'^banditd_experiment_verdict.*experiment="(.*?)"', text, re.MULTILINE)


def reachable(url: str) -> int:
    names, cursors = set(), [""]
    while cursors:
        _, text = scrape(url, cursors[0])
        names.update(judged(text))
        cursors = re.findall(r'^banditd_experiments_left_out{cursor="(.*?)"', text, re.MULTILINE)
    return len(names)


def choose_times(client: Client, work: Callable[[], object]) -> str:
    """The median, 99th percentile and longest of one caller's chooses during the work."""
    times = []
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        while not working.done():
            start = time.perf_counter()
            client.choose("busy")
            times.append(1000 * (time.perf_counter() - start))
        working.result()
    return ", ".join(f"{each:.1f}" for each in np.percentile(times, [50, 99, 100]))


def main() -> int:
    passed = True
    with (
        scratch_redis() as redis_url,
        redis.Redis.from_url(redis_url) as store,
        agent_with_clock(redis_url) as url,
        Client(url, timeout=30) as client,
    ):
        play(client, store)
        client.create_experiment("busy", RATES)
        print_header("experiments", "scrape, s", "verdicts", "MB", "choose alone, ms", "meanwhile")
        for start, size in pairwise((0, *SIZES)):
            clone(client, store, range(start, size))
            passed &= reachable(url) == size
            scrapes = sorted(scrape(url) for _ in range(REPEATS))
            seconds, text = scrapes[REPEATS // 2]
            passed &= scrapes[-1][0] < TIMEOUT
            print_row(
                f"{size:,}",
                f"{seconds:.2f}",
                f"{len(judged(text)):,}",
                f"{len(text) / 1e6:.1f}",
                choose_times(client, lambda: time.sleep(2)),
                choose_times(client, lambda: scrape(url)),
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
