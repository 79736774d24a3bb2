"""How often the verdict is wrong when it is read after every batch, and how long it takes.

Run `python -m benchmarks.verdict`. It exits with 1 if a target is missed.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.markdown import print_header, print_row
from policies.analysis import verdict
from policies.analysis.verdict import Status
from policies.arrays import Floats, Ints
from policies.evidence.counts import Evidence
from policies.registry import parse_policy
from policies.steering import Steering

RUNS = 2_000
CONFIDENCE, MOST_ERRORS = 0.95, 0.05
LONGEST_MEDIAN = 15_000
DEFAULT_MARGIN = 0.02
WIDE_MARGIN = 0.2  # within reach of a case's traffic, so that a false `equivalent` could happen
EQUAL, APART, JUST_BEYOND = (0.1, 0.1), (0.1, 0.12), (0.1, 0.1201)
SWING, PERIOD = 0.8, 10_000  # a drifting base rate moves by ±80% every 10,000 decisions


@dataclass(frozen=True)
class Case:
    policy: str
    rates: tuple[float, ...] = EQUAL
    drifts: bool = False
    min_share: float = 0.0
    holdout: float = 0.0
    delay: int = 0  # a reward comes 0 to this many batches late, evenly
    horizon: int = 50_000
    batch: int = 250

    @property
    def label(self) -> str:
        notes = {
            f"`{self.policy}`": True,
            f"`min_share` {self.min_share}": self.min_share,
            f"`holdout` {self.holdout}": self.holdout,
            f"{len(self.rates)} arms": len(self.rates) > 2,
            f"rewards 0 to {self.delay} batches late": self.delay,
            "drifting": self.drifts,
        }
        return ", ".join(note for note, applies in notes.items() if applies)


def play(case: Case, runs: int, seed: int) -> Floats:
    """The arms' weights after each batch, shaped [batches, runs, K]."""
    rng = np.random.default_rng(seed)
    steering = Steering(parse_policy(case.policy), False, case.min_share, case.holdout)
    arms, batches, lags = len(case.rates), case.horizon // case.batch, case.delay + 1
    weigh = np.vectorize(verdict.weight, otypes=[float])
    successes, failures, issued = np.zeros((3, runs, arms))
    due_successes, due_failures, due_weights = np.zeros((3, batches + lags, runs, arms))

    def spread(counts: Ints) -> Ints:
        return np.moveaxis(rng.multinomial(counts, np.full(lags, 1 / lags)), -1, 0)

    for batch in range(batches):
        following = steering.propensities(
            Evidence.from_counts(successes, failures, issued), range(arms)
        )
        propensities = np.array(following.values)
        base = 1 + case.drifts * SWING * math.sin(math.tau * batch * case.batch / PERIOD)
        served = rng.multinomial(case.batch, propensities)
        won = rng.binomial(served, base * np.array(case.rates))
        arriving, when = spread(won), slice(batch, batch + lags)
        due_successes[when] += arriving
        due_failures[when] += spread(served - won)
        due_weights[when] += arriving * weigh(propensities, propensities.min(-1, keepdims=True))
        issued += served
        successes += due_successes[batch]
        failures += due_failures[batch]
    return np.asarray(due_weights[:batches].cumsum(axis=0))


def first_said(weights: Floats, margin: float, status: Status, arm: int | None = None) -> Floats:
    """The batches that each run took to give that verdict, or infinity."""
    statuses, arms = verdict.judge(verdict.Sums.of_successes(weights), CONFIDENCE, margin)
    said = statuses == status if arm is None else (statuses == status) & (arms == arm)
    return np.where(said.any(axis=0), said.argmax(axis=0) + 1, np.inf)


def ever(batches: Floats) -> float:
    return float(np.isfinite(batches).mean())


def _errors(seed: int) -> Iterator[bool]:
    print()
    print_header(
        "traffic",
        "equal arms: ever a winner",
        "just beyond the margin: ever equivalent",
        "equal arms: ever equivalent",
    )
    cases = [Case(policy) for policy in ("random", "thompson", "auto")]
    cases += [Case("auto", min_share=0.2), Case("auto", min_share=0.2, delay=10)]
    cases += [Case("auto", EQUAL[:1] * 5, min_share=0.1)]
    for case in (replace(case, drifts=drifts) for case in cases for drifts in (False, True)):
        equal = play(case, RUNS, seed)
        beyond = play(replace(case, rates=case.rates[2:] + JUST_BEYOND), RUNS, seed)
        wrong = [
            ever(first_said(equal, 0.0, Status.WINNER)),  # no `equivalent` to hide a winner
            ever(first_said(beyond, WIDE_MARGIN, Status.EQUIVALENT)),
        ]
        right = ever(first_said(equal, WIDE_MARGIN, Status.EQUIVALENT))
        cells = (f"{share:.2%}" + " MISSED" * (share > MOST_ERRORS) for share in wrong)
        print_row(case.label, *cells, f"{right:.0%}")
        yield max(wrong) <= MOST_ERRORS


def _time_to_a_winner(seed: int) -> Iterator[bool]:
    print()
    print_header("0.10 against 0.12", "median decisions to the right winner", "named by 50,000")
    even, auto = Case("random", APART, batch=100), Case("auto", APART, batch=100)
    floored = [replace(auto, min_share=share) for share in (0.1, 0.2)]
    held_out = [replace(auto, holdout=share) for share in (0.1, 0.2)]
    for case in (even, auto, *floored, *held_out):
        batches = first_said(play(case, RUNS, seed), DEFAULT_MARGIN, Status.WINNER, arm=1)
        met = case != even or bool(np.median(batches) * case.batch <= LONGEST_MEDIAN)
        print_row(
            case.label, _median(case, batches) + " MISSED" * (not met), f"{ever(batches):.1%}"
        )
        yield met


def _time_to_equivalent(seed: int) -> None:
    print()
    print_header("0.10 against 0.10", "`margin`", "median decisions to equivalent")
    for margin, horizon in ((DEFAULT_MARGIN, 4_000_000), (0.05, 800_000), (0.1, 200_000)):
        for policy, min_share in (("random", 0.0), ("auto", 0.0), ("auto", 0.2)):
            case = Case(policy, min_share=min_share, horizon=horizon, batch=horizon // 200)
            batches = first_said(play(case, RUNS, seed), margin, Status.EQUIVALENT)
            print_row(case.label, str(margin), _median(case, batches))


def _median(case: Case, batches: Floats) -> str:
    decisions = np.median(batches) * case.batch
    return f"{decisions:,.0f}" if np.isfinite(decisions) else f"over {case.horizon:,}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    missed = [*_errors(seed), *_time_to_a_winner(seed)].count(False)
    _time_to_equivalent(seed)
    print(f"\nCases that miss a target: {missed}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
