"""What late successes, changing rates and late arms cost, and whether the targets are met.

Run `python -m benchmarks.delay`. It exits with 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.auto import ratio_of_means
from benchmarks.markdown import print_header, print_row
from benchmarks.tally import Tally
from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog
from policies.randomness import NumpyRng
from policies.registry import parse_policy
from policies.rules.thompson import Thompson
from simulator.inputs.means import FixedMeans
from simulator.simulation.dealing import deal
from simulator.simulation.scenario import Change, Scenario
from simulator.simulation.simulate import simulate

Delays = Callable[[np.random.Generator, int], Floats]
Row = tuple[list[str], bool]  # its cells, and whether it meets its target

DAY = 86_400
RATES = (0.04, 0.05, 0.065)
PER_TICK = 50
DELAY_TARGET, SWAP_TARGET, TAKEOVER_TARGET = 1.3, 0.5, 0.95
DELAYS: dict[str, Delays] = {
    "exponential": lambda generator, size: generator.exponential(20, size),
    "fixed": lambda _, size: np.full(size, 20.0),
    "log-normal": lambda generator, size: generator.lognormal(np.log(20) - 1.5**2 / 2, 1.5, size),
}
SWAPS = [
    Scenario(
        FixedMeans(means),
        horizon,
        batch=horizon // 500,
        changes=[Change(horizon // 2, means[::-1])],
        half_life=half_life,
    )
    for means, horizon, half_life in (((0.2, 0.5, 0.65), 10_000, 750), (RATES, 100_000, 15_000))
]
LATE_ARM = Scenario(FixedMeans(RATES), 100_000, batch=200, late_arm=50_000)


@dataclass(frozen=True)
class Problem:
    """Ticks of a second. With no `delays`, every 0 and 1 is known by the next tick."""

    delays: Delays | None
    last_arm_at: int = 0
    ticks: int = 480
    rates: tuple[float, ...] = RATES
    corrected: bool = True  # or else silence is a failure until its success arrives


def play(problem: Problem, policy: Policy, runs: int, seed: int = 0) -> Ints:
    """The decisions of each tick, shaped [ticks, runs, K]."""
    generator, rates = np.random.default_rng(seed), np.array(problem.rates)
    tally = Tally(runs, len(rates), window=DAY)
    pulls = np.zeros((problem.ticks, runs, len(rates)), dtype=np.int64)
    cells = np.arange(runs * len(rates))
    # The successes on their way: each one's run and arm, its tick, and its delay.
    cell, issued, delay = cells[:0], np.zeros(0), np.zeros(0)
    for tick in range(problem.ticks):
        due = issued + delay <= tick
        tally.succeed(*np.divmod(cell[due], len(rates)), issued[due], delay[due])
        if problem.delays and problem.corrected:
            evidence = tally.evidence(tick)
        else:
            evidence = Evidence.from_counts(tally.successes, tally.shown - tally.successes)
        arms = len(rates) - (tick < problem.last_arm_at)
        whole = tally.backlog(evidence, tick)
        backlog = Backlog(whole.shown[:, :arms], whole.answered[:, :arms], whole.pending[:, :arms])
        pulls[tick, :, :arms] = _deal(policy, evidence.take(range(arms)), backlog, generator)
        tally.issue(tick, pulls[tick])
        won = cells.repeat(generator.binomial(pulls[tick], rates).ravel())
        waits = problem.delays(generator, len(won)) if problem.delays else np.zeros(len(won))
        cell = np.append(cell[~due], won)
        issued = np.append(issued[~due], np.full(len(won), tick))
        delay = np.append(delay[~due], waits)
    return pulls


def regret(problem: Problem, policy: Policy, runs: int, seed: int = 0) -> Floats:
    """Each run's pseudo-regret, against the best arm on offer at each tick."""
    pulls, rates = play(problem, policy, runs, seed), problem.rates
    best = np.where(np.arange(problem.ticks) < problem.last_arm_at, max(rates[:-1]), max(rates))
    return np.asarray(PER_TICK * best.sum() - pulls.sum(axis=0) @ rates)


def _deal(
    policy: Policy, evidence: Evidence, backlog: Backlog, generator: np.random.Generator
) -> Ints:
    if policy.counts_pending:
        return deal(policy, evidence, backlog, PER_TICK, generator)
    if not isinstance(policy, Thompson):
        return generator.multinomial(PER_TICK, policy.probabilities(evidence))
    # Its draws cost less than the quadrature behind its probabilities.
    rng = NumpyRng(generator)
    chosen = np.array([policy.draw(evidence, rng) for _ in range(PER_TICK)])
    return np.asarray((chosen[..., None] == np.arange(evidence.arms)).sum(axis=0))


def delay_rows(policy: Policy, runs: int, seed: int, shapes: list[str]) -> Iterator[Row]:
    for name, undelayed in (
        ("all arms from the start", Problem(None)),
        ("best arm added at 160 s", Problem(None, 160)),
        ("worst arm added at 160 s", Problem(None, 160, rates=RATES[::-1])),
    ):
        prompt = regret(undelayed, policy, runs, seed)
        for shape in shapes:
            problem = replace(undelayed, delays=DELAYS[shape])
            late = regret(problem, policy, runs, seed)
            naive = regret(replace(problem, corrected=False), policy, runs, seed)
            ratio, error = ratio_of_means(late, prompt)
            means = [f"{each.mean():.1f}" for each in (prompt, naive, late)]
            judged = isinstance(policy, Thompson) and (shape, problem.rates) == (
                "exponential",
                RATES,
            )
            cells = [f"{name}, {shape}", *means, f"{ratio:.2f} ± {error:.2f}"]
            yield cells, not judged or ratio <= DELAY_TARGET


def swap_row(swap: Scenario, policy: Policy, runs: int, seed: int) -> Row:
    whole, faded = (
        simulate(scenario, policy, runs, seed=seed).regret
        for scenario in (replace(swap, half_life=None), swap)
    )
    ratio, error = ratio_of_means(faded, whole)
    name = f"{swap.changes[0].means} from {swap.horizon // 2:,}; half-life {swap.half_life:,}"
    cells = [name, f"{whole.mean():.0f}", f"{faded.mean():.0f}", f"{ratio:.3f} ± {error:.3f}"]
    return cells, ratio <= SWAP_TARGET


def late_arm_row(policy: Policy, runs: int, seed: int) -> Row:
    result = simulate(LATE_ARM, policy, runs, seed=seed)
    taken_over = 1 - result.wrong_arm.mean()
    share = result.mean_pulls[-1] / (LATE_ARM.horizon - (LATE_ARM.late_arm or 0))
    return [f"{share:.1%}", f"{taken_over:.1%}"], bool(taken_over >= TAKEOVER_TARGET)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--delays", nargs="+", choices=DELAYS, default=["exponential"])
    options = parser.parse_args()
    if options.runs < 2 or options.seed < 0:
        parser.error("--runs must be 2 or more, and --seed 0 or more")
    runs, seed = options.runs, options.seed
    tables: dict[tuple[str, ...], Callable[[Policy], Iterator[Row] | list[Row]]] = {
        ("problem", "no delay", "silence as failure", "corrected", "corrected ÷ no delay"): (
            lambda policy: delay_rows(policy, runs, seed, options.delays)
        ),
        ("swap", "no fading", "fading", "ratio"): (
            lambda policy: [swap_row(swap, policy, runs, seed) for swap in SWAPS]
        ),
        ("a late arm's share of later decisions", "runs that end on it"): (
            lambda policy: [late_arm_row(policy, runs, seed)]
        ),
    }
    missed = 0
    for columns, rows in tables.items():
        print_header("policy", *columns)
        for name in ("thompson", "auto"):
            for cells, met in rows(parse_policy(name)):
                print_row(name, *cells[:-1], cells[-1] + ("" if met else " MISSED"))
                missed += not met
        print()
    print(f"Rows that miss a target: {missed}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
