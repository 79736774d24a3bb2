"""The regret of `auto` on amounts against its rivals', and how honest and costly its belief is.

Run `python -m benchmarks.amounts --cdnow PATH --hillstrom PATH`. It exits with 1 if a target is
missed. A problem whose file is not given is left out.
"""

import argparse
import math
import sys

import numpy as np

from benchmarks.amounts import problems
from benchmarks.amounts.belief import cost, coverage
from benchmarks.amounts.play import Outcome, conversion_only, normal_thompson, play, served
from benchmarks.amounts.problems import Market, Problem
from benchmarks.markdown import print_header, print_row

MEAN_TARGET, WORST_TARGET = 0.92, 1.2
SALES = (1, 10, 30, 100, 300)
GENEROSITIES = (1, 10, 1_000)
RIVALS_SHARE = 4  # the rivals that have no target get one run in so many


def ratio(ours: Outcome, theirs: Outcome) -> tuple[float, float]:
    """Of mean regrets, with its standard error for independent runs."""
    value = float(ours.regret.mean() / theirs.regret.mean())
    errors = (x.std(ddof=1) / x.mean() / math.sqrt(len(x)) for x in (ours.regret, theirs.regret))
    return value, value * math.hypot(*errors)


def cell(value: float, error: float) -> str:
    return f"{value:.2f} ± {error:.2f}"


def print_regrets(title: str, cases: list[Problem], runs: int, seed: int) -> bool:
    """Whether the targets are met."""
    columns = "regret", "`auto`", "`thompson`", "conversion only", "99th percentile", "wrong arm, %"
    print_header(title, *columns)
    ratios = []
    for problem in cases:
        market, few = Market(problem), max(runs // RIVALS_SHARE, 2)
        auto = play(market, problem.horizon, served("auto"), runs, seed)
        normal = play(market, problem.horizon, normal_thompson, runs, seed + 1)
        rivals = served("thompson"), conversion_only
        others = [play(market, problem.horizon, rival, few, seed) for rival in rivals]
        ratios.append(ratio(auto, normal))
        print_row(
            f"{problem.name}; {problem.horizon:,}",
            f"{auto.regret.mean():,.1f} / {normal.regret.mean():,.1f}",
            *(cell(*ratio(each, normal)) for each in (auto, *others)),
            " / ".join(f"{np.percentile(each.regret, 99):,.0f}" for each in (auto, normal)),
            " / ".join(f"{100 * each.wrong_arm.mean():.1f}" for each in (auto, normal)),
        )
    values, errors = np.transpose(ratios)
    mean = math.exp(np.log(values).mean())
    error = mean * math.hypot(*errors / values) / len(values)
    print(f"\nGeometric mean for `auto`: {mean:.3f} ± {error:.3f}. Worst: {values.max():.2f}.\n")
    return bool(mean <= MEAN_TARGET and values.max() <= WORST_TARGET)


def print_caps(cases: list[Problem], runs: int, seed: int) -> None:
    print_header("regret of `auto`", *(f"cap × {each:,}" for each in GENEROSITIES))
    for problem in cases:
        markets = (Market(problem, each) for each in GENEROSITIES)
        regrets = (play(m, problem.horizon, served("auto"), runs, seed).regret for m in markets)
        cells = (f"{x.mean():,.1f} ± {x.std(ddof=1) / math.sqrt(runs):,.1f}" for x in regrets)
        print_row(problem.name, *cells)
    print()


def print_coverage(cases: list[Problem], runs: int, seed: int) -> None:
    print_header("coverage, % (worst arm's), by sales an arm", *map(str, SALES))
    for problem in cases:
        shares = (coverage(Market(problem), sales, runs, seed) for sales in SALES)
        print_row(problem.name, *(f"{100 * np.mean(x):.0f} ({100 * min(x):.0f})" for x in shares))
    print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cdnow", help="CSV, or .csv.gz: amount")
    parser.add_argument("--hillstrom", help="CSV, or .csv.gz: segment, spend")
    parser.add_argument("--runs", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.runs < 2 or options.seed < 0:
        parser.error("--runs must be at least 2, and --seed at least 0")
    try:
        cdnow = problems.read_cdnow(options.cdnow) if options.cdnow else None
        hillstrom = problems.read_hillstrom(options.hillstrom) if options.hillstrom else None
    except KeyError as error:
        parser.error(f"a file has no column {error}")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    targeted, held_out = problems.targeted(cdnow, hillstrom), problems.held_out()
    runs, seed = options.runs, options.seed
    met = print_regrets("with a target; decisions", targeted, runs, seed)
    print_regrets("also tuned on; decisions", problems.tuning(), runs, seed)
    print_regrets("held out; decisions", held_out, runs, seed)
    print("Pairs are `auto` / normal Thompson. Ratios are to normal Thompson's regret, ± s.e.\n")
    print_caps(targeted, runs, seed)
    print_coverage(targeted + held_out, runs, seed)
    for arms in (3, 50):
        plain, pending = cost(arms, pending=False), cost(arms, pending=True)
        print(f"Time over binary rewards', {arms} arms: {plain:.1f}; with pending, {pending:.1f}.")
    print(f"Mean {MEAN_TARGET} and worst {WORST_TARGET}: {'met' if met else 'MISSED'}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
