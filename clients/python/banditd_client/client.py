"""The two clients: each call is written once, and driven by blocking or by awaiting."""

import asyncio
import functools
import inspect
import os
import time
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from banditd_client import decision_calls, experiment_calls
from banditd_client.core import Call, Request, Rules, Settled
from banditd_client.endpoint import Endpoint
from banditd_client.pools import AsyncPool, Pool

P = ParamSpec("P")
T = TypeVar("T")


class _Settings:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        key: str | None = None,
        timeout: float | None = None,
        management_timeout: float = 30.0,
        retries: int = 2,
        max_connections: int = 32,
    ) -> None:
        """Timeouts are deadlines in seconds for a whole call, retries included.

        `timeout` replaces the defaults of choose and rank (0.5), observe (2) and the batches (5).
        A request is sent again up to `retries` times, but only where that counts nothing twice.
        """
        if max_connections < 1:
            raise ValueError("max_connections must be at least 1")
        self._endpoint = Endpoint(url, key)
        self._rules = Rules(timeout, management_timeout, retries)
        self._size = max_connections
        # A connection belongs to the process, or the event loop, that opened it.
        self._by_process: dict[int, Pool] = {}
        self._by_loop: dict[asyncio.AbstractEventLoop, AsyncPool] = {}


def _describe(method: Any, build: Callable[..., Any]) -> None:
    """Let `help`, and `mock.create_autospec`, see the call's own name, text and parameters."""
    functools.update_wrapper(method, build)
    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = inspect.Signature([this, *inspect.signature(build).parameters.values()])


def _blocking(build: Callable[P, Call[T] | Settled[T]]) -> "Callable[Concatenate[Client, P], T]":
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, outcome = self._rules.steps(build(*args, **kwargs)), None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as finished:
                result: T = finished.value
                return result
            if isinstance(step, Request):
                outcome = self._pool().send(step)
            else:
                time.sleep(step)

    _describe(method, build)
    return method


def _awaiting(
    build: Callable[P, Call[T] | Settled[T]],
) -> "Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]":
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, outcome = self._rules.steps(build(*args, **kwargs)), None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as finished:
                result: T = finished.value
                return result
            if isinstance(step, Request):
                outcome = await self._pool().send(step)
            else:
                await asyncio.sleep(step)

    _describe(method, build)
    return method


class Client(_Settings):
    """Connections to one agent. Make one and share it between threads; it survives a fork."""

    choose = _blocking(decision_calls.choose)
    rank = _blocking(decision_calls.rank)
    observe = _blocking(decision_calls.observe)
    cancel = _blocking(decision_calls.cancel)
    choose_batch = _blocking(decision_calls.choose_batch)
    rank_batch = _blocking(decision_calls.rank_batch)
    observe_batch = _blocking(decision_calls.observe_batch)
    create_experiment = _blocking(experiment_calls.create_experiment)
    get_experiment = _blocking(experiment_calls.get_experiment)
    list_experiments = _blocking(experiment_calls.list_experiments)
    get_history = _blocking(experiment_calls.get_history)
    events = _blocking(experiment_calls.events)
    explain = _blocking(experiment_calls.explain)
    get_segments = _blocking(experiment_calls.get_segments)
    read_log = _blocking(experiment_calls.read_log)
    update_experiment = _blocking(experiment_calls.update_experiment)
    delete_experiment = _blocking(experiment_calls.delete_experiment)
    erase_unit = _blocking(experiment_calls.erase_unit)
    _backup = _blocking(experiment_calls.backup_step)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close this process's connections."""
        if pool := self._by_process.pop(os.getpid(), None):
            pool.close()

    def _pool(self) -> Pool:
        # A parent's pool is never touched: its locks may have been held at the fork.
        pools, pid = self._by_process, os.getpid()
        return pools.get(pid) or pools.setdefault(pid, Pool(self._endpoint, self._size))


class AsyncClient(_Settings):
    """`Client` for asyncio. Make one and share it between tasks."""

    choose = _awaiting(decision_calls.choose)
    rank = _awaiting(decision_calls.rank)
    observe = _awaiting(decision_calls.observe)
    cancel = _awaiting(decision_calls.cancel)
    choose_batch = _awaiting(decision_calls.choose_batch)
    rank_batch = _awaiting(decision_calls.rank_batch)
    observe_batch = _awaiting(decision_calls.observe_batch)
    create_experiment = _awaiting(experiment_calls.create_experiment)
    get_experiment = _awaiting(experiment_calls.get_experiment)
    list_experiments = _awaiting(experiment_calls.list_experiments)
    get_history = _awaiting(experiment_calls.get_history)
    events = _awaiting(experiment_calls.events)
    explain = _awaiting(experiment_calls.explain)
    get_segments = _awaiting(experiment_calls.get_segments)
    read_log = _awaiting(experiment_calls.read_log)
    update_experiment = _awaiting(experiment_calls.update_experiment)
    delete_experiment = _awaiting(experiment_calls.delete_experiment)
    erase_unit = _awaiting(experiment_calls.erase_unit)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close the running event loop's connections."""
        if pool := self._by_loop.pop(asyncio.get_running_loop(), None):
            await pool.close()

    def _pool(self) -> AsyncPool:
        pools, loop = self._by_loop, asyncio.get_running_loop()
        if loop not in pools:
            for other in list(pools):
                if other.is_closed():
                    pools.pop(other, None)
            pools[loop] = AsyncPool(self._endpoint, self._size)
        return pools[loop]
