"""Many runs of a policy in process, side by side in arrays.

>>> from policies.registry import parse_policy
>>> from simulator.inputs.means import FixedMeans
>>> scenario = Scenario(FixedMeans((0.0, 1.0)), horizon=50)
>>> result = simulate(scenario, parse_policy("greedy"), runs=3)
>>> result.regret.tolist(), result.final_arm.tolist()
([1.0, 1.0, 1.0], [1, 1, 1])

Calls with the same scenario, runs and seed are paired: whatever the policy, run i has the same
means and the same stream of luck for its rewards.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.arrays import Bools, Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from simulator.amounts.block import AmountBlock
from simulator.amounts.cap import check_takes_amounts
from simulator.inputs.means import Group
from simulator.simulation.block import Block, batch_cost
from simulator.simulation.scenario import Scenario

MAX_RUNS = 1_000_000
MAX_MEANS = 20_000_000
MAX_WORK = 10**11
BLOCK_CELLS = 16_384  # arms × runs: enough to hide Python's overhead, few enough for the cache
PENDING_CELLS = 8_000_000
STEP_OVERHEAD = 1_000  # what Python costs in one step of a block, in cells
DECISIONS_A_UNIT = 2  # a sale costs about a unit of work, and a decision may not make one
CURVE_RUNS = 10_000


@dataclass(frozen=True, eq=False)
class History:
    """The course of the runs at the scenario's C checkpoints."""

    regret: Floats  # [C, the first CURVE_RUNS runs]
    pulls: Floats  # [C, K], the mean over all runs
    first_run: Floats  # [C, 1 + sums, K]: run 0's decisions, and its ledger's sums
    first_awaited: Floats  # [C, K]: the trials that its pending decisions count as
    first_means: Floats  # [C, K]: its true means, NaN for an arm that it lacks so far


@dataclass(frozen=True, eq=False)
class Result:
    """One entry for each run, except in `mean_pulls`, which has one for each arm."""

    warm_start: bool
    regret: Floats  # pseudo-regret, against the best arm on offer at each decision
    reward: Floats
    closing_reward: Floats  # the part of it from the scenario's closing stretch
    best_total: Floats  # the expected reward of always choosing that arm
    final_arm: Ints  # the arm chosen most in the scenario's closing stretch; of equals, the first
    wrong_arm: Bools  # whether another arm is better than that one
    mean_pulls: Floats
    history: History | None

    @classmethod
    def blank(cls, warm_start: bool, runs: int, arms: int, history: History | None = None) -> Self:
        return cls(
            warm_start=warm_start,
            regret=np.zeros(runs),
            reward=np.zeros(runs),
            closing_reward=np.zeros(runs),
            best_total=np.zeros(runs),
            final_arm=np.zeros(runs, dtype=np.int64),
            wrong_arm=np.zeros(runs, dtype=np.bool_),
            mean_pulls=np.zeros(arms),
            history=history,
        )

    def enter_pulls(
        self, numbers: Ints, pulls: Floats | Ints, closing_pulls: Floats | Ints, worth: Floats
    ) -> None:
        """What follows from these runs' pulls and their arms' true worth, all shaped [runs, K]."""
        self.final_arm[numbers] = final_arm = closing_pulls.argmax(axis=1)
        self.wrong_arm[numbers] = worth[np.arange(len(numbers)), final_arm] < worth.max(axis=1)
        self.mean_pulls[: worth.shape[1]] += pulls.sum(axis=0) / len(self.regret)


def simulate(
    scenario: Scenario,
    policy: Policy,
    runs: int,
    *,
    seed: int = 0,
    warm_start: bool | None = None,
    history: bool = False,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Result:
    """Play the runs, reporting the decisions made so far. `warm_start` defaults to the policy's."""
    check(scenario, policy, runs, seed)
    arms = max(scenario.means.arm_counts)
    kind = _kind(scenario)
    checkpoints = {made: index for index, made in enumerate(scenario.checkpoints)}
    warm = policy.warm_start if warm_start is None else warm_start
    course = _blank_history(len(checkpoints), runs, arms, kind.LEDGER.SUMS) if history else None
    result = Result.blank(warm, runs, arms, course)
    # Runs always pause at the checkpoints, so that keeping a history changes no result.
    stops = sorted({*checkpoints, *scenario.turning_points, scenario.closing_stretch})
    seeds, finished = np.random.SeedSequence(seed), 0
    for numbers, means in _blocks(scenario, runs, np.random.default_rng(seeds.spawn(1)[0])):
        block = kind(scenario, policy, result.warm_start, means.T, seeds.spawn(1)[0])
        for stop in stops:
            block.advance(stop)
            if stop == scenario.closing_stretch:
                before_closing, earlier_reward = block.ledger.issued.copy(), block.reward.copy()
            if result.history and stop in checkpoints:
                _sample(result.history, checkpoints[stop], block, numbers, runs)
            on_progress(finished + stop * len(numbers))
        finished += scenario.horizon * len(numbers)
        result.regret[numbers] = block.regret
        result.reward[numbers] = block.reward
        result.closing_reward[numbers] = block.reward - earlier_reward
        result.best_total[numbers] = block.best_total
        pulls = block.ledger.issued
        result.enter_pulls(numbers, pulls.T, (pulls - before_closing).T, block.worth.T)
    return result


def check(scenario: Scenario, policy: Policy, runs: int, seed: int = 0) -> None:
    """Raise ValueError, at once, for a job that cannot be done or would take hours."""
    arms = max(scenario.means.arm_counts)
    most = min(MAX_RUNS, MAX_MEANS // arms)
    if not 1 <= runs <= most:
        raise ValueError(f"runs must be from 1 to {most:,} with {arms:,} arms, not {runs:,}")
    if seed < 0:
        raise ValueError(f"the seed must be 0 or more, not {seed}")
    if scenario.sales:
        check_takes_amounts(policy)
    counts = scenario.means.arm_counts
    for count in counts if scenario.late_arm is None else counts | {each - 1 for each in counts}:
        policy.check_arms(count, fractional=scenario.half_life is not None)
    if (needed := work(scenario, policy, runs)) > MAX_WORK:
        raise ValueError(
            f"{policy.label} would take {needed:,} units of work (about runs × arms × horizon), "
            f"over the limit of {MAX_WORK:,}; use fewer runs, a shorter horizon or larger batches"
        )


def work(scenario: Scenario, policy: Policy, runs: int) -> int:
    """Roughly the job's size, in units of one arm of one run considered for one decision."""
    counts = scenario.means.arm_counts
    steps = scenario.horizon
    if scenario.batch >= (cost := batch_cost(scenario, policy)):
        # Until rewards arrive, a policy that reads `issued` needs its decisions one by one.
        blank = Evidence.from_counts([0, 0], [0, 0])
        one_by_one = scenario.due(0) if policy.reads_issued(blank) else 0
        steps = min(steps, one_by_one + (steps // scenario.batch + 1) * int(cost))
    blocks = len(counts) + runs // _block_runs(scenario, max(counts))
    # However large the batch, each sale is drawn.
    sales = runs * scenario.horizon // DECISIONS_A_UNIT if scenario.sales else 0
    return sales + steps * (runs * sum(counts) // len(counts) + STEP_OVERHEAD * blocks)


def _kind(scenario: Scenario) -> type[Block]:
    return AmountBlock if scenario.sales else Block


def _block_runs(scenario: Scenario, arms: int) -> int:
    waiting = min(scenario.delay, scenario.horizon) // scenario.batch + 1
    sums = _kind(scenario).LEDGER.SUMS
    pending_cells = (sums - 1) * waiting if scenario.batch == 1 else sums * waiting * arms
    if pending_cells > PENDING_CELLS:
        raise ValueError("too many batches would be on their way; shorten the delay")
    return min(BLOCK_CELLS // arms, PENDING_CELLS // pending_cells)


def _blocks(scenario: Scenario, runs: int, generator: np.random.Generator) -> Iterator[Group]:
    for numbers, means in scenario.means.groups(runs, generator):
        parts = -(-len(numbers) // _block_runs(scenario, means.shape[1]))
        yield from zip(np.array_split(numbers, parts), np.array_split(means, parts), strict=True)


def _blank_history(checkpoints: int, runs: int, arms: int, sums: int) -> History:
    return History(
        regret=np.zeros((checkpoints, min(runs, CURVE_RUNS))),
        pulls=np.zeros((checkpoints, arms)),
        first_run=np.zeros((checkpoints, 1 + sums, arms)),
        first_awaited=np.zeros((checkpoints, arms)),
        first_means=np.full((checkpoints, arms), np.nan),
    )


def _sample(history: History, index: int, block: Block, numbers: Ints, runs: int) -> None:
    ledger, arms, kept = block.ledger, len(block.means), numbers < CURVE_RUNS
    history.regret[index, numbers[kept]] = block.regret[kept]
    history.pulls[index, :arms] += ledger.issued.sum(axis=1) / runs
    if numbers[0] == 0:
        counts = (ledger.issued, *ledger.sums)
        history.first_run[index, :, :arms] = [each[:, 0] for each in counts]
        if (awaited := ledger.evidence(block.open_arms).awaited) is not None:
            history.first_awaited[index, : block.open_arms] = awaited[0]
        history.first_means[index, : block.open_arms] = block.worth[: block.open_arms, 0]
