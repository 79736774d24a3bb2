"""What the agent does, apart from HTTP: route each request to its experiment, and manage them."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from agent.decisions.choose import Chooser
from agent.decisions.group_commit import MOST_WAITING, GroupCommit
from agent.decisions.observe import Observer, unknown
from agent.model.capacity import Allowance
from agent.model.decision_id import experiment_of
from agent.model.errors import ApiError, unknown_experiment
from agent.model.experiment import Record
from agent.model.snapshot import Fading, Guard, Reply
from agent.model.statistics import LogPage, Records
from agent.model.view import View
from agent.schemas.decisions import Choose, Decision, Observation, Observe
from agent.schemas.fields import Strict
from agent.schemas.settings import Settings
from agent.store.experiment import Mirror
from agent.store.store import Store

MOST_DESKS = 20_000  # experiments that a worker remembers

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Desk:
    """Where one experiment's requests queue in this worker."""

    def __init__(self, mirror: Mirror, room: Allowance, on_idle: Callable[[], None]) -> None:
        self.mirror = mirror
        self.chooses = GroupCommit(Chooser(mirror).commit, mirror.store.link, room, on_idle)
        self.observes = GroupCommit(Observer(mirror).commit, mirror.store.link, room, on_idle)


class Service:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.desks: dict[str, Desk] = {}
        self.room = Allowance(MOST_WAITING)

    def choose(self, requests: list[Choose]) -> Awaitable[Sequence[Decision | ApiError]]:
        if len(requests) == 1:
            return self._choose_in(requests[0].experiment, requests)
        return _scatter([request.experiment for request in requests], requests, self._choose_in)

    def observe(self, requests: list[Observe]) -> Awaitable[Sequence[Observation | ApiError]]:
        if len(requests) == 1:
            return self._observe_in(_home(requests[0]), requests)
        return _scatter(list(map(_home, requests)), requests, self._observe_in)

    async def create(self, settings: Settings) -> tuple[View, Records]:
        async with self.store.link.in_time():
            if not await self._save(Record(settings=settings), expected=b""):
                raise ApiError(
                    "experiment_exists",
                    f"name: '{settings.name}' exists; change it with PATCH, or pick another name",
                )
            return await self._inspect(settings.name)

    async def inspect(self, name: str) -> tuple[View, Records]:
        async with self.store.link.in_time():
            return await self._inspect(name)

    async def read_log(self, name: str, position: int, count: int) -> tuple[View, LogPage]:
        async with self.store.link.in_time():
            result, view = await self._ask(
                name, lambda name, guard: self.store.read_log(name, guard, position, count)
            )
        return view, LogPage(*result)

    async def update(self, name: str, patch: Strict) -> tuple[View, Records]:
        async with self.store.link.in_time():
            while True:
                view = await self._read(name)
                settings = view.experiment.settings.changed_by(patch)
                record = view.experiment.record.revised(
                    settings, Fading.parse(view.snapshot.fading)
                )
                if await self._save(record, expected=view.snapshot.revision):
                    return await self._inspect(name)

    async def delete(self, name: str) -> None:
        async with self.store.link.in_time():
            view = await self._read_if_there(name)
            # Also when it is gone: this may be a retry, and the replicas may not know yet.
            await self.store.delete(name, view.experiment.record.incarnation if view else "")
        if view is None:
            raise unknown_experiment(name)
        self.desks.pop(name, None)

    async def page(self, prefix: str, after: str, limit: int) -> tuple[list[View], str | None]:
        """Up to `limit` experiments, and the name to go on after if there are more."""
        async with self.store.link.in_time():
            names = await self.store.names(prefix, after, limit + 1)
            views = await asyncio.gather(*map(self._read_if_there, names[:limit]))
        return [view for view in views if view], names[limit - 1] if len(names) > limit else None

    def _choose_in(
        self, name: str, requests: list[Choose]
    ) -> Awaitable[Sequence[Decision | ApiError]]:
        return self._desk(name).chooses.submit(requests)

    def _observe_in(
        self, name: str, requests: list[Observe]
    ) -> Awaitable[Sequence[Observation | ApiError]]:
        if name:
            return self._desk(name).observes.submit(requests)
        refused: asyncio.Future[Sequence[ApiError]] = asyncio.Future()
        refused.set_result([unknown(request) for request in requests])
        return refused

    async def _save(self, record: Record, expected: bytes) -> bool:
        name = record.settings.name
        return await self.store.save(name, expected, record.model_dump_json(), record.rules())

    async def _read(self, name: str) -> View:
        _, view = await self._ask(name, self.store.read)
        return view

    async def _inspect(self, name: str) -> tuple[View, Records]:
        result, view = await self._ask(name, self.store.inspect)
        return view, Records.parse(result, len(view.experiment.arms))

    async def _ask(
        self, name: str, script: Callable[[str, Guard], Awaitable[Reply]]
    ) -> tuple[Any, View]:
        mirror = self._desk(name).mirror
        known = mirror.view
        try:
            reply, view = await mirror.ask(script(name, known.guard if known else Guard()), known)
            return reply.result, view
        finally:
            self._forget_if_unknown(name)

    async def _read_if_there(self, name: str) -> View | None:
        try:
            return await self._read(name)
        except ApiError as error:
            if error.code != "unknown_experiment":
                raise
            return None

    def _desk(self, name: str) -> Desk:
        desk = self.desks.get(name)
        if desk is None:
            if len(self.desks) >= MOST_DESKS:
                del self.desks[next(iter(self.desks))]
            desk = Desk(Mirror(self.store, name), self.room, lambda: self._forget_if_unknown(name))
            self.desks[name] = desk
        return desk

    def _forget_if_unknown(self, name: str) -> None:
        desk = self.desks.get(name)
        if desk and desk.mirror.view is None:
            del self.desks[name]


def _home(request: Observe) -> str:
    """The experiment that an observe is for, or nothing if its id names none."""
    return request.experiment or experiment_of(request.decision_id or "") or ""


def _scatter(
    names: list[str],
    requests: list[Request],
    submit: Callable[[str, list[Request]], Awaitable[Sequence[Answer]]],
) -> Awaitable[Sequence[Answer]]:
    """Hand each experiment its requests at once, and put the answers back in order."""
    if len(set(names)) == 1:
        return submit(names[0], requests)
    parts = defaultdict(list)
    for name, request in zip(names, requests, strict=True):
        parts[name].append(request)
    pending = {name: submit(name, part) for name, part in parts.items()}

    async def gather() -> list[Answer]:
        answers = {name: iter(await part) for name, part in pending.items()}
        return [next(answers[name]) for name in names]

    return gather()
