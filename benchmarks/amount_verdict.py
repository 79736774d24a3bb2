"""On amounts: how often the verdict is wrong, how long it takes, and how the lift covers.

Run `python -m benchmarks.amount_verdict`. It exits with 1 if a target is missed.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import betaincinv, ndtri

from benchmarks.amount_traffic import CONFIDENCE, Arm, Case, first_said, play
from benchmarks.markdown import print_header, print_row
from benchmarks.verdict import DEFAULT_MARGIN, MOST_ERRORS, ever
from policies.amounts.lift import Moments, lift
from policies.analysis.verdict import Status
from policies.arrays import Floats

RUNS = 1_000
CAP, CONVERSION, GAIN, LONGEST_MEDIAN = 500, 0.05, 1.3, 35_000
LEAST_COVERAGE = 0.93  # three standard errors under 95%

_QUANTILES = (np.arange(10_000) + 0.5) / 10_000
LOGNORMAL_ORDERS = 26 * np.exp(0.8 * ndtri(_QUANTILES))
RARE_LARGE, FREQUENT_SMALL = Arm(0.01, np.array([0.8])), Arm(0.2, np.array([0.04]))
HEAVY_TAIL = Arm(CONVERSION, np.minimum(0.02 * _QUANTILES ** (-1 / 1.2), 1))
FIXED_PRICE = Arm(CONVERSION, HEAVY_TAIL.sales.mean(keepdims=True))


def scores(mean: float, deviation: float) -> Arm:
    size = mean * (1 - mean) / deviation**2 - 1
    values = betaincinv(mean * size, (1 - mean) * size, _QUANTILES)
    return Arm(1, values).times(mean / values.mean())


# Each with a margin that is within reach of its traffic, so that a false `equivalent` could happen.
EQUAL_MEANS = {
    "rare and large, frequent and small": (Case((RARE_LARGE, FREQUENT_SMALL)), 0.4),
    "fixed price, heavy tail": (Case((FIXED_PRICE, HEAVY_TAIL)), 0.4),
    "steady scores, spread scores": (
        Case((scores(0.8, 0.03), scores(0.8, 0.2)), horizon=5000),
        0.05,
    ),
}


def _errors(seed: int) -> Iterator[bool]:
    """Read as under explicit feedback, which has the most bets, and so chances to be wrong."""
    print()
    print_header(
        "equal means",
        "traffic",
        "ever a winner",
        "just beyond the margin: ever equivalent",
        "ever equivalent",
    )
    for name, (even, margin) in EQUAL_MEANS.items():
        auto = replace(even, policy="auto")
        floored = replace(auto, min_share=0.2)
        for case in (even, auto, replace(auto, drifts=True), replace(floored, drifts=True)):
            equal, (one, other), less = play(case, RUNS, seed), case.arms, 0.9999 / (1 + margin)
            winners = ever(first_said(equal, 0.0, Status.WINNER, explicit=True))
            beyond = [(one.times(less), other), (one, other.times(less))]
            right, *wrong = (
                ever(first_said(sums, margin, Status.EQUIVALENT, explicit=True))
                for sums in (equal, *(play(replace(case, arms=two), RUNS, seed) for two in beyond))
            )
            print_row(name, case.traffic, _error(winners), _error(max(wrong)), f"{right:.0%}")
            yield max(winners, *wrong) <= MOST_ERRORS


def _refunds(orders: Floats, seed: int) -> Iterator[bool]:
    print()
    print_header("late refunds: ever a winner", "with `settle_seconds`", "without")
    plain = Arm(CONVERSION, orders).times(1 / CAP)
    pushy = replace(plain, rate=2 * CONVERSION, refunded=0.5)
    even = Case((plain, pushy), horizon=100_000, refund_delay=40)
    auto = replace(even, policy="auto", min_share=0.2)
    for case in (even, auto, replace(auto, drifts=True)):
        settled, hasty = (
            ever(first_said(play(each, RUNS, seed), 0.0, Status.WINNER, explicit=True))
            for each in (replace(case, settles=True), case)
        )
        print_row(case.traffic, _error(settled), f"{hasty:.1%}")
        yield settled <= MOST_ERRORS


def _time_by_cap(orders: Floats, seed: int) -> Iterator[bool]:
    print()
    print_header("cap", "30% more sales", "30% larger sales", "no test could take under")
    for cap in (CAP // 4, CAP // 2, CAP, 2 * CAP, 4 * CAP, 10 * CAP, 100 * CAP):
        base = Arm(CONVERSION, orders).times(1 / cap)
        more, cells = replace(base, rate=GAIN * CONVERSION), []
        for better in (more, Arm(CONVERSION, orders).times(GAIN / cap)):
            case = Case((base, better), horizon=max(50_000, 30 * cap))
            median = _median(case, RUNS if cap <= 10 * CAP else RUNS // 5, seed, explicit=False)
            met = cap != CAP or median <= LONGEST_MEDIAN
            cells.append(_decisions(case, median) + " MISSED" * (not met))
            yield met
        # Until then, a rival that makes up the gap by rare sales at the cap too often shows none.
        least = 2 * math.log(2 * (1 - CONFIDENCE)) / math.log1p(base.mean - more.mean)
        print_row(f"{cap:,}", *cells, f"{round(least, -2):,.0f}")


def _time_for_scores(seed: int) -> None:
    print()
    print_header("scores of 0.80 against 0.82", "`explicit`", "`successes_only`")
    for deviation in (0.03, 0.1, 0.2):
        short = Case((scores(0.8, deviation), scores(0.82, deviation)), horizon=20_000)
        cells = (
            _decisions(case, _median(case, RUNS // 5, seed, explicit=explicit))
            for case, explicit in ((short, True), (replace(short, horizon=150_000), False))
        )
        print_row(f"standard deviation {deviation}", *cells)


def coverage(policy: Arm, holdout: Arm, sales: int, runs: int, seed: int) -> float:
    """With a tenth held out, which is expected to make that many sales. Of runs with a lift."""
    rng, held = np.random.default_rng(seed), round(sales / holdout.rate)
    groups = (
        [Moments(trials, *row[:3]) for row in arm.sums(rng.binomial(trials, arm.rate, runs), rng)]
        for arm, trials in ((policy, 9 * held), (holdout, held))
    )
    gains = [lift(own, even, CONFIDENCE, cap=1) for own, even in zip(*groups, strict=True)]
    truth = policy.mean / holdout.mean - 1
    return float(np.mean([gain.low <= truth <= gain.high for gain in gains if gain]))


def _lift(orders: Floats, seed: int) -> Iterator[bool]:
    sizes, shop = (3, 10, 30, 100, 300), Arm(CONVERSION, orders).times(1 / CAP)
    print()
    print_header("policy", "holdout", *(f"{size} sales" for size in sizes))
    both = Arm(0.105, np.repeat([0.8, 0.04], [1, 20]))
    either = Arm(CONVERSION, np.append(HEAVY_TAIL.sales, FIXED_PRICE.sales.repeat(10_000)))
    groups = {
        ("orders", "orders"): (replace(shop, rate=GAIN * CONVERSION), shop),
        ("fixed price", "fixed price"): (replace(FIXED_PRICE, rate=0.06), FIXED_PRICE),
        ("heavy tail", "heavy tail"): (replace(HEAVY_TAIL, rate=0.06), HEAVY_TAIL),
        ("scores", "scores"): (scores(0.82, 0.1), scores(0.8, 0.2)),
        ("fixed price", "that and a heavy tail"): (FIXED_PRICE, either),
        ("rare and large", "that and frequent and small"): (RARE_LARGE, both),
        ("frequent and small", "that and rare and large"): (FREQUENT_SMALL, both),
    }
    for names, (policy, holdout) in groups.items():
        shares = [coverage(policy, holdout, size, RUNS, seed) for size in sizes]
        print_row(*names, *(f"{x:.1%}" + " MISSED" * (x < LEAST_COVERAGE) for x in shares))
        yield min(shares) >= LEAST_COVERAGE
    # No target: this is the documented limit, a sale far beyond any that the interval allows for.
    small, jackpot = Arm(0.2, np.array([0.01])), Arm(0.101, np.repeat([1, 0.01], [1, 100]))
    shares = [coverage(small, jackpot, size, RUNS, seed) for size in sizes]
    print_row("fixed price", "that and 1% at 100 times it", *(f"{x:.1%}" for x in shares))


def _error(share: float) -> str:
    return f"{share:.1%}" + " MISSED" * (share > MOST_ERRORS)


def _median(case: Case, runs: int, seed: int, *, explicit: bool) -> float:
    """The decisions until the second arm is named."""
    sums = play(case, runs, seed)
    batches = first_said(sums, DEFAULT_MARGIN, Status.WINNER, arm=1, explicit=explicit)
    return float(np.median(batches)) * (case.horizon // case.batches)


def _decisions(case: Case, median: float) -> str:
    return f"{median:,.0f}" if math.isfinite(median) else f"over {case.horizon:,}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--cdnow", type=Path, help="a CSV of one column, `amount`; without it, orders are lognormal"
    )
    options = parser.parse_args()
    orders = np.loadtxt(options.cdnow, skiprows=1) if options.cdnow else LOGNORMAL_ORDERS
    orders, seed = orders[orders > 0], options.seed
    met = [*_errors(seed), *_refunds(orders, seed), *_time_by_cap(orders, seed)]
    _time_for_scores(seed)
    missed = [*met, *_lift(orders, seed)].count(False)
    print(f"\nCases that miss a target: {missed}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
