"""Hands each choose, rank and observe to its experiment's queue."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from agent.decisions.choose import Chooser
from agent.decisions.deadlines import Deadlines
from agent.decisions.group_commit import MOST_WAITING, GroupCommit
from agent.decisions.lone import Starter
from agent.decisions.observe import observe, unknown
from agent.decisions.weighing import Weigher
from agent.learning.followers import Followers
from agent.model.capacity import Capacity
from agent.model.decision_id import experiment_of
from agent.model.errors import ApiError
from agent.schemas.decisions import Choose, Decision, Observation, Observe, Rank, Ranked
from agent.store.experiment import MOST_REMEMBERED, ExperimentStore
from agent.store.store import Store

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Queues:
    """Where one experiment's requests wait in this worker.

    Among thousands of experiments, a request finds all that is its own out of the processor's
    cache. So these classes have slots, which keep an object in one piece.
    """

    __slots__ = ("chooses", "observes", "stored")

    def __init__(
        self, stored: ExperimentStore, worker: "Dispatcher", on_idle: Callable[[], None]
    ) -> None:
        self.stored = stored
        models, limits = (worker.followers, worker.weigher), (worker.room, worker.deadlines)
        chooser, observer = Chooser(stored, *models), partial(observe, stored, *models)
        starter = Starter(stored, chooser, *models)
        self.chooses = GroupCommit(chooser.choose, stored.link, *limits, on_idle, starter.choose)
        self.observes = GroupCommit(observer, stored.link, *limits, on_idle, starter.observe)


class Dispatcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.queues: dict[str, Queues] = {}
        self.followers = Followers(store)
        self.weigher = Weigher()
        self.room, self.deadlines = Capacity(MOST_WAITING), Deadlines()

    def choose(self, requests: list[Choose]) -> Awaitable[Sequence[Decision | ApiError]]:
        return self._issue(requests)

    def rank(self, requests: list[Rank]) -> Awaitable[Sequence[Ranked | ApiError]]:
        return self._issue(list(requests))

    def _issue(self, requests: list[Choose]) -> Awaitable[Sequence[Any]]:
        """One queue takes both, and gives each request its own kind of answer."""
        if len(requests) == 1:
            return self._choose_in(requests[0].experiment, requests)
        return _scatter([request.experiment for request in requests], requests, self._choose_in)

    def observe(self, requests: list[Observe]) -> Awaitable[Sequence[Observation | ApiError]]:
        if len(requests) == 1:
            return self._observe_in(_home(requests[0]), requests)
        return _scatter(list(map(_home, requests)), requests, self._observe_in)

    def _choose_in(self, name: str, requests: list[Choose]) -> Awaitable[Sequence[Any]]:
        return self._queues(name).chooses.submit(requests)

    def _observe_in(
        self, name: str, requests: list[Observe]
    ) -> Awaitable[Sequence[Observation | ApiError]]:
        if name:
            return self._queues(name).observes.submit(requests)
        refused: asyncio.Future[Sequence[ApiError]] = asyncio.Future()
        refused.set_result([unknown(request) for request in requests])
        return refused

    def _queues(self, name: str) -> Queues:
        queues = self.queues.get(name)
        if queues is None:
            if len(self.queues) >= MOST_REMEMBERED:
                del self.queues[next(iter(self.queues))]
            on_idle = partial(self._forget_if_unknown, name)
            queues = self.queues[name] = Queues(self._store.experiment(name), self, on_idle)
        return queues

    def _forget_if_unknown(self, name: str) -> None:
        queues = self.queues.get(name)
        if queues and queues.stored.view is None:
            del self.queues[name]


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
