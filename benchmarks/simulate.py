"""The simulator's speed against a plain Python loop, and its memory against the horizon.

Run `python -m benchmarks.simulate`. With `--strides` it measures instead how far the quick
approximation of a long job is from the exact engine. It exits with 1 if a target is missed.
"""

import argparse
import math
import random
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np

from policies.arrays import Bools, Floats
from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans, PriorMeans
from simulator.replay.reference import PROBLEM
from simulator.simulation import narration, strides
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import simulate

SPEED_TARGET = 30
GROWTH_LIMIT = 1.05
REPEATS = 7
LOOP_RUNS, ARRAY_RUNS = 300, 10_000
THOMPSON = parse_policy("thompson")
EXACT_RUNS, STRIDE_RUNS = 1_000, 2_000
LONG = (
    Scenario(FixedMeans((0.02, 0.024, 0.03)), 50_000),
    Scenario(FixedMeans((0.2, 0.5, 0.65)), 10_000),
    Scenario(FixedMeans((0.5, 0.51)), 10_000),
    Scenario(PriorMeans([(4, 196)] * 6), 10_000),
)
MOST_ERRORS = 3.5  # luck passes it in one of 48 comparisons about once in 45 times


def plain_loop(runs: int, seed: int) -> float:
    """Thompson sampling with lists and the standard library alone. Gives the mean regret."""
    rng, means, regret = random.Random(seed), PROBLEM.means, 0.0
    best, arms = max(means), range(len(means))
    for _ in range(runs):
        alpha, beta = [1] * len(means), [1] * len(means)
        for _ in range(PROBLEM.horizon):
            draws = [rng.betavariate(alpha[arm], beta[arm]) for arm in arms]
            arm = draws.index(max(draws))
            if rng.random() < means[arm]:
                alpha[arm] += 1
            else:
                beta[arm] += 1
            regret += best - means[arm]
    return regret / runs


def arrays(runs: int, seed: int) -> float:
    scenario = Scenario(FixedMeans(PROBLEM.means), PROBLEM.horizon)
    return float(simulate(scenario, THOMPSON, runs, seed=seed).regret.mean())


def measure(play: Callable[[int, int], float], runs: int, seed: int) -> tuple[float, float]:
    """Steps for each second of CPU time, and the mean regret."""
    start = time.process_time()
    regret = play(runs, seed)
    return runs * PROBLEM.horizon / (time.process_time() - start), regret


def peak_bytes(horizon: int) -> int:
    tracemalloc.start()
    simulate(Scenario(FixedMeans(PROBLEM.means), horizon), THOMPSON, 1_000, history=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def gap(rough: Floats | Bools, exact: Floats | Bools) -> tuple[float, float]:
    """The difference of the means, and its standard error, as if no run were paired."""
    variance = rough.var(ddof=1) / len(rough) + exact.var(ddof=1) / len(exact)
    return float(rough.mean() - exact.mean()), math.sqrt(variance)


def compare_strides() -> int:
    agree = True
    for scenario in LONG:
        print(narration.describe(scenario, EXACT_RUNS, 0))
        for policy in map(parse_policy, strides.CHECKED):
            exact = simulate(scenario, policy, EXACT_RUNS)
            rough = strides.simulate(scenario, policy, STRIDE_RUNS)
            regret = gap(rough.regret, exact.regret)
            wrong = gap(rough.wrong_arm, exact.wrong_arm)
            mean = exact.regret.mean()
            tails = (np.percentile(each.regret, 99) for each in (rough, exact))
            print(
                f"  {policy.label:<14} regret {mean:7.1f}, off by {regret[0] / mean:+6.1%} "
                f"± {regret[1] / mean:.1%}; wrong arm {exact.wrong_arm.mean():5.1%}, off by "
                f"{wrong[0]:+5.1%} ± {wrong[1]:.1%}; p99 {next(tails):.0f} for {next(tails):.0f}"
            )
            agree &= all(abs(off) <= MOST_ERRORS * error for off, error in (regret, wrong))
    return 0 if agree else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strides", action="store_true")
    if parser.parse_args().strides:
        return compare_strides()
    # In turns, so that a busy moment slows both sides.
    pairs = [
        (measure(plain_loop, LOOP_RUNS, seed), measure(arrays, ARRAY_RUNS, seed))
        for seed in range(REPEATS)
    ]
    for name, side in zip(("plain loop", "simulate"), zip(*pairs, strict=True), strict=True):
        speed = statistics.median(speed for speed, _ in side)
        regret = statistics.mean(regret for _, regret in side)
        print(f"{name:<10} {speed:>12,.0f} steps a second, mean regret {regret:.2f}")
    ratios = sorted(fast[0] / slow[0] for slow, fast in pairs)
    ratio = statistics.median(ratios)
    print(f"ratio {ratio:.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f}); target {SPEED_TARGET}")

    peaks = {horizon: peak_bytes(horizon) for horizon in (200, 2_000, 20_000)}
    for horizon, peak in peaks.items():
        print(f"horizon {horizon:>6,}: peak {peak / 1e6:.2f} MB for 1,000 runs")
    flat = max(peaks.values()) <= GROWTH_LIMIT * peaks[200]
    return 0 if ratio >= SPEED_TARGET and flat else 1


if __name__ == "__main__":
    sys.exit(main())
