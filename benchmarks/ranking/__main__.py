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
    parser.add_argument("--runs", type=int, default=24, help="of each problem")
    parser.add_argument("--seed", type=int, default=0, help="the first of those runs'")
    options = parser.parse_args()
    if options.runs < 2 or options.seed < 0:
        parser.error("--runs must be at least 2, and --seed at least 0")
    parts = [options.only] if options.only else PARTS
    policy, seeds = parse_policy(options.policy), range(options.seed, options.seed + options.runs)
    met = True
    if "tuned" in parts:
        met = print_problems("tuned on", TUNED, policy, seeds)
        print(f"Targets: {'met' if met else 'MISSED'}.\n")
    if "held-out" in parts:
        print_problems("held out", HELD_OUT, policy, seeds)
    if "speed" in parts:
        print_speed()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
