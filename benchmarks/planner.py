"""The planner against a memoised recursion, on the same problems, by CPU time.

Run `python benchmarks/planner.py`. It fails if the values differ or the planner is too slow.
"""

import math
import sys
import time
from collections.abc import Callable
from functools import cache

from policies.planner.limits import states
from policies.planner.request import PlanArm, PlanRequest
from policies.planner.solve import COMMAND_LIMITS, plan

TARGET = 50
PROBLEMS = ((2, 80), (3, 30))
REPEATS = 3


def recursion(arms: int, horizon: int) -> float:
    @cache
    def value(counts: tuple[int, ...], left: int) -> float:
        best = 0.0
        for i in range(0, 2 * arms, 2):
            won, lost = counts[i], counts[i + 1]
            worth = mean = (won + 1) / (won + lost + 2)
            if left > 1:
                before, after = counts[:i], counts[i + 2 :]
                worth += mean * value((*before, won + 1, lost, *after), left - 1)
                worth += (1 - mean) * value((*before, won, lost + 1, *after), left - 1)
            if worth > best:
                best = worth
        return best

    answer = value((0,) * (2 * arms), horizon)
    assert value.cache_info().currsize == states(arms, horizon)
    value.cache_clear()
    return answer


def planner(arms: int, horizon: int) -> float:
    request = PlanRequest(arms=[PlanArm(alpha=1, beta=1)] * arms, horizon=horizon)
    return plan(request, COMMAND_LIMITS).value


def timed(solve: Callable[[int, int], float], arms: int, horizon: int) -> tuple[float, float]:
    """The least CPU time of a few repeats, and the value."""
    least = math.inf
    for _ in range(REPEATS):
        start = time.process_time()
        value = solve(arms, horizon)
        least = min(least, time.process_time() - start)
    return least, value


def main() -> int:
    passed = True
    for arms, horizon in PROBLEMS:
        slow, expected = timed(recursion, arms, horizon)
        fast, value = timed(planner, arms, horizon)
        count, agree = states(arms, horizon), math.isclose(value, expected, rel_tol=1e-12)
        print(
            f"{arms} arms, horizon {horizon}, {count:,} states: "
            f"planner {count / fast:,.0f} a second, recursion {count / slow:,.0f}, "
            f"ratio {slow / fast:.0f} (target {TARGET}); values {'agree' if agree else 'DIFFER'}"
        )
        passed &= agree and slow / fast >= TARGET
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
