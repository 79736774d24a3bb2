"""Posting events from the outbox, signed as Standard Webhooks says."""

import asyncio
import base64
import hmac
import logging
import time

import httpcore
from pydantic_core import to_json

from agent.model.events import Entry
from agent.store.queues import Queues

log = logging.getLogger("banditd")

SENDERS = 4  # in each worker
TIMEOUT = 15.0  # seconds
LEASE = 4.0  # renewed while the receiver takes its time
SOONEST, LATEST, GIVE_UP = 1.0, 300.0, 3 * 86_400  # for retries, which wait half the event's age
AFTER_FAILURE = 0.2  # so that a dead receiver costs a worker little
FAILURES = (
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.TimeoutException,
    OSError,  # a timeout of ours, or a TLS error, which httpcore lets through
)


class Webhook:
    """Its URL is often a secret too, so no message holds it."""

    def __init__(self, url: str, key: bytes) -> None:
        self._url, self._key = url, key
        self._pool = httpcore.AsyncConnectionPool(keepalive_expiry=2.0)
        self._is_failing = False

    async def send_next(self, queues: Queues, shard: int) -> float | None:
        """The seconds until the shard's outbox has more, or None if it is empty."""
        claimed = await queues.claim("outbox", shard, LEASE, 1)
        if not claimed.members:
            return claimed.wait
        [line] = claimed.members
        try:
            entry = Entry.parse(line)
        except ValueError:
            await queues.deliver(shard, line, "dropped", None)
            return 0.0
        posting = asyncio.create_task(self._post(entry))
        try:
            while not (await asyncio.wait([posting], timeout=LEASE / 2))[0]:
                await queues.deliver(shard, line, "", LEASE)
        finally:
            posting.cancel()
        if self._note(posting.result()):
            await queues.deliver(shard, line, "delivered", None)
            return 0.0
        age = claimed.now / 1000 - entry.time.timestamp()
        if age > GIVE_UP:
            await queues.deliver(shard, line, "dropped", None)
        else:
            await queues.deliver(shard, line, "failed", min(max(age / 2, SOONEST), LATEST))
        await asyncio.sleep(AFTER_FAILURE)
        return 0.0

    async def close(self) -> None:
        await self._pool.aclose()

    async def _post(self, entry: Entry) -> str | None:
        """What went wrong, if anything."""
        body, now = to_json(entry.fields() | {"experiment": entry.owner}), str(int(time.time()))
        signature = hmac.digest(self._key, f"{entry.event.id}.{now}.".encode() + body, "sha256")
        headers = [
            ("content-type", "application/json"),
            ("user-agent", "banditd"),
            ("webhook-id", entry.event.id),
            ("webhook-timestamp", now),
            ("webhook-signature", f"v1,{base64.b64encode(signature).decode()}"),
        ]
        try:
            async with (
                asyncio.timeout(TIMEOUT),
                self._pool.stream("POST", self._url, headers=headers, content=body) as answer,
            ):
                return None if 200 <= answer.status < 300 else f"it answered {answer.status}"
        except FAILURES as error:
            return type(error).__name__

    def _note(self, problem: str | None) -> bool:
        if problem and not self._is_failing:
            log.warning("The webhook is failing (%s). Events wait in the outbox.", problem)
        elif self._is_failing and not problem:
            log.warning("The webhook takes events again.")
        self._is_failing = problem is not None
        return problem is None
