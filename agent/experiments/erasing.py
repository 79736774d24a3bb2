"""Erasing a unit from every experiment. What an attempt leaves undone, the next one finishes."""

import asyncio
import sys
import time

from agent.learning.followers import Followers
from agent.model.errors import ApiError, Unreadable
from agent.model.events import listed
from agent.store.search import Wanted
from agent.store.store import Store
from agent.store.units import UnitStore

AT_ONCE = 8  # experiments. Decisions share the connection
SAVING_SECONDS = 30  # long enough for the checkpoint of a worker that has died to lapse
RETRY_SECONDS = 0.05


async def erase(store: Store, followers: Followers, unit: str) -> list[str]:
    """The experiments that had something of it."""
    names = iter(await store.names("", "", sys.maxsize, Wanted(with_units=1)))
    found, unreadable, failures = list[str](), list[Unreadable](), list[ApiError]()

    async def work() -> None:
        for name in names:
            try:
                if await _erase_in(store, followers, name, unit):
                    found.append(name)
            except Unreadable as error:
                unreadable.append(error)
            except ApiError as error:
                if error.code != "unknown_experiment":
                    return failures.append(error)
        return None

    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    if failures:
        raise failures[0]
    if unreadable:
        left = listed(sorted(each.name for each in unreadable))
        message = f"the unit is erased everywhere but in {left}: {unreadable[0]}"
        raise ApiError(unreadable[0].code, message)
    return sorted(found)


async def _erase_in(store: Store, followers: Followers, name: str, unit: str) -> bool:
    stored = store.visit(name)
    async with store.link.in_time():
        view = await stored.read()
    units = UnitStore(stored, view.experiment)
    found, is_in_model = await units.erase(unit)
    deadline = time.monotonic() + SAVING_SECONDS
    while is_in_model:
        if time.monotonic() > deadline:
            raise ApiError("overloaded", f"the model of '{name}' is slow to save; erase again")
        await followers.of(name).save_now()
        if is_in_model := await units.is_in_model():
            await asyncio.sleep(RETRY_SECONDS)
    return found > 0
