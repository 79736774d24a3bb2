"""The simulator's speed against a plain Python loop, and its memory against the horizon.

Run `python -m benchmarks.simulate`. It exits with 1 if a target is missed.
"""

import random
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable

from policies.registry import parse_policy
from simulator.inputs.means import FixedMeans
from simulator.replay.reference import PROBLEM
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import simulate

SPEED_TARGET = 30
GROWTH_LIMIT = 1.05
REPEATS = 7
LOOP_RUNS, ARRAY_RUNS = 300, 10_000
THOMPSON = parse_policy("thompson")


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


def main() -> int:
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
