"""The figures of the loads, and the targets that they are held to."""

import statistics
from typing import NamedTuple

from benchmarks.serving.turns import Load


class Target(NamedTuple):
    """`figure` of one load ÷ that of another, which must lie from `least` to `most`."""

    load: str
    against: str
    figure: str
    least: float = 0.0
    most: float = float("inf")


WITH_UNITS = ["auto", "top 5 of 50", "successes_only", "amounts", "decide", "context"]
WITH_UNITS.append("1,000 experiments")
TARGETS = [
    *(
        target
        for policy in ("auto", "thompson")
        for target in (
            Target(policy, "baseline", "rate", least=6 if policy == "auto" else 4),
            Target(policy, "ceiling", "rate", least=0.4),
            Target(policy, "baseline", "p99", most=0.5),
        )
    ),
    Target("1,000 experiments", "baseline, 1,000 experiments", "rate", least=3),
    Target("1,000 experiments", "baseline, 1,000 experiments", "redis_us", most=1.4),
    Target("one connection", "baseline, one connection", "p50", most=1),
    Target("batches of 1,000", "baseline", "rate", least=25),
    Target("100 arms", "auto", "rate", least=0.5),
    Target("successes_only", "auto", "rate", least=0.5),
    Target("amounts", "auto", "rate", least=0.7),
    Target("decide", "auto", "rate", least=0.5),
    *(Target(f"{name}, with units", name, "rate", least=0.6) for name in WITH_UNITS),
    Target("context", "5 arms", "rate", least=0.35),
    Target("top 5 of 50", "auto", "rate", least=0.4),
    Target("10 million pending", "1 million pending", "rate", least=0.9),
    Target("10,000 experiments", "1,000 experiments", "rate", least=0.9),
    Target("with onlookers", "auto", "p99", most=2),
]
RELEASED = "released: "
SHARE_OF_RELEASED = 0.95


def against_release(names: list[str]) -> list[Target]:
    return [Target(name, RELEASED + name, "rate", least=SHARE_OF_RELEASED) for name in names]


def print_loads(loads: dict[str, Load]) -> None:
    print("| load | decisions a second | p50, ms | p99, ms | Redis CPU a decision, µs |")
    print("|---|---|---|---|---|")
    for name, load in loads.items():
        rate = _spread(load.figures("rate"), ",.0f")
        p50, p99, cpu = (load.median(figure) for figure in ("p50", "p99", "redis_us"))
        print(f"| {name} | {rate} | {p50:.2f} | {p99:.2f} | {cpu:.1f} |")


def print_targets(loads: dict[str, Load], targets: list[Target]) -> int:
    """Gives the number of targets missed."""
    print("\n| figure | ÷ that of | ratio | target | |\n|---|---|---|---|---|")
    missed = 0
    for name, against, figure, least, most in targets:
        if name in loads and against in loads:
            ratios = loads[name].ratios(loads[against], figure)
            met = least <= statistics.median(ratios) <= most
            missed += not met
            goal = f"≥ {least:g}" if least else f"≤ {most:g}"
            verdict = "met" if met else "missed"
            print(
                f"| {name}: {figure} | {against} | {_spread(ratios, '.2f')} | {goal} | {verdict} |"
            )
    return missed


def _spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}}–{max(values):{form}})"
