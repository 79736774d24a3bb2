"""Whether a store can be used, and what it might lose."""

import asyncio
from urllib.parse import urlsplit

from redis.exceptions import AuthenticationError, BusyLoadingError

from agent.config import Config
from agent.errors import ApiError, StoreUnusable
from agent.store.link import Link
from agent.store.store import Store

LOADING_SECONDS = 600


async def setting(link: Link, name: str) -> str | None:
    """One of Redis's own settings, or None where CONFIG is not allowed."""
    reply = await link.ask("CONFIG", "GET", name)
    return reply[1].decode() if isinstance(reply, list) and reply else None


async def durable(link: Link) -> bool | None:
    """Whether every acknowledged write is on disk, or None if Redis will not say."""
    append, sync = await asyncio.gather(setting(link, "appendonly"), setting(link, "appendfsync"))
    return None if append is None else (append, sync) == ("yes", "always")


async def inspect_store(config: Config) -> list[str]:
    """The warnings to show at start-up. Raises StoreUnusable if there is no point in starting."""
    if config.redis_url is None:
        return []
    try:
        link = Link(config.redis_url)
    except (ValueError, TypeError):
        raise StoreUnusable(
            "--redis-url is not a Redis URL; write it as redis://[user:password@]host:6379/0"
        ) from None
    try:
        await _reach(link, config.redis_url)
        return await _warnings(Store(link, config.key_prefix))
    finally:
        await link.close()


async def _reach(link: Link, url: str) -> None:
    parts = urlsplit(url)
    address = parts.netloc.rpartition("@")[2] or parts.path
    for _ in range(LOADING_SECONDS * 10):
        reply = await link.ask("PING")
        if not isinstance(reply, BusyLoadingError):
            break
        await asyncio.sleep(0.1)
    if isinstance(reply, AuthenticationError):
        raise StoreUnusable(f"Redis at {address} refused the user or password in --redis-url")
    if isinstance(reply, Exception):
        cause = str(reply) or "no answer"
        raise StoreUnusable(f"cannot reach Redis at {address}; is it running? ({cause})")


async def _warnings(store: Store) -> list[str]:
    warnings = []
    try:
        await store.probe()
    except ApiError as error:
        warnings.append(f"A test write failed: {error}.")
    eviction = await setting(store.link, "maxmemory-policy")
    if eviction not in (None, "noeviction"):
        warnings.append(
            f"Redis's maxmemory-policy is {eviction}, which drops state silently; set noeviction."
        )
    if await durable(store.link) is False:
        warnings.append(
            "Redis can lose acknowledged rewards in a crash; "
            "set appendonly yes and appendfsync always to keep them all."
        )
    return warnings
