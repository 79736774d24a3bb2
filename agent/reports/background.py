"""Where reports are worked out, so that reading never stalls deciding."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

# One thread, however many people are looking: each would take the interpreter from decisions.
_THREAD = ThreadPoolExecutor(1, "banditd-reports")


async def in_background(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)
