"""One load on one server, measured a turn at a time."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from benchmarks.serving.servers import Server

Turn = dict[str, float]


@dataclass
class Load:
    """Its experiments are `prefix` and a number from 1."""

    server: Server
    prefix: str
    experiments: int = 1
    connections: int = 64
    batch: int = 1
    context: bool = False
    positions: int = 1
    units: bool = False  # each choose is a new visitor's
    beside: Callable[[], AbstractContextManager[object]] = nullcontext
    turns: list[Turn] = field(default_factory=list)

    def run(self, seconds: int, is_warm_up: bool = False) -> Turn:
        script = Path(__file__).with_name("load.lua")
        options = f"-t1 -c{self.connections} -d{seconds}s --timeout 10s".split()
        shape = self.experiments, self.batch, int(self.context), self.positions, int(self.units)
        arguments = self.prefix, *map(str, shape)
        with self.beside():
            before = self.server.redis_seconds()
            output = subprocess.check_output(
                ["wrk", *options, "-s", script, self.server.url, "--", *arguments], text=True
            )
            used = self.server.redis_seconds() - before
        turn: Turn = json.loads(output.splitlines()[-1])
        served = turn["rewards"] / self.positions  # decisions or lists, each chosen and observed
        turn["rate"], turn["redis_us"] = served / turn["seconds"], 1e6 * used / max(served, 1)
        turn["ended"], turn["counts"] = time.monotonic(), not is_warm_up
        self.turns.append(turn)
        return turn

    @property
    def measured(self) -> list[Turn]:
        return [turn for turn in self.turns if turn["counts"]]

    def figures(self, name: str) -> list[float]:
        return [turn[name] for turn in self.measured]

    def ratios(self, other: "Load", name: str) -> list[float]:
        """This one's figure ÷ the other's, in the closest turns. No turn is in two pairs."""
        pairs = sorted(
            product(self.measured, other.measured),
            key=lambda pair: abs(pair[0]["ended"] - pair[1]["ended"]),
        )
        taken: set[float] = set()
        found = []
        for ours, theirs in pairs:
            if taken.isdisjoint(ends := (ours["ended"], theirs["ended"])):
                taken.update(ends)
                found.append(ours[name] / theirs[name])
        return found

    def median(self, name: str) -> float:
        return statistics.median(self.figures(name))


def miscounts(loads: list[Load], before: tuple[int, int]) -> list[str]:
    """Compare the answers that wrk got with the counts, for loads on the same experiments.

    wrk stops with a request in flight on each connection, which the server may have applied.
    """
    server, prefix = loads[0].server, loads[0].prefix
    in_flight = sum(
        each.connections * each.batch * each.positions * len(each.turns) for each in loads
    )
    problems = []
    for name, counted, start in zip(
        ("decisions", "rewards"), server.counted(prefix), before, strict=True
    ):
        answered = sum(turn[name] for load in loads for turn in load.turns)
        if not answered <= counted - start <= answered + in_flight:
            problems.append(
                f"{server.kind} {prefix}: {counted - start} {name}, {answered} answered"
            )
    return problems
