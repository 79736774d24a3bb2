"""What a view of the evidence costs, and each list that is drawn from it."""

import statistics
import time
import timeit
from collections.abc import Callable
from random import Random

from benchmarks.markdown import print_header, print_row
from benchmarks.ranking.measure import play
from benchmarks.ranking.problems import USUAL, Problem
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.ranking.evidence import at_first_position
from policies.ranking.exposure import fit
from policies.ranking.lists import Ranker
from policies.rules.auto import Auto
from policies.rules.thompson import Thompson
from simulator.ranking.audience import falling

LISTS = 5_000  # that are played first, for counts like those of a live experiment


def print_speed() -> None:
    print_header("list", "policy", "a view and its first list, µs", "each further list, µs")
    for positions, arms in ((5, 50), (20, 1_000)):
        problem = Problem(f"{positions} of {arms:,}", arms, falling(positions), USUAL, lists=LISTS)
        for policy in (Auto(), Thompson()):
            print_row(problem.name, policy.name, *_costs(problem, policy))


def _costs(problem: Problem, policy: Policy) -> tuple[str, str]:
    cells, generator = play(problem, policy, 0).player.cells, Random(0)
    arms, positions = cells.trials.shape

    def view() -> Ranker:
        exposure = fit(cells)
        evidence = Evidence.from_counts(*at_first_position(cells, exposure))
        ranker = Ranker(policy, evidence, exposure, range(arms), 0.0, LISTS)
        ranker.draw(generator, positions)
        return ranker

    ranker = view()
    return _microseconds(view, 20), _microseconds(lambda: ranker.draw(generator, positions), 1_000)


def _microseconds(call: Callable[[], object], number: int) -> str:
    turns = timeit.repeat(call, timer=time.process_time, number=number, repeat=7)
    return f"{statistics.median(turns) / number * 1e6:,.0f}"
