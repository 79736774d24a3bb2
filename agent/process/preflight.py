"""Whether a store can be used, checked once before the workers start."""

import asyncio

from redis.exceptions import AuthenticationError, BusyLoadingError, ReadOnlyError

from agent.model.errors import ApiError, StoreUnusable
from agent.process.config import Config
from agent.reports.listing import entries
from agent.store.health import StoreHealth
from agent.store.redis.causes import REFUSED, cause_of
from agent.store.redis.link import Link
from agent.store.redis.location import Location
from agent.store.store import Store

LOADING_SECONDS = 600
EXPERIMENTS_SAMPLED = 20  # each is checked again whenever it is used
OLDEST_REDIS = 7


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
        await _require_version(link)
        if config.wait_replicas:
            await _require_wait(link)
        return await _warnings(Store(link, config.key_prefix))
    finally:
        await link.close()


async def _reach(link: Link, location: Location) -> None:
    for _ in range(LOADING_SECONDS * 10):
        replies = await link.ask_masters("PING")
        if not any(isinstance(reply, BusyLoadingError) for reply in replies):
            break
        await asyncio.sleep(0.1)
    if any(map(_is_there, replies)):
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


def _is_there(reply: object) -> bool:
    """A failover or a full disk will pass, and the test write reports it meanwhile."""
    passing = isinstance(reply, ReadOnlyError) or getattr(reply, "status_code", "") == "MISCONF"
    return passing or not isinstance(reply, Exception)


async def _require_version(link: Link) -> None:
    """Scripts can read the version from Redis 7 on, so this needs no right to INFO."""
    if None not in await link.ask_masters("EVAL", "return redis.REDIS_VERSION", 0):
        return
    health = StoreHealth(link)
    await health.look()
    versions = [facts.get("redis_version", "") for facts in health.masters] or [""]
    for version in versions:
        if int(version.partition(".")[0] or 0) < OLDEST_REDIS:
            raise StoreUnusable(
                f"the agent needs Redis {OLDEST_REDIS}.0 or later, or Valkey, "
                f"and this Redis is {version or 'older'}: upgrade it"
            )


async def _require_wait(link: Link) -> None:
    for reply in await link.ask_masters("WAIT", 0, 1):
        if isinstance(reply, Exception) and cause_of(reply) == REFUSED:
            raise StoreUnusable(
                "--wait-replicas needs the command WAIT, which this Redis refuses: "
                "allow it, or leave the flag out"
            )


async def _warnings(store: Store) -> list[str]:
    warnings = []
    try:
        warnings += await _unreadable(store)
        await store.probe()
    except ApiError as error:
        warnings.append(f"A test write failed: {error}.")
    health = StoreHealth(store.link)
    await health.look()
    warnings += [*(await health.warnings()).values(), *_eviction_notes(health)]
    if await health.durable() is False:
        warnings.append(
            "Redis can lose acknowledged rewards in a crash; "
            "set appendonly yes and appendfsync always to keep them all."
        )
    return warnings


def _eviction_notes(health: StoreHealth) -> list[str]:
    """What is worth saying once, and is no reason for a lasting warning."""
    notes = []
    if health.info_refused:
        unknown = "has evicted" if health.masters else "can evict or has evicted"
        notes.append(
            f"Redis refuses INFO, so the agent cannot tell whether it {unknown} keys; "
            "grant +info, or see to it that maxmemory-policy is noeviction."
        )
    policies = {facts.get("maxmemory_policy", "noeviction") for facts in health.masters}
    notes += [
        f"Redis's maxmemory-policy is {policy}, which will drop state silently "
        "if maxmemory is ever set; set noeviction."
        for policy in sorted(policies - health.evicting - {"noeviction"})
    ]
    if not health.evicted and any(int(facts.get("evicted_keys", 0)) for facts in health.masters):
        notes.append("Redis no longer evicts keys, but it did: counts from then may be wrong.")
    return notes


async def _unreadable(store: Store) -> list[str]:
    """They do not stop the agent, which serves the others."""
    names = await store.names("", "", EXPERIMENTS_SAMPLED)
    found = [each async for each in entries(store, names, lambda *_: None)]
    return [f"{each}." for each in found if each]
