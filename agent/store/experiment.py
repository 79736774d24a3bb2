"""One experiment in the store: a typed method for each script, and the worker's latest view."""

import logging
import os
import time
from collections.abc import Awaitable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from agent.model import events
from agent.model.errors import ApiError, Unreadable, damaged, newer_format, unknown_experiment
from agent.model.events import Entry, Event
from agent.model.experiment import Experiment
from agent.model.guardrails import Measure
from agent.model.record import Record
from agent.model.snapshot import Guard, Snapshot
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.store import formats, search
from agent.store.groups import Issue, Settlement
from agent.store.keys import shard_of
from agent.store.lone import DONE, UNFIT, UNUSUAL, Lone, in_full, time_and_snapshot
from agent.store.overview import Overview, read_record
from agent.store.queues import Queue, Queues
from agent.store.redis.link import BadData, Link, Sent
from agent.store.redis.pipe import Argument
from agent.store.scripts import Scripts

log = logging.getLogger("banditd")

MOST_REMEMBERED = 20_000  # experiments, in one worker


class News(NamedTuple):
    """Events. The watcher's come with its memory, and are written only if that is still `known`."""

    events: Sequence[Event] = ()
    known: bytes = b""
    memory: bytes = b""


NO_NEWS = News()


class Leaver(NamedTuple):
    """An arm that a save removes."""

    row: int
    seat: int
    name: str


class Reply(NamedTuple):
    status: bytes
    result: Any
    view: View  # the one to go on with


class LogPage(NamedTuple):
    """Positions count an experiment's decisions from 0."""

    oldest: int  # the first that the cap has left
    end: int  # one past the newest
    start: int  # that of `rows[0]`
    # Each is a ticket, an `Outcome` (OPEN even past the window), and any total, context and label.
    rows: list[bytes]
    names: Sequence[bytes] = ()  # once arms have been removed: for each row of one, its name


class ExperimentStore:
    """`view` is only a guess, which each script checks. While it has one, it is `remembered`."""

    __slots__ = (
        "_clock_offset",
        "_key",
        "_queues",
        "_remembered",
        "_scripts",
        "_shard",
        "link",
        "lone",
        "name",
        "view",
    )

    def __init__(
        self,
        name: str,
        key: str,
        link: Link,
        scripts: Scripts,
        remembered: "dict[str, ExperimentStore]",
        queues: Queues,
    ) -> None:
        self.name, self.link = name, link
        self.view: View | None = None
        self._key, self._scripts, self._remembered = key, scripts, remembered
        self._queues, self._shard = queues, shard_of(name)
        self._clock_offset = 0.0
        self.lone: Lone | None = None  # if the view's settings allow that script

    def now(self) -> int:
        """Our best guess at the store's clock, in milliseconds."""
        return int(time.monotonic() * 1000 + self._clock_offset)

    def choose(self, view: View, issue: Issue, *of_context: Argument) -> Awaitable[Reply]:
        packed = self.lone and view is self.view and self.lone.choose(view.guard, issue)
        return self._write(view, "choose", (*issue, *of_context), packed or None)

    def learn(self, view: View, *arguments: Argument) -> Awaitable[Reply]:
        return self._run_with(view, "learn", *arguments)

    def observe(self, view: View, settlement: Settlement) -> Awaitable[Reply]:
        packed = self.lone and view is self.view and self.lone.observe(view.guard, settlement)
        return self._write(view, "observe", settlement, packed or None)

    def start(self, packed: bytes) -> Sent | None:
        """Send a call of lone.lua with no coroutine to wait for it. `if_done` reads the reply."""
        return self.link.start(self._scripts["lone"], self._key, packed)

    def if_done(self, view: View, sent: Sent) -> bytes | None:
        """The reply, if it is plain success. For any other the call needs `resume`."""
        short = sent.result()
        if type(short) is not bytes or short[0] != DONE:
            return None
        self._queues.touched["due"].add(self._shard)
        now, snapshot = time_and_snapshot(short, view.snapshot.revision)
        self._clock_offset = now - time.monotonic() * 1000
        if snapshot:
            self._learn(view, now, *snapshot)
        return short

    def resume(
        self, view: View, group: Issue | Settlement, packed: bytes, sent: Sent
    ) -> Awaitable[Reply]:
        """`choose` or `observe`, whose first attempt was `start`."""
        script = "choose" if isinstance(group, Issue) else "observe"
        return self._write(view, script, group, packed, sent)

    def observe_amounts(
        self, view: View, reports: bytes, claims: bytes, unmatched: int, doubtful: int
    ) -> Awaitable[Reply]:
        return self._write(view, "observe_amounts", (reports, claims, unmatched, doubtful))

    def observe_harms(
        self, view: View, reports: bytes, claims: bytes, measure: Measure
    ) -> Awaitable[Reply]:
        about = measure.id, measure.steps.cap, repr(measure.tolerance)
        return self._write(view, "observe_harms", (reports, claims, *about))

    def recall(self, view: View, digests: bytes, choosing: bool, dominant: int) -> Awaitable[Reply]:
        return self._run_with(view, "recall", digests, int(choosing), dominant)

    def hand_over(self, view: View, pairs: bytes, unit_ids: bytes) -> Awaitable[Reply]:
        return self._run_with(view, "hand_over", pairs, unit_ids)

    async def read(self) -> View:
        return (await self._run_with(self.view, "read")).view

    async def inspect(self) -> tuple[View, Statistics]:
        _, result, view = await self._run_with(self.view, "inspect")
        try:
            return view, Statistics.parse(result, view.experiment, view.counts)
        except (ValueError, LookupError):
            raise damaged(self.name, "its verdict, lift, harms or history is incomplete") from None

    async def read_log(self, position: int, count: int) -> tuple[View, LogPage]:
        _, result, view = await self._run_with(self.view, "read_log", position, count)
        return view, LogPage(*result)

    async def overview(self, most_bytes: int | None = None) -> Overview | None:
        """None if its record is longer than that. It is not remembered: a list visits them all."""
        known = self.view
        revision = known.snapshot.revision if known else b""
        status, *result = await self.run("overview", revision, most_bytes or "")
        if status == b"large":
            return None
        text, *rest = result
        return Overview(self.name, text or (known.experiment.record if known else b""), *rest)

    async def save(
        self,
        record: Record,
        expected: bytes,
        news: News = NO_NEWS,
        resumed: Sequence[int] = (),
        leaving: Sequence[Leaver] = (),
    ) -> bool:
        """Write the record and its news if the revision is `expected`, empty for a new name."""
        revision = os.urandom(8).hex()  # not a counter: those repeat after a rollback
        stored = formats.encode(record), formats.format_of(record)
        rules = chain.from_iterable(formats.rules(record).items())
        arms = " ".join(map(str, resumed)), "\n".join(" ".join(map(str, k)) for k in leaving)
        rest = *self._packed(news), *arms, search.about(record.settings), *rules
        try:
            reply = await self.run("save", expected, revision, *stored, *rest)
        finally:
            self._touch("urgent" if record.settings.acts else "due", "outbox")
        return bool(reply[0] == b"ok")

    async def announce(self, revision: bytes, news: News) -> bool:
        """False if the settings or the watcher's memory have changed."""
        try:
            return bool((await self.run("announce", revision, *self._packed(news)))[0] == b"ok")
        finally:
            self._touch("outbox")

    async def release(self, queue: Queue, progress: bytes, seen_at: int, pause: float) -> None:
        """End a look. If there is more to see, the next is due after `pause` seconds."""
        await self.run("release", queue, progress, seen_at, int(1000 * pause))

    async def events(self) -> list[Entry]:
        _, incarnation, lines = await self.run("read_journal")
        try:
            entries = list(map(Entry.parse, lines))
        except ValueError:
            raise damaged(self.name, "its events cannot be read") from None
        return [entry for entry in entries if entry.owner == incarnation.decode()]

    async def delete(self) -> None:
        """In two steps, so that a resend cannot remove a new experiment of the same name."""
        try:
            _, incarnation = await self.run("identify")
        except ApiError as error:
            if error.code == "unknown_experiment":
                # This may be a retry, and the replicas may not know yet.
                await self.run("delete", "")
            raise
        await self.run("delete", incarnation)
        self._forget()

    async def delete_at(self, view: View) -> bool:
        """False if the view's settings are no longer the stored ones."""
        reply = await self.run("delete", view.experiment.record.incarnation, view.snapshot.revision)
        self._forget()
        return bool(reply[0] == b"ok")

    async def run(self, script: str, *arguments: Argument, sent: Sent | None = None) -> list[Any]:
        """A script's reply, unless it says that the experiment cannot be used."""
        while True:
            try:
                reply = await self.link.run(self._scripts[script], self._key, *arguments, sent=sent)
            except BadData as error:
                log.info("%s.lua failed on '%s': %s", script, self.name, error.reply)
                reply = [b"damaged", b"one of its keys holds something that banditd never stores"]
            match reply[0]:
                case b"again":  # the script spent this call on what had come due
                    sent = None
                    continue
                case b"unknown":
                    refusal = unknown_experiment(self.name)
                case b"newer":
                    refusal = newer_format(self.name)
                case b"damaged":
                    refusal = damaged(self.name, reply[1].decode())
                case _:
                    return reply
            self._forget()
            raise refusal

    def _packed(self, news: News) -> tuple[Argument, ...]:
        return (
            events.packed(self.name, news.events),
            news.known,
            news.memory,
            int(self._queues.posts),
        )

    def _touch(self, *queues: Queue) -> None:
        for queue in queues:
            self._queues.touched[queue].add(self._shard)

    async def _write(
        self,
        view: View,
        script: str,
        arguments: Sequence[Argument],
        packed: bytes | None = None,
        sent: Sent | None = None,
    ) -> Reply:
        """Run a script that may put the experiment on the watcher's agenda.

        `packed` is the same call for lone.lua, which is tried first, and may have been `sent`.
        """
        short = (await self.run("lone", packed, sent=sent))[0] if packed else UNUSUAL
        if short == UNFIT:
            self.lone = None
        if short in (UNUSUAL, UNFIT):
            reply = await self.run(script, *view.guard, *arguments)
        else:
            reply = in_full(short, view.snapshot.revision, is_choose=script == "choose")
        self._queues.touched["urgent" if view.experiment.acts else "due"].add(self._shard)
        return self._taken_in(view, reply)

    async def _run_with(self, view: View | None, script: str, *arguments: Argument) -> Reply:
        """Run a script that is guarded by a view."""
        guard = view.guard if view else Guard()
        return self._taken_in(view, await self.run(script, *guard, *arguments))

    def _taken_in(self, view: View | None, reply: list[Any]) -> Reply:
        """Learn from what a guarded script has sent back."""
        if len(reply) > 1:
            self._clock_offset = reply[1] - time.monotonic() * 1000
        if len(reply) > 3:
            view = self._learn(view, reply[1], *reply[3])
        assert view is not None  # an empty guard always gets a snapshot
        return Reply(reply[0], reply[2] if len(reply) > 2 else b"", view)

    def _learn(self, old: View | None, now: int, revision: bytes, text: bytes, *rest: Any) -> View:
        try:
            known = old and old.snapshot.revision == revision
            experiment = (
                old.experiment if old and known else Experiment(read_record(self.name, text))
            )
            view = View(experiment, Snapshot(now, revision, *rest))
        except Unreadable:
            self._forget()
            raise
        except (ValueError, LookupError):
            self._forget()
            raise damaged(self.name, "its sums do not fit its settings") from None
        if self.view is None:
            if len(self._remembered) >= MOST_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
            self._remembered[self.name] = self
        if self.view is None or self.view.snapshot.revision != revision:
            # fakeredis's Lua has no `struct`.
            self.lone = None if self.link.in_memory else Lone.of(experiment.record)
        self.view = view
        return view

    def _forget(self) -> None:
        self.view = None
        self._remembered.pop(self.name, None)
