"""A ranking's memory and its time for a list, once 20,000 arms have passed through it, 50 at a time.

python -m benchmarks.turnover [--arms 20000] [--rounds 15] [--log-size 1000]

Every click on a removed arm is sent late, when new arms have its seat and, for half, its name.
"""

import argparse
import random
import sys
import time
from collections import Counter
from contextlib import ExitStack
from typing import Any

from benchmarks.growth import MOST_RATIO, compare
from benchmarks.markdown import print_header, print_row
from benchmarks.serving.servers import Server, running

NAME, AT_A_TIME, POSITIONS = "front-page", 50, 5
LISTS, BATCHES = 50, 4  # in a batch, and for each set of arms
WINDOW_SECONDS = 5  # so that closed decisions are not counted as the arms' memory


class FrontPage:
    def __init__(self, server: Server, log_size: int) -> None:
        self._server, self._dice = server, random.Random(1)
        self._sets, self._rates = 0, dict[str, float]()
        self._late: list[dict[str, Any]] = []
        self._clicks: Counter[str] = Counter()
        self.ignored = self.misplaced = 0
        settings = {"positions": POSITIONS, "log_size": log_size, "window_seconds": WINDOW_SECONDS}
        server.call("/experiments", {"name": NAME, "arms": self._new_arms(), **settings})
        self._serve()

    def _new_arms(self) -> list[str]:
        self._sets += 1
        names = [f"story {self._sets if k % 2 else 0}.{k}" for k in range(AT_A_TIME)]
        self._rates = {name: self._dice.uniform(0.02, 0.2) for name in names}
        return names

    def replace(self) -> None:
        gone = [{"name": name, "removed": True} for name in self._rates]
        for arms in (gone, self._new_arms()):
            self._server.call(f"/experiments/{NAME}", {"arms": arms}, "PATCH")
        late, self._late, self._clicks = self._late, [], Counter()
        self._serve()
        statuses = [each.get("status") for each in self._observe(late)]
        self.ignored += statuses.count("ignored")
        state = self._server.call(f"/experiments/{NAME}")["arms"]
        self.misplaced += len(statuses) - statuses.count("ignored")
        self.misplaced += sum(abs(arm["successes"] - self._clicks[arm["name"]]) for arm in state)

    def _serve(self) -> None:
        for _ in range(BATCHES):
            self.visit()
        self._late = [{"decision_id": each["decision_id"], "reward": 1} for each in self._rank()]

    def visit(self) -> float:
        """Microseconds for a list and its outcomes."""
        start, reports = time.perf_counter(), []
        for each in self._rank():
            exposure = 3 ** ((1 - each["position"]) / (POSITIONS - 1))
            is_click = self._dice.random() < self._rates[each["arm"]] * exposure
            self._clicks[each["arm"]] += is_click
            reports.append({"decision_id": each["decision_id"], "reward": int(is_click)})
        self._observe(reports)
        return 1e6 * (time.perf_counter() - start) / LISTS

    def _rank(self) -> list[dict[str, Any]]:
        lists = self._server.call("/rank/batch", {"requests": [{"experiment": NAME}] * LISTS})
        return [decision for each in lists["results"] for decision in each["decisions"]]

    def _observe(self, reports: list[dict[str, Any]]) -> list[dict[str, Any]]:
        results: list[dict[str, Any]] = self._server.call("/observe/batch", {"requests": reports})[
            "results"
        ]
        return results

    def kilobytes(self) -> float:
        """Once its decisions have closed."""
        time.sleep(WINDOW_SECONDS + 2)
        self._server.call(f"/experiments/{NAME}")
        store = self._server.store
        keys = store.scan_iter(f"*:{NAME}:*")
        return float(sum(store.memory_usage(key, samples=0) for key in keys) / 1000)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--log-size", type=int, default=1000, help="the first arms fill 1,000")
    options = parser.parse_args()
    with ExitStack() as stack:
        servers = [stack.enter_context(running("banditd")) for _ in range(2)]
        new, old = (FrontPage(server, options.log_size) for server in servers)
        for _ in range(options.arms // AT_A_TIME):
            old.replace()
        print_header("cost", "at the start", f"after {options.arms:,} arms", "ratio")
        first, last = new.kilobytes(), old.kilobytes()
        print_row("kB in Redis", f"{first:.1f}", f"{last:.1f}", f"{last / first:.2f}")
        is_quick = compare("µs for a list and its outcomes", new.visit, old.visit, options.rounds)
    print(f"\n{old.ignored:,} late clicks were ignored, and {old.misplaced:,} were miscounted.")
    return 0 if is_quick and last <= MOST_RATIO * first and not old.misplaced else 1


if __name__ == "__main__":
    sys.exit(main())
