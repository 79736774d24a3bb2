"""Many runs of one ranking problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats
from policies.base import Policy
from policies.ranking.limits import MOST_POSITIONS
from simulator.ranking.audience import Audience
from simulator.ranking.players import new_player
from simulator.ranking.run import Run, Timing
from simulator.simulation.scenario import Scenario

MAX_RUNS = 10_000
MAX_ENTRIES = 10**9
MAX_FITS = 2_000_000
PROGRESS_LISTS = 10_000


@dataclass(frozen=True, eq=False)
class Result:
    """One entry for each run."""

    clicks: Floats
    regret: Floats
    exposure: Floats | None  # [runs, P], as learned by the end. The baseline learns none


def check_positions(positions: int) -> None:
    if not 2 <= positions <= MOST_POSITIONS:
        raise ValueError(f"a list has from 2 to {MOST_POSITIONS} positions, not {positions:,}")


def check(scenario: Scenario, exposure: Sequence[float], runs: int, seed: int) -> None:
    """Raise ValueError, at once, for a job that cannot be done or would take hours."""
    positions = len(exposure)
    check_positions(positions)
    if exposure[0] != 1:
        raise ValueError(
            f"exposure is relative to the first position, so it starts at 1, not {exposure[0]:g}"
        )
    for value in exposure:
        if not 0 < value <= 1:
            raise ValueError(f"an exposure must be over 0 and at most 1, not {value:g}")
    if (arms := min(scenario.means.arm_counts)) < positions:
        raise ValueError(f"{positions} positions need at least {positions} arms, not {arms}")
    if not 1 <= runs <= MAX_RUNS:
        raise ValueError(f"runs must be from 1 to {MAX_RUNS:,} for rankings, not {runs:,}")
    if seed < 0:
        raise ValueError(f"the seed must be 0 or more, not {seed}")
    # The baseline draws a rate for every arm in every list, each at a tenth of an entry's cost.
    each_list = max(positions, max(scenario.means.arm_counts) // 10)
    if runs * scenario.horizon * each_list > MAX_ENTRIES or _too_many_fits(scenario, runs):
        raise ValueError("these lists would take hours; use fewer --runs or a shorter --horizon")


def simulate(
    scenario: Scenario,
    exposure: Sequence[float],
    policy: Policy | None,
    runs: int,
    seed: int = 0,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Result:
    """The scenario counts lists, and so does progress. No policy is the position-blind baseline."""
    positions, horizon = len(exposure), scenario.horizon
    clicks, regret, learned = np.zeros(runs), np.zeros(runs), np.zeros((runs, positions))
    of_means, *of_runs = np.random.SeedSequence(seed).spawn(1 + runs)
    finished = 0
    for numbers, means in scenario.means.groups(runs, np.random.default_rng(of_means)):
        for number, rates in zip(numbers, means, strict=True):
            player = new_player(policy, len(rates), positions)
            audience = Audience(rates, np.array(exposure))
            run = Run(player, audience, _timing(scenario), of_runs[number])
            while run.made < horizon:
                run.advance(min(run.made + PROGRESS_LISTS, horizon))
                on_progress(finished + run.made)
            finished += horizon
            clicks[number], regret[number] = run.clicks, run.regret
            learned[number] = player.exposure().values
    return Result(clicks, regret, learned if policy else None)


def _timing(scenario: Scenario) -> Timing:
    return Timing(scenario.batch, scenario.delay, scenario.half_life)


def _too_many_fits(scenario: Scenario, runs: int) -> bool:
    timing, made = _timing(scenario), 0
    for _ in range(MAX_FITS // runs):
        made = timing.stop(made, made)
        if made >= scenario.horizon:
            return False
    return True
