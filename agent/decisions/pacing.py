"""Keeps one experiment's maths from holding up a worker's other requests.

A small draft is made on the spot. A large one goes to a thread in slices, taking turns with other
experiments', and stops when its requests' time is nearly over.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from agent.decisions.draft import Draft
from agent.model.errors import ApiError
from agent.model.settings import Settings
from agent.schemas.decisions import Choose

ARMS_ON_THE_SPOT = 256  # weighed for a whole group
LISTS_IN_A_ROUND = 32  # they take about as long to draw as the arms do to weigh
SLICE_SECONDS = 0.005
# Of a request's time, the shares that are left when no new slice starts, and when we stop waiting
# for one. The store needs the rest.
LAST_SLICE, LAST_MOMENT = 0.25, 0.05
TOO_MUCH = (
    "drawing the arms took too long, since each different `eligible` and each seeded decision is "
    "worked out anew over its arms; send smaller batches, or use fewer arms or the policy auto"
)

# One thread: each further one would take the interpreter from the event loop more often.
_MATHS = ThreadPoolExecutor(1, "banditd-draws")


def rounds(settings: Settings, requests: list[Choose]) -> int:
    """How many times the arms may have to be weighed."""
    if settings.seed is not None:
        return len(requests)
    if len(requests) == 1:
        return 2 if requests[0].eligible else 1
    lists = len(requests) // LISTS_IN_A_ROUND if settings.positions else 0
    return 1 + lists + sum([1 for request in requests if request.eligible])


def is_small(settings: Settings, rounds: int) -> bool:
    return rounds * len(settings.arms) <= ARMS_ON_THE_SPOT and not settings.policy.slow


async def in_slices(
    draft: Draft, settings: Settings, rounds: int, deadline: float, patience: float
) -> None:
    """Those requests that there is no time for are refused, and the others stand."""
    # A slow policy's first choice cannot be cut into slices, so it must not hold the one thread.
    thread = None if settings.policy.slow else _MATHS
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(deadline - LAST_MOMENT * patience - time.monotonic()):
            if rounds == 1:
                await loop.run_in_executor(thread, draft.finish)
            while not draft.done:
                await loop.run_in_executor(thread, draft.advance, SLICE_SECONDS)
                if time.monotonic() > deadline - LAST_SLICE * patience:
                    draft.refuse_the_rest(ApiError("overloaded", TOO_MUCH))
    except TimeoutError:
        raise ApiError("overloaded", TOO_MUCH) from None
