"""The blocking client: sends the calls of `banditd_client.calls` over pooled connections."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, TypeVar

import httpx

from banditd_client import calls
from banditd_client.errors import ApiError, BanditdError, NoAnswer, Unreachable
from banditd_client.models import (
    Choose,
    Decision,
    Experiment,
    ExperimentSummary,
    Observation,
    Observe,
)

T = TypeVar("T")

NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class Client:
    """A connection to one agent. Make one and share it between threads.

    `timeout` bounds each wait on the network, in seconds. A failed request is sent again up to
    `retries` times, but only where that cannot count anything twice: a choose that may have
    reached the agent is never resent.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        key: str | None = None,
        timeout: float = 5.0,
        retries: int = 2,
    ) -> None:
        headers = {"Content-Type": "application/json"}
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):
                raise ValueError("the key must be printable ASCII")
            headers["Authorization"] = f"Bearer {key}"
        base = _base_url(url)
        self._address = f"{base.scheme}://{base.netloc.decode()}"  # no password in messages
        self._retries = retries
        self._http = httpx.Client(
            base_url=base,
            headers=headers,
            timeout=timeout,
            # A proxy from the environment cannot reach this machine's loopback.
            mounts={"all://127.0.0.1": None, "all://localhost": None},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def choose(self, experiment: str) -> Decision:
        """Ask which arm to serve."""
        return self._send(calls.choose(Choose(experiment)))

    def observe(self, decision_id: str, reward: float, *, arm: str | None = None) -> Observation:
        """Report a decision's reward, 0 or 1. `arm`, if given, must be the decision's arm."""
        return self._send(calls.observe(Observe(decision_id, reward, arm=arm)))

    def cancel(self, decision_id: str) -> Observation:
        """Withdraw a decision that was never shown."""
        return self._send(calls.observe(Observe(decision_id, cancel=True)))

    def choose_batch(self, requests: Iterable[Choose]) -> list[Decision | ApiError]:
        """Up to 1,000 chooses, answered in order. A failed item is returned, not raised."""
        return self._send(calls.choose_batch(requests))

    def observe_batch(self, requests: Iterable[Observe]) -> list[Observation | ApiError]:
        """Up to 1,000 observes, answered in order. A failed item is returned, not raised."""
        return self._send(calls.observe_batch(requests))

    def create_experiment(
        self, /, name: str, arms: Iterable[str | Mapping[str, Any]], **settings: Any
    ) -> Experiment:
        """Create an experiment. `settings` are the other fields of `POST /experiments`."""
        if isinstance(arms, str):
            raise TypeError("arms must be a list of arms, not one string")
        return self._send(calls.create_experiment({"name": name, "arms": list(arms), **settings}))

    def get_experiment(self, name: str) -> Experiment:
        """The settings, and each arm's counts and posterior."""
        return self._send(calls.get_experiment(name))

    def list_experiments(self, prefix: str = "") -> Iterator[ExperimentSummary]:
        """Every experiment whose name starts with `prefix`, fetched a page at a time."""
        cursor = None
        while True:
            page, cursor = self._send(calls.list_experiments(prefix, cursor))
            yield from page
            if not cursor:
                return

    def update_experiment(self, name: str, /, **changes: Any) -> Experiment:
        """Change the fields given and keep all counts. `None` clears a setting."""
        return self._send(calls.update_experiment(name, changes))

    def delete_experiment(self, name: str) -> None:
        """Delete an experiment and its counts. Its decision ids never work again."""
        self._send(calls.delete_experiment(name))

    def _send(self, call: calls.Call[T]) -> T:
        retries_made = 0
        while True:
            try:
                return self._send_once(call)
            except BanditdError as error:
                pause = call.pause_before_retry(error, retries_made)
                if pause is None or retries_made >= self._retries:
                    raise
            time.sleep(pause)
            retries_made += 1

    def _send_once(self, call: calls.Call[T]) -> T:
        try:
            response = self._http.request(call.method, call.path, content=call.content())
        except NEVER_SENT as cause:
            raise Unreachable(f"cannot reach the agent at {self._address}: {cause}") from cause
        except httpx.RequestError as cause:
            raise NoAnswer(f"no answer from the agent at {self._address}: {cause}") from cause
        return call.read(response.status_code, response.headers, response.content)


def _base_url(url: str) -> httpx.URL:
    remedy = "the agent's URL must look like http://127.0.0.1:8000"
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL as cause:
        raise ValueError(f"{remedy}: {cause}") from cause
    if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
        raise ValueError(remedy)
    return base
