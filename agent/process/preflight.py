"""Whether a store can be used, checked once before the workers start."""

import asyncio

from redis.exceptions import AuthenticationError, BusyLoadingError

from agent.model.errors import ApiError, StoreUnusable
from agent.process.config import Config
from agent.reports.listing import entries
from agent.store.health import durable, setting
from agent.store.redis.link import Link
from agent.store.redis.location import Location
from agent.store.store import Store

LOADING_SECONDS = 600
EXPERIMENTS_SAMPLED = 20  # each is checked again whenever it is used


async def inspect_store(config: Config) -> list[str]:
    """The warnings to show at start-up. Raises StoreUnusable if there is no point in starting."""
    if config.redis_url is None:
        return []
    try:
        link = Link(config.redis_url, config.wait_replicas)
    except ValueError as error:
        raise StoreUnusable(str(error)) from None
    try:
        await _reach(link, Location.parse(config.redis_url))
        return await _warnings(Store(link, config.key_prefix))
    finally:
        await link.close()


async def _reach(link: Link, location: Location) -> None:
    for _ in range(LOADING_SECONDS * 10):
        replies = await link.ask_masters("PING")
        if not any(isinstance(reply, BusyLoadingError) for reply in replies):
            break
        await asyncio.sleep(0.1)
    if not all(isinstance(reply, Exception) for reply in replies):
        role = (await link.ask_masters("ROLE"))[0] if location.kind == "server" else None
        if isinstance(role, list) and role[0] == b"sentinel":
            raise StoreUnusable(f"{location} is a Sentinel; write redis+sentinel://HOSTS/SERVICE")
        return  # a cluster with one master down can still serve the rest
    if isinstance(replies[0], AuthenticationError):
        hint = "; a Sentinel's own goes in ?sentinel_password=" if location.service else ""
        raise StoreUnusable(
            f"Redis at {location} refused the user or password in --redis-url{hint}"
        )
    cause = " ".join(str(replies[0]).split()) or "no answer"
    raise StoreUnusable(f"cannot reach Redis at {location}; is it running? ({cause})")


async def _warnings(store: Store) -> list[str]:
    warnings = []
    try:
        warnings += await _unreadable(store)
        await store.probe()
    except ApiError as error:
        warnings.append(f"A test write failed: {error}.")
    for eviction in await setting(store.link, "maxmemory-policy") - {None, "noeviction"}:
        warnings.append(
            f"Redis's maxmemory-policy is {eviction}, which drops state silently; set noeviction."
        )
    if await durable(store.link) is False:
        warnings.append(
            "Redis can lose acknowledged rewards in a crash; "
            "set appendonly yes and appendfsync always to keep them all."
        )
    return warnings


async def _unreadable(store: Store) -> list[str]:
    """They do not stop the agent, which serves the others."""
    names = await store.names("", "", EXPERIMENTS_SAMPLED)
    found = [each async for each in entries(store, names, lambda *_: None)]
    return [f"{each}." for each in found if each]
