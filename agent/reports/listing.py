"""A page of the list of experiments."""

from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from pydantic_core import to_json

from agent.model.errors import Unreadable
from agent.model.record import Record
from agent.model.settings import Settings
from agent.reports.background import in_background
from agent.reports.rewards import reports_for
from agent.store.overview import Overview
from agent.store.store import Store
from policies.arrays import Ints

Entry = TypeVar("Entry")


async def render(store: Store, prefix: str, after: str, limit: int) -> bytes:
    """A `Listing`, as JSON. It is put together from pieces, since it may hold a million arms."""
    names = await store.names(prefix, after, limit + 1)
    summaries, unreadable = [], []
    async for each in entries(store, names[:limit], _summary):
        if isinstance(each, Unreadable):
            unreadable.append({"name": each.name, **each.body["error"]})
        else:
            summaries.append(each)
    next_cursor = names[limit - 1] if len(names) > limit else None
    parts = b",".join(summaries), to_json(unreadable), to_json(next_cursor)
    return b'{"experiments":[%b],"unreadable":%b,"next_cursor":%b}' % parts


async def entries(
    store: Store, names: list[str], describe: Callable[[Record, Ints, bytes, int], Entry]
) -> AsyncIterator[Entry | Unreadable]:
    """For each name that still exists, what `describe` makes of its unpacked `Overview`."""

    def entry(overview: Overview | Unreadable) -> Entry | Unreadable:
        try:
            return overview if isinstance(overview, Unreadable) else describe(*overview.unpack())
        except Unreadable as error:
            return error.with_traceback(None)

    async for some in store.overviews(names):
        for each in await in_background(list, map(entry, some)) if some else ():
            yield each


def arm_counts(settings: Settings, counts: Ints, totals: bytes) -> list[dict[str, Any]]:
    fields = reports_for(settings).arm_fields(settings, totals)
    return [
        {
            "name": arm.name,
            "decisions": decisions,
            "successes": successes,
            "failures": failures,
            "pending": decisions - successes - failures - expired - cancelled,
            "expired": expired,
            "cancelled": cancelled,
            "active": arm.active,
            **more,
        }
        for arm, more, (decisions, successes, failures, expired, cancelled) in zip(
            settings.arms, fields, counts.tolist(), strict=True
        )
    ]


def _summary(record: Record, counts: Ints, totals: bytes, issued: int) -> bytes:
    settings = record.settings
    return to_json(
        {
            "name": settings.name,
            "created_at": record.created_at,
            "policy": settings.policy,
            "reward_type": settings.reward_type,
            "feedback": settings.feedback,
            **({"context": settings.context} if settings.context else {}),
            **({"positions": settings.positions} if settings.positions else {}),
            **({"finished": settings.finished} if settings.finished else {}),
            "decisions": issued,
            "arms": arm_counts(settings, counts, totals),
        }
    )
