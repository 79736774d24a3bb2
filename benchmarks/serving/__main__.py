"""python -m benchmarks.serving [--seconds 2] [--rounds 13] [--only NAME]... [--released]"""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from typing import Any

from benchmarks.serving import report
from benchmarks.serving.fixtures import (
    EQUAL,
    FEATURES,
    FIFTY,
    FIVE,
    HUNDRED,
    create,
    fill_cohorts,
    leave_pending,
    onlookers,
    use_each,
)
from benchmarks.serving.servers import LOAD_CORE, Server, running
from benchmarks.serving.turns import Load, miscounts
from tests.upgrade.release import ReleaseUnavailable, fetch

MOST_GROWTH_MB = 2.0
# How the names start of the loads that the last release cannot take.
UNRELEASED = ("baseline", "ceiling", "amounts", "context", "top", "decide")
# A round's turns. The machine's speed drifts within seconds, so loads that are compared are
# neighbours, and one that many are compared with has several turns.
TURNS = [
    *("batches of 1,000", "baseline", "auto", "ceiling", "thompson", "baseline"),
    *("auto, with units", "auto", "top 5 of 50", "top 5 of 50, with units"),
    *("with onlookers", "auto", "100 arms"),
    *("successes_only, with units", "successes_only", "auto", "amounts", "amounts, with units"),
    *("auto", "decide", "decide, with units", "5 arms", "context", "context, with units"),
    *("baseline, one connection", "one connection"),
    *("baseline, 1,000 experiments", "1,000 experiments", "10,000 experiments"),
    *("1 million pending", "10 million pending"),
    *("10,000 experiments", "1,000 experiments", "1,000 experiments, with units"),
]


def catalogue(stack: ExitStack, banditd: str = "banditd") -> dict[str, Callable[[], Load]]:
    """Each load, as a function that sets it up, so that only those asked for cost time.

    `banditd` is the kind of server that takes banditd's loads.
    """

    @cache
    def server(kind: str, purpose: str = "") -> Server:
        return stack.enter_context(running(kind))

    @cache
    def made(kind: str, purpose: str, prefix: str, count: int = 1, **settings: str) -> Server:
        create(server(kind, purpose), prefix, count, **settings)  # type: ignore[arg-type]
        return server(kind, purpose)

    def auto(connections: int = 64, batch: int = 1) -> Load:
        return Load(made(banditd, "", "auto"), "auto", 1, connections, batch)

    def baseline(connections: int = 64) -> Load:
        return Load(made("baseline", "", "one"), "one", 1, connections)

    def spread(kind: str, count: int) -> Load:
        agent = made(kind, f"{count} experiments", "many", count)
        if kind == banditd:  # the warm-up is too short to reach them all
            use_each(agent, "many", count)
        return Load(agent, "many", count)

    def wide() -> Load:
        create(server(banditd, ""), "wide", arms=HUNDRED)
        return Load(server(banditd, ""), "wide")

    def silent() -> Load:
        agent = made(banditd, "", "silent", feedback="successes_only")
        fill_cohorts(agent, "silent1")
        return Load(agent, "silent")

    def amounts() -> Load:
        create(server(banditd, ""), "amounts", reward_type="amount", reward_cap=500)
        return Load(server(banditd, ""), "amounts")

    def five(prefix: str, context: dict[str, str] | None = None) -> Load:
        settings: dict[str, Any] = {"context": context} if context else {}
        create(server(banditd, ""), prefix, arms=FIVE, **settings)
        return Load(server(banditd, ""), prefix, context=bool(context))

    def ranking() -> Load:
        create(server(banditd, ""), "ranking", arms=FIFTY, positions=5)
        return Load(server(banditd, ""), "ranking", positions=5)

    def pending(decisions: int) -> Load:
        agent = made(banditd, f"{decisions} pending", "pending")
        leave_pending(agent, "pending1", decisions)
        return Load(agent, "pending")

    def race() -> Load:
        """Its arms are equal and its bar is high, so that it does not end."""
        settings: dict[str, Any] = {"goal": "decide", "margin": 0, "confidence": 1 - 1e-9}
        settings |= {"control": EQUAL[0], "guardrails": [{"name": "refund"}]}
        create(server(banditd, ""), "race", arms=EQUAL, **settings)
        return Load(server(banditd, ""), "race")

    def watched() -> Load:
        load = auto()
        load.beside = partial(onlookers, load.server, "auto1")
        return load

    loads: dict[str, Callable[[], Load]] = {
        "batches of 1,000": partial(auto, connections=4, batch=1000),
        "baseline": baseline,
        "thompson": lambda: Load(made(banditd, "", "thompson", policy="thompson"), "thompson"),
        "ceiling": lambda: Load(server("ceiling", ""), "constant"),
        "auto": auto,
        "top 5 of 50": ranking,
        "with onlookers": watched,
        "100 arms": wide,
        "successes_only": silent,
        "amounts": amounts,
        "decide": race,
        "5 arms": partial(five, "five"),
        "context": partial(five, "context", FEATURES),
        "baseline, one connection": partial(baseline, connections=1),
        "one connection": partial(auto, connections=1),
        "baseline, 1,000 experiments": partial(spread, "baseline", 1000),
        "1,000 experiments": partial(spread, banditd, 1000),
        "10,000 experiments": partial(spread, banditd, 10_000),
        "1 million pending": partial(pending, 10**6),
        "10 million pending": partial(pending, 10**7),
    }

    def with_units(plain: Callable[[], Load]) -> Load:
        return replace(plain(), units=True, turns=[])

    found: dict[str, Callable[[], Load]] = {}
    for name, load in loads.items():
        found[name] = cache(load)
        if name in report.WITH_UNITS:
            found[f"{name}, with units"] = partial(with_units, found[name])
    return found


def in_turn(names: list[str]) -> list[str]:
    return [name for name, _ in groupby(name for name in TURNS if name in names)]


def memory_growth(load: Load) -> float:
    """How much a warm worker grows over a million more requests, in MB."""
    before, requests = load.server.megabytes(), 0.0
    while requests < 10**6:
        requests += load.run(5)["requests"]
    after = load.server.megabytes()
    print(f"\nThe worker had {before:.1f} MB, and {after:.1f} MB {requests:,.0f} requests later.")
    return after - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="of each turn")
    parser.add_argument("--rounds", type=int, default=13, help="after one to warm up")
    parser.add_argument("--only", action="append", help="a load's name; repeatable")
    parser.add_argument("--released", action="store_true", help="compare with the last release")
    options = parser.parse_args()
    if options.released:
        try:
            fetch()
        except ReleaseUnavailable as error:
            sys.exit(str(error))
    os.sched_setaffinity(0, {LOAD_CORE})  # wrk and the onlookers inherit it
    with ExitStack() as stack:
        known = catalogue(stack)
        if options.released:
            known = {name: load for name, load in known.items() if not name.startswith(UNRELEASED)}
        if unknown := set(options.only or ()) - set(known):
            parser.error(f"no load is called {unknown.pop()!r}; they are: {'; '.join(known)}")
        names = list(dict.fromkeys(options.only or known))
        sides = {"": known}
        if options.released:
            sides[report.RELEASED] = catalogue(stack, "released")
        loads = {side + name: sides[side][name]() for name in names for side in sides}
        groups: dict[tuple[str, str], list[Load]] = {}
        for load in loads.values():
            if load.server.kind != "ceiling":
                groups.setdefault((load.server.url, load.prefix), []).append(load)
        before = {key: group[0].server.counted(key[1]) for key, group in groups.items()}
        turns = names if options.released else in_turn(names)
        for number in range(options.rounds + 1):
            print(f"round {number} of {options.rounds}", file=sys.stderr)
            order = [side + name for name in turns for side in sides]
            for name in order[:: -1 if number % 2 else 1]:  # so that none always goes first
                loads[name].run(options.seconds, is_warm_up=number == 0)
        report.print_loads(loads)
        targets = report.against_release(names) if options.released else report.TARGETS
        missed = report.print_targets(loads, targets)
        if not options.only and not options.released:
            missed += memory_growth(loads["auto"]) > MOST_GROWTH_MB
        problems = [line for key in groups for line in miscounts(groups[key], before[key])]
    for name, load in loads.items():
        if failed := sum(turn["failed"] for turn in load.turns):
            problems.append(f"{name}: {failed} requests failed")
    print("", *problems or ["The counts match the answers, and no request failed."], sep="\n")
    return 1 if problems or missed else 0


sys.exit(main())
