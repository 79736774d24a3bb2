"""The regret of `auto` against Thompson sampling's, with tails, and whether it meets its targets.

Run `python -m benchmarks.auto --upworthy PATH`. It exits with 1 if a target is missed.
"""

import argparse
import math
import sys
from dataclasses import dataclass

import numpy as np

from benchmarks.markdown import print_header, print_row
from policies.arrays import Floats
from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans, Means, PastTests, PriorMeans
from simulator.inputs.past_tests import read_past_tests
from simulator.replay.reference import PROBLEM
from simulator.simulation.scenario import Change, Scenario
from simulator.simulation.simulate import Result, simulate

TAIL_TARGET = 1.2
FEW_RUNS = 10  # a percentile with fewer runs than this above it is marked
COLUMNS = (
    "problem",
    "runs",
    "mean regret",
    "ratio ± s.e.",
    "99th percentile",
    "99.9th percentile",
    "wrong arm, %",
    f"ratio's target; 99th within {TAIL_TARGET}×",
)


@dataclass(frozen=True)
class Case:
    """With no target it is held out: the rule's constants were not tuned on it."""

    name: str
    scenario: Scenario
    runs: int
    target: float | None = None


def cases(upworthy: PastTests) -> list[Case]:
    def drawn(arms: int, alpha: float, beta: float) -> PriorMeans:
        return PriorMeans([(alpha, beta)] * arms)

    late = Scenario(FixedMeans((0.03, 0.04, 0.05)), 400_000, batch=1_000, late_arm=300_000)
    swap = Scenario(FixedMeans((0.3, 0.2)), 4_000, changes=[Change(1_000, (0.3, 0.4))])

    def joined(means: Means) -> Scenario:
        return Scenario(means, 20_000, batch=50, delay=2_000, late_arm=10_000)

    return [
        Case("means 0.2, 0.5, 0.65", Scenario(FixedMeans(PROBLEM.means), 200), 10_000, 0.90),
        Case("10 uniform arms", Scenario(drawn(10, 1, 1), 1_000), 20_000, 0.78),
        Case("Upworthy", Scenario(upworthy, 20_000), 3_000, 0.87),
        Case("Upworthy", Scenario(upworthy, 20_000, batch=1_000), 5_000, 0.88),
        Case("50 arms from Beta(4, 796)", Scenario(drawn(50, 4, 796), 100_000), 100, 0.57),
        Case("0.01 joins 0.05 and 0.04 at 10,000", joined(FixedMeans((0.05, 0.04, 0.01))), 500, 1),
        Case("0.1 joins 0.3 and 0.25 at 10,000", joined(FixedMeans((0.3, 0.25, 0.1))), 500, 1),
        Case("4 arms from Beta(90, 3)", Scenario(drawn(4, 90, 3), 3_000), 3_000),
        Case("25 arms from Beta(2, 8)", Scenario(drawn(25, 2, 8), 2_000, batch=50), 2_000),
        Case("2 uniform arms", Scenario(drawn(2, 1, 1), 500, delay=20), 10_000),
        Case(
            "means 0.1, 0.11, 0.12", Scenario(FixedMeans((0.1, 0.11, 0.12)), 200_000, 4_000), 2_000
        ),
        Case("0.05 joins 0.03 and 0.04 at 300,000", late, 100),
        Case("0.2 passes 0.3 to reach 0.4 at 1,000", swap, 2_000),
        Case("0.005 joins 0.02 and 0.015 at 10,000", joined(FixedMeans((0.02, 0.015, 0.005))), 500),
        Case("0.5 joins 0.8, 0.7, 0.6 at 10,000", joined(FixedMeans((0.8, 0.7, 0.6, 0.5))), 500),
        Case("0.2 joins 0.1 and 0.12 at 10,000", joined(FixedMeans((0.1, 0.12, 0.2))), 500),
        Case("6 arms from Beta(3, 60), one from 10,000", joined(drawn(6, 3, 60)), 500),
    ]


def ratio_of_means(ours: Floats, theirs: Floats) -> tuple[float, float]:
    """With its standard error, by the delta method for paired runs."""
    ratio = ours.mean() / theirs.mean()
    spread = (ours - ratio * theirs).std(ddof=1)
    return float(ratio), float(spread / theirs.mean() / math.sqrt(len(ours)))


def compare(case: Case, auto: Result, thompson: Result) -> tuple[list[str], bool]:
    """The cells of its row, and whether it meets its targets."""
    ratio, error = ratio_of_means(auto.regret, thompson.regret)
    tails = {rank: np.percentile([auto.regret, thompson.regret], rank, 1) for rank in (99, 99.9)}
    checks = []
    verdict = "held out"
    if case.target is not None:
        checks = [ratio <= case.target, tails[99][0] <= TAIL_TARGET * tails[99][1]]
        verdict = f"{case.target:.2f} " + "; ".join("met" if ok else "MISSED" for ok in checks)
    scenario = case.scenario
    timing = f", batch {scenario.batch:,}" if scenario.batch > 1 else ""
    timing += f", delay {scenario.delay:,}" if scenario.delay else ""
    return [
        f"{case.name}; horizon {scenario.horizon:,}{timing}",
        f"{case.runs:,}",
        f"{auto.regret.mean():.1f} / {thompson.regret.mean():.1f}",
        f"{ratio:.3f} ± {error:.3f}",
        *(
            f"{ours:.0f} / {theirs:.0f}" + " †" * (round(case.runs * (1 - rank / 100)) < FEW_RUNS)
            for rank, (ours, theirs) in tails.items()
        ),
        f"{100 * auto.wrong_arm.mean():.1f} / {100 * thompson.wrong_arm.mean():.1f}",
        verdict,
    ], all(checks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upworthy", required=True, help="CSV: test_id, arm, impressions, clicks")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    try:
        upworthy = read_past_tests(options.upworthy)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print_header(*COLUMNS)
    missed = 0
    for case in cases(upworthy):
        auto, thompson = (
            simulate(case.scenario, parse_policy(name), case.runs, seed=options.seed)
            for name in ("auto", "thompson")
        )
        cells, met = compare(case, auto, thompson)
        print_row(*cells)
        missed += not met
    print(f"\nPairs are auto / Thompson. † Fewer than {FEW_RUNS} runs lie above this percentile.")
    print(f"Problems that miss a target: {missed}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
