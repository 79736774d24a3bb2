"""The regret of ranked lists beside position-blind Thompson sampling's, and what they learn.

Run `python -m benchmarks.ranking`. It exits with 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Sequence

from benchmarks.markdown import print_header, print_row
from benchmarks.ranking.measure import TOLERANCE, learned, play, ratio
from benchmarks.ranking.problems import HELD_OUT, TUNED, Problem
from benchmarks.ranking.speed import print_speed
from policies.base import Policy
from policies.ranking.lists import POLICIES
from policies.registry import parse_policy

PARTS = ("tuned", "held-out", "speed")
TUNED_RUNS, HELD_OUT_RUNS = 36, 6


def print_problems(title: str, problems: Sequence[Problem], policy: Policy, seeds: range) -> bool:
    """Whether every target is met."""
    print_header(
        f"{title}; {policy.name}",
        "regret, over blind's",
        "exposure error, %",
        f"runs within {TOLERANCE:.0%}",
        "coverage of exposure, %",
        "of rates, %",
    )
    met = True
    for problem in problems:
        runs, blind = ([play(problem, each, seed) for seed in seeds] for each in (policy, None))
        (value, error), scores = ratio(runs, blind), learned(runs)
        regret, cells = f"{value:.2f} ± {error:.2f}", [""] * 4
        if scores:
            cells = [f"{100 * score:.0f}" for score in scores]
            cells[1] = f"{scores.within_tolerance * len(seeds):.0f} of {len(seeds)}"
        if problem.target and scores:
            regret += f" (target {problem.target})"
            met &= value <= problem.target and scores.within_tolerance == 1
        print_row(problem.name, regret, *cells)
    print()
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="one of the tables")
    parser.add_argument("--policy", choices=POLICIES, default="auto")
    parser.add_argument(
        "--runs", type=int, help=f"of each problem; {TUNED_RUNS}, or {HELD_OUT_RUNS} if held out"
    )
    parser.add_argument("--seed", type=int, default=0, help="the first of those runs'")
    options = parser.parse_args()
    if (options.runs is not None and options.runs < 2) or options.seed < 0:
        parser.error("--runs must be at least 2, and --seed at least 0")
    parts = [options.only] if options.only else PARTS
    policy, first = parse_policy(options.policy), options.seed
    met = True
    if "tuned" in parts:
        seeds = range(first, first + (options.runs or TUNED_RUNS))
        met = print_problems("tuned on", TUNED, policy, seeds)
        print(f"Targets: {'met' if met else 'MISSED'}.\n")
    if "held-out" in parts:
        seeds = range(first, first + (options.runs or HELD_OUT_RUNS))
        print_problems("held out", HELD_OUT, policy, seeds)
    if "speed" in parts:
        print_speed()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
