"""What each thing costs in Redis's `used_memory`, measured through a real agent's batch routes.

python -m benchmarks.sizes
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import redis

from benchmarks.clock import OFFSET_KEY
from benchmarks.serving.fixtures import FEATURES

BATCH = 1000
WINDOW_MS = 86_400_000
COHORTS = 50
HISTORY_POINTS = 120


@dataclass
class Bench:
    url: str
    store: redis.Redis
    pid: int

    def post(self, path: str, body: object) -> Any:
        with urlopen(self.url + path, json.dumps(body).encode(), timeout=60) as answer:
            return json.load(answer)

    def create(self, name: str, arms: int = 2, **settings: object) -> None:
        self.move_clock(0)
        names = [f"variant-{arm}" for arm in range(arms)]
        self.post("/experiments", {"name": name, "arms": names, "log_size": 0} | settings)

    def choose(self, requests: list[dict[str, Any]]) -> None:
        self.send("/choose/batch", requests)

    def send(self, path: str, requests: Sequence[object]) -> None:
        for first in range(0, len(requests), BATCH):
            answer = self.post(path, {"requests": requests[first : first + BATCH]})
            for result in answer["results"]:
                if "error" in result:
                    raise RuntimeError(result["error"]["message"])

    def move_clock(self, milliseconds: int) -> None:
        self.store.set(OFFSET_KEY, milliseconds)

    def key(self, name: str, part: str) -> bytes:
        [state] = self.store.scan_iter(f"*}}:{name}:state", 10_000)
        return bytes(state).removesuffix(b"state") + part.encode()

    def used(self) -> int:
        """Without the connections' buffers, or the scripts, which are loaded once, at first use."""
        self.store.client_kill_filter(_type="normal", skipme=True)
        memory: Any = self.store.info("memory")
        overhead = memory["mem_clients_normal"] + memory["used_memory_scripts"]
        return int(memory["used_memory"] - overhead)

    def worker_megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) * 1024 / 1e6


@contextmanager
def running() -> Iterator[Bench]:
    """A one-worker agent on a Redis of its own."""
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-m", "benchmarks.clock", "serve", "--port", "0"]
        command += ["--data-dir", directory]
        env = {name: text for name, text in os.environ.items() if not name.startswith("BANDITD_")}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as agent:
            try:
                assert agent.stdout
                url = re.findall(r"http://\S+", agent.stdout.readline())[0]
                socket = Path(directory, "redis.lock").read_text().strip()
                with redis.Redis(unix_socket_path=socket) as store:
                    store.config_set("appendonly", "no")  # its buffers would count as data
                    store.config_set("slowlog-log-slower-than", "-1")  # and so would this log
                    store.config_set("latency-tracking", "no")  # and each command's histogram
                    bench = Bench(url, store, agent.pid)
                    bench.create("warm-up")  # loads the scripts
                    bench.choose([{"experiment": "warm-up", "unit": "someone"}])
                    yield bench
            finally:
                agent.terminate()


def per_decision(
    bench: Bench, name: str, count: int, units: bool = False, **settings: object
) -> float:
    """Bytes for each of `count` open decisions, spread evenly over a window's cohorts."""
    bench.create(name, 2, **settings)
    before = bench.used()
    for cohort in range(COHORTS):
        bench.move_clock(cohort * WINDOW_MS // COHORTS)
        numbers = range(cohort, count, COHORTS)
        bench.choose([{"experiment": name} | ({"unit": str(n)} if units else {}) for n in numbers])
    return (bench.used() - before) / count


def per_amount(bench: Bench, count: int) -> tuple[float, float]:
    """Bytes for a decision with a unit and no amount, and then for an order of each."""
    name = "amounts"
    silent = per_decision(bench, name, count, units=True, reward_type="amount", reward_cap=500)
    before = bench.used()
    orders = [
        {"experiment": name, "unit": str(n), "reward": 19.99, "event_id": n} for n in range(count)
    ]
    bench.send("/observe/batch", orders)
    return silent, (bench.used() - before) / count


def visitor(number: int) -> dict[str, Any]:
    """For FEATURES."""
    rng = random.Random(number)
    return {
        **{name: f"{name[0]}{rng.randrange(20)}" for name in ("country", "device", "source")},
        **{name: round(100 * rng.random(), 2) for name in ("basket", "score")},
        **{name: rng.randrange(24) for name in ("visits", "hour")},
        "member": rng.random() < 0.5,
    }


def let_lessons_go(bench: Bench, name: str, now: int) -> None:
    """They are kept for the workers to read, and are dropped a moment after a checkpoint."""
    for step in range(1, 30):
        bench.move_clock(now + 3000 * step)
        bench.post(f"/experiments/{name}/explain", {})
        time.sleep(0.3)
        if bench.store.llen(bench.key(name, "lessons")) < 2000:
            return


def per_context(bench: Bench, name: str, count: int, **settings: object) -> float:
    """Bytes for each of `count` open decisions with 8 features."""
    bench.create(name, 5, context=FEATURES, **settings)
    before, last = bench.used(), (COHORTS - 1) * WINDOW_MS // COHORTS
    for cohort in range(COHORTS):
        bench.move_clock(cohort * WINDOW_MS // COHORTS)
        numbers = range(cohort, count, COHORTS)
        bench.choose([{"experiment": name, "context": visitor(n)} for n in numbers])
    let_lessons_go(bench, name, last)
    return (bench.used() - before) / count


def with_distinct_values(bench: Bench, counts: Sequence[int]) -> Iterator[tuple[int, float]]:
    """Redis's bytes and the worker's megabytes, after so many visitors with an id each."""
    name = "ids"
    bench.create(name, 5, context={"id": "category", "country": "category"})
    before = bench.used()
    for first in range(0, counts[-1], BATCH):
        contexts = [{"id": f"user-{n}", "country": n % 7} for n in range(first, first + BATCH)]
        requests = [{"experiment": name, "context": each} for each in contexts]
        made = bench.post("/choose/batch", {"requests": requests})["results"]
        rewards = [{"decision_id": d["decision_id"], "reward": random.random() < 0.1} for d in made]
        bench.send("/observe/batch", rewards)
        if first + BATCH in counts:
            let_lessons_go(bench, name, 1000 * counts.index(first + BATCH) * 100)
            yield bench.used() - before, bench.worker_megabytes()


def per_idle_experiment(bench: Bench, arms: int, count: int = 500) -> float:
    before = bench.used()
    for number in range(count):
        bench.create(f"idle-{arms}-{number}", arms)
    return (bench.used() - before) / count


def per_busy_experiment(bench: Bench, arms: int, count: int = 20) -> float:
    """With a full history, and nearly every arm open in every cohort."""
    names = [f"busy-{arms}-{number}" for number in range(count)]
    before = bench.used()
    for name in names:
        bench.create(name, arms, policy="random")
    history = bench.key(names[0], "history")
    for point in range(HISTORY_POINTS):
        if bench.store.hlen(history) == HISTORY_POINTS:  # one more would thin it
            break
        bench.move_clock(point * WINDOW_MS // HISTORY_POINTS)
        bench.choose([{"experiment": name} for name in names for _ in range(2 * arms)])
    return (bench.used() - before) / count


def main() -> None:
    def report(what: str, size: float, target: float | None = None) -> None:
        verdict = f" (target {target}: {'met' if size <= target else 'MISSED'})" if target else ""
        print(f"{what:50}{size:12,.2f} bytes{verdict}", flush=True)

    with running() as bench:
        server: Any = bench.store.info()
        print(f"Redis {server['redis_version']}, {server['mem_allocator']}")
        print(f"worker's RSS at start: {bench.worker_megabytes():.0f} MB")
        report("pending decision, of 1,000,000", per_decision(bench, "pending", 1_000_000), 2)
        count = 100_000
        bare = per_decision(bench, "bare", count)
        report("unit, of 100,000", per_decision(bench, "units", count, units=True) - bare, 100)
        report(
            "logged decision, of 100,000",
            per_decision(bench, "log", count, log_size=count) - bare,
            60,
        )
        silent, order = per_amount(bench, count)
        report("unit with no amount, of 100,000", silent - bare, 100)
        report("decision's first order, of 100,000", order)
        pending = per_context(bench, "context", count)
        report("pending decision with 8 features, of 100,000", pending)
        quiet = per_context(bench, "quiet", count, feedback="successes_only")
        report("  under successes_only", quiet)
        logged = per_context(bench, "context-log", count, log_size=count)
        report("  its row in the log", logged - pending)
        counts = (100_000, 1_000_000)
        for values, (used, rss) in zip(counts, with_distinct_values(bench, counts), strict=True):
            report(f"{values:,} distinct values, worker at {rss:.0f} MB", used)
        for kind, measure in ("idle", per_idle_experiment), ("busy", per_busy_experiment):
            two, twelve = measure(bench, 2), measure(bench, 12)
            report(f"{kind} experiment of 2 arms", two)
            report("  each further arm, up to 12", (twelve - two) / 10)
        print(f"worker's RSS at the end: {bench.worker_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
