"""Looking at one experiment, and writing what comes of it in one step."""

import asyncio
from typing import NamedTuple

from agent.experiments import changes, lifecycle
from agent.experiments.revising import revised
from agent.model.events import AGENT
from agent.model.memory import Memory
from agent.model.record import Record
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.store.experiment import ExperimentStore, News
from agent.watching.announcing import announce_verdict, announce_warnings
from agent.watching.forgetting import follow_shifts
from agent.watching.guarding import guard
from agent.watching.look import Look
from agent.watching.racing import race


class Outcome(NamedTuple):
    record: Record | None  # if it is to change
    news: News | None


def concluded(view: View, statistics: Statistics) -> Outcome:
    look, record = Look(view, statistics), None
    # One act at a time: it outdates what the others would go by, and another look follows.
    for act in (guard, race, follow_shifts):
        if not look.has_acted:
            act(look)
    if look.has_acted:
        record = revised(view, statistics, look.settings, look.course)
        look.events += changes.changed(look.settings, record, AGENT)  # arms may return
    else:
        announce_verdict(look)
        announce_warnings(look)
    memory = look.memory
    if look.events:
        memory.last_event = look.events[-1].id
    if not record and memory == Memory.of(statistics.memory, memory.incarnation):
        return Outcome(None, None)
    return Outcome(record, News(look.events, statistics.memory, memory.model_dump_json().encode()))


async def look_at(stored: ExperimentStore) -> tuple[bytes, int]:
    """The progress that it saw, and when. If that is out of date, another look is needed."""
    async with stored.link.in_time():
        view, statistics = await lifecycle.inspect(stored)
    record, news = await asyncio.to_thread(concluded, view, statistics)
    revision, is_written = view.snapshot.revision, True
    async with stored.link.in_time():
        if record and news:
            is_written = await lifecycle.save(stored, view, record, news)
        elif news:
            is_written = await stored.announce(revision, news)
    return statistics.progress if is_written else b"outdated", view.snapshot.now
