"""The client without its I/O: each request, how to read its answer, and when it may be resent."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from banditd_client.errors import (
    BY_CODE,
    ApiError,
    BanditdError,
    NoAnswer,
    UnknownExperiment,
    Unreachable,
)
from banditd_client.models import (
    Choose,
    Decision,
    Experiment,
    ExperimentSummary,
    Observation,
    Observe,
)

T = TypeVar("T")

FIRST_PAUSE = 0.05
LONGEST_PAUSE = 2.0


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str
    path: str
    parse: Callable[[Any], T]
    body: Mapping[str, Any] | None = None
    repeatable: bool = False  # applying it twice is the same as applying it once

    def content(self) -> bytes | None:
        return None if self.body is None else json.dumps(self.body).encode()

    def read(self, status: int, headers: Mapping[str, str], content: bytes) -> T:
        """Return the result that a response holds, or raise its error."""
        try:
            document: Any = None if status == 204 else json.loads(content)
            if 200 <= status < 300:
                return self.parse(document)
            wait = headers.get("retry-after", "")
            error = _error(document["error"], status, float(wait) if wait.isdecimal() else None)
        except (ValueError, LookupError, TypeError) as cause:
            raise NoAnswer(
                f"the answer to {self.method} {self.path} (HTTP {status}) is not a banditd "
                "agent's; check the URL and any proxy in between"
            ) from cause
        raise error

    def pause_before_retry(self, error: BanditdError, retries_made: int) -> float | None:
        """Seconds to wait before sending again, or None if that is unsafe or useless."""
        backoff = min(FIRST_PAUSE * 2.0**retries_made, LONGEST_PAUSE)
        if isinstance(error, Unreachable) or (self.repeatable and isinstance(error, NoAnswer)):
            return backoff
        if self.repeatable and isinstance(error, ApiError) and error.status == 503:
            pause = max(backoff, error.retry_after or 0)
            return pause if pause <= LONGEST_PAUSE else None
        return None


def choose(request: Choose) -> Call[Decision]:
    return Call("POST", "/choose", _decision, _fields(request))


def observe(request: Observe) -> Call[Observation]:
    return Call("POST", "/observe", _observation, _fields(request), repeatable=True)


def choose_batch(requests: Iterable[Choose]) -> Call[list[Decision | ApiError]]:
    body = {"requests": [_fields(request) for request in requests]}
    return Call("POST", "/choose/batch", _each(_decision), body)


def observe_batch(requests: Iterable[Observe]) -> Call[list[Observation | ApiError]]:
    body = {"requests": [_fields(request) for request in requests]}
    return Call("POST", "/observe/batch", _each(_observation), body, repeatable=True)


def create_experiment(body: Mapping[str, Any]) -> Call[Experiment]:
    return Call("POST", "/experiments", _experiment, body)


def get_experiment(name: str) -> Call[Experiment]:
    return Call("GET", _path(name), _experiment, repeatable=True)


def list_experiments(
    prefix: str, cursor: str | None
) -> Call[tuple[list[ExperimentSummary], str | None]]:
    query = {key: value for key, value in [("prefix", prefix), ("cursor", cursor)] if value}
    return Call(
        "GET",
        f"/experiments?{urlencode(query, errors='replace')}" if query else "/experiments",
        lambda page: (page["experiments"], page["next_cursor"]),
        repeatable=True,
    )


def update_experiment(name: str, changes: Mapping[str, Any]) -> Call[Experiment]:
    # Not repeatable: a second copy could undo a change that someone made in between.
    return Call("PATCH", _path(name), _experiment, changes)


def delete_experiment(name: str) -> Call[None]:
    # Not repeatable: the name may have been used again in between.
    return Call("DELETE", _path(name), lambda _: None)


def _path(name: str) -> str:
    # Even quoted, these would reach another route.
    if "/" in name or name in ("", ".", ".."):
        raise UnknownExperiment("unknown_experiment", f"no experiment can be named {name!r}")
    return f"/experiments/{quote(name, errors='replace')}"


def _fields(request: Choose | Observe) -> dict[str, Any]:
    """Leave out what is unset. A reward of `False` is set: it is a 0."""
    fields = {name: value for name, value in vars(request).items() if value is not None}
    if not fields.get("cancel"):
        fields.pop("cancel", None)
    return fields


def _decision(document: Any) -> Decision:
    return Decision(
        decision_id=document["decision_id"],
        experiment=document["experiment"],
        arm=document["arm"],
        payload=document.get("payload"),
        propensity=document["propensity"],
        expires_at=datetime.fromisoformat(document["expires_at"]),
        repeat=document["repeat"],
    )


def _observation(document: Any) -> Observation:
    return Observation(
        experiment=document["experiment"], arm=document["arm"], status=document["status"]
    )


def _experiment(document: Any) -> Experiment:
    if "arms" not in document:
        raise KeyError("arms")
    state: Experiment = document
    return state


def _error(error: Any, status: int | None = None, retry_after: float | None = None) -> ApiError:
    code = error["code"]
    return BY_CODE.get(code, ApiError)(code, error["message"], status, retry_after)


def _each(parse: Callable[[Any], T]) -> Callable[[Any], list[T | ApiError]]:
    return lambda document: [
        _error(item["error"]) if "error" in item else parse(item) for item in document["results"]
    ]
