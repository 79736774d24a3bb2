"""What a store might lose."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent.store.redis.causes import REFUSED, cause_of
from agent.store.redis.link import Link

log = logging.getLogger("banditd")

LOOK_SECONDS = 5.0
REFUSED_LOOK_SECONDS = 300.0  # Redis logs each refusal, and people alert on those

IN_MEMORY = (
    "The store is in memory, so everything is lost when the agent stops. To keep it, "
    "install redis-server and serve with --data-dir, or give --redis-url."
)
CAN_EVICT = (
    "Redis's maxmemory-policy is {}, so when it fills it silently drops open decisions and "
    "units' arms. Set it to noeviction."
)
EVICTED = (
    "Redis has evicted keys, so counts may be wrong: rewards may have been lost or counted twice, "
    "and units may have changed arm. Set maxmemory-policy to noeviction, then restart the agent "
    "to clear this warning."
)

Facts = dict[str, str]  # about one master, by the names that INFO gives them


class StoreHealth:
    """Looks at the masters in the background, so that no answer waits for it."""

    def __init__(self, link: Link) -> None:
        self.masters: list[Facts] = []  # those that answered the last look
        self.info_refused = False
        self.evicting: set[str] = set()  # the policies by which a master can evict
        self.evicted = False  # it outlasts a mended policy and a failover, as the harm does
        self._link = link
        self._evictions: dict[str, int] = {}  # by run of a server

    async def warnings(self) -> dict[str, str]:
        found = {"not_durable": IN_MEMORY} if self._link.in_memory else {}
        if self.evicted:
            found["store_evicted"] = EVICTED
        if self.evicting:
            found["store_can_evict"] = CAN_EVICT.format(" and ".join(sorted(self.evicting)))
        return found

    async def durable(self) -> bool | None:
        """Whether every acknowledged write is on disk, or None if Redis will not say."""
        if self._link.in_memory:
            return False
        masters = await self._settings("appendonly", "appendfsync")
        if all(masters):
            safe = {"appendonly": "yes", "appendfsync": "always"}
            return all(facts == safe for facts in masters)
        return False if any(facts.get("aof_enabled") == "0" for facts in self.masters) else None

    async def look(self) -> None:
        replies = await self._link.ask_masters("INFO")
        self.info_refused = any(
            isinstance(reply, Exception) and cause_of(reply) == REFUSED for reply in replies
        )
        if self.info_refused:
            masters = await self._settings("maxmemory", "maxmemory-policy")
        else:
            masters = [_parse_info(reply) if isinstance(reply, bytes) else {} for reply in replies]
        self.masters = [facts for facts in masters if facts]
        evicting = {facts["maxmemory_policy"] for facts in self.masters if _can_evict(facts)}
        self.evicting = evicting if all(masters) else evicting | self.evicting
        for facts in self.masters:
            run, count = facts.get("run_id", ""), int(facts.get("evicted_keys", 0))
            # What a Redis that is now safe evicted before we met it is history.
            if count > (0 if _can_evict(facts) else self._evictions.get(run, count)):
                self.evicted = True
            self._evictions[run] = count

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        if self._link.in_memory:
            yield
            return
        await self.look()  # what this finds was logged before the workers started
        task = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            task.cancel()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(REFUSED_LOOK_SECONDS if self.info_refused else LOOK_SECONDS)
            known = await self.warnings()
            await self.look()
            for code, text in (await self.warnings()).items():
                if code not in known:
                    log.log(logging.ERROR if code == "store_evicted" else logging.WARNING, text)

    async def _settings(self, *names: str) -> list[Facts]:
        """Each master's, or nothing where CONFIG is refused."""
        replies = await self._link.ask_masters("CONFIG", "GET", *names)
        return [_parse_config(reply) if isinstance(reply, list) else {} for reply in replies]


def _can_evict(facts: Facts) -> bool:
    """A maxmemory of 0 is no limit. A provider that hides the limit still has one."""
    policy = facts.get("maxmemory_policy", "noeviction")
    return policy != "noeviction" and facts.get("maxmemory") != "0"


def _parse_info(reply: bytes) -> Facts:
    lines = reply.decode(errors="replace").splitlines()
    return dict(line.split(":", 1) for line in lines if ":" in line)


def _parse_config(reply: list[bytes]) -> Facts:
    pairs = zip(reply[::2], reply[1::2], strict=True)
    return {name.decode().replace("-", "_"): value.decode() for name, value in pairs}
