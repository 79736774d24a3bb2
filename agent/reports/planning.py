"""Plans, each solved in a process of its own: a thread would share the worker's interpreter."""

import asyncio
import os
import signal
import sys

from agent.model.errors import ApiError
from policies.planner.limits import TooLarge
from policies.planner.request import Plan, PlanRequest
from policies.planner.solve import SERVER_LIMITS, check, plan

MOST_PLANS = 8  # one is solved while the others wait
MOST_SECONDS = 20.0  # of processor time: extreme priors make a state far dearer than counted
NICENESS = 19  # a plan gets only the processor time that decisions leave


class Planner:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._accepted = 0

    async def plan(self, request: PlanRequest) -> Plan:
        try:
            check(request, SERVER_LIMITS)
        except TooLarge as error:
            raise ApiError("problem_too_large", str(error)) from None
        if self._accepted >= MOST_PLANS:
            raise ApiError("overloaded", "too many plans are waiting; try again, or banditd plan")
        self._accepted += 1
        try:
            async with self._turn:
                return await _solve_apart(request)
        finally:
            self._accepted -= 1


async def _solve_apart(request: PlanRequest) -> Plan:
    pipe = asyncio.subprocess.PIPE
    solver = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, str(MOST_SECONDS), stdin=pipe, stdout=pipe
    )
    os.setpriority(os.PRIO_PROCESS, solver.pid, NICENESS)
    answer, _ = await solver.communicate(request.model_dump_json().encode())
    if solver.returncode == -signal.SIGPROF:
        raise ApiError(
            "problem_too_large",
            f"horizon: not solved in {MOST_SECONDS:g} s with these priors; "
            "shorten it, or use `banditd plan`",
        )
    return Plan.model_validate_json(answer)


if __name__ == "__main__":
    signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
    print(plan(PlanRequest.model_validate_json(sys.stdin.read()), SERVER_LIMITS).model_dump_json())
