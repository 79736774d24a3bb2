"""What a store might lose."""

import asyncio

from agent.store.redis.link import Link

IN_MEMORY = (
    "The store is in memory, so everything is lost when the agent stops. To keep it, "
    "install redis-server and serve with --data-dir, or give --redis-url."
)


async def store_warnings(link: Link) -> dict[str, str]:
    return {"not_durable": IN_MEMORY} if link.in_memory else {}


async def setting(link: Link, name: str) -> set[str | None]:
    """The values of one of Redis's own settings on the masters; None where CONFIG is refused."""
    replies = await link.ask_masters("CONFIG", "GET", name)
    return {reply[1].decode() if isinstance(reply, list) and reply else None for reply in replies}


async def durable(link: Link) -> bool | None:
    """Whether every acknowledged write is on disk, or None if Redis will not say."""
    append, sync = await asyncio.gather(setting(link, "appendonly"), setting(link, "appendfsync"))
    return None if None in append | sync else (append, sync) == ({"yes"}, {"always"})
