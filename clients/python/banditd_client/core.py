"""The course of a call, with no I/O: its deadline, its retries and its fallback.

`Rules.steps` yields what to do next, a request or a pause, and is told what came of it. The two
clients differ only in how they wait.
"""

import json
import math
import random
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from banditd_client.errors import (
    BY_CODE,
    ApiError,
    BanditdError,
    ExperimentDamaged,
    NoAnswer,
    UnexpectedAnswer,
    Unreachable,
    is_outage,
    is_outage_status,
)

T = TypeVar("T")

BATCH_SECONDS = 5.0
FIRST_PAUSE = 0.05
LONGEST_BACKOFF = 2.0

_jitter = random.SystemRandom()  # leaves the application's seeded generator alone


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str
    path: str
    parse: Callable[[Any], "T | Call[T]"]  # gives the result, or the call for its next page
    body: Any = None
    repeatable: bool = False  # applying it twice is the same as applying it once
    timeout: float | None = None  # the caller's, for this call alone
    default_timeout: float | None = None  # None for management, which has the client's
    fall_back: Callable[[Exception], T | None] | None = None  # gives None to let it be raised
    raw: bool = False  # `parse` takes the `Response`, for its headers or a body of another kind
    if_match: str | None = None


@dataclass(frozen=True)
class Settled(Generic[T]):
    """A call whose result needs no request."""

    result: T


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    content: bytes | None
    deadline: float  # on the monotonic clock
    if_match: str | None = None


@dataclass(frozen=True)
class Response:
    status: int
    retry_after: float | None
    content: bytes
    headers: Mapping[bytes, bytes]  # names in lower case


Outcome = Response | Unreachable | NoAnswer
Steps = Generator[Request | float, Any, T]


@dataclass(frozen=True)
class Rules:
    timeout: float | None
    management_timeout: float
    retries: int

    def __post_init__(self) -> None:
        _check_timeout(self.timeout)
        _check_timeout(self.management_timeout)

    def steps(self, call: Call[T] | Settled[T]) -> Steps[T]:
        """Yield requests, each to be answered with its `Outcome`, and seconds to pause."""
        if isinstance(call, Settled):
            return call.result
        try:
            deadline = time.monotonic() + self._seconds(call)
            result = yield from self._attempts(call, deadline)
            while isinstance(result, Call):
                result = yield from self._attempts(result, deadline)
        except Exception as error:
            if call.fall_back and (fallback := call.fall_back(error)) is not None:
                return fallback
            raise
        return result

    def _seconds(self, call: Call[T]) -> float:
        _check_timeout(call.timeout)
        if call.default_timeout is None:
            return call.timeout or self.management_timeout
        return call.timeout or self.timeout or call.default_timeout

    def _attempts(self, call: Call[T], deadline: float) -> Steps[T | Call[T]]:
        content = None if call.body is None else json.dumps(call.body).encode()
        retries_left, backoff = self.retries, FIRST_PAUSE
        perhaps_applied: BanditdError | None = None
        while True:
            outcome = yield Request(call.method, call.path, content, deadline, call.if_match)
            try:
                return _read(call, outcome)
            except BanditdError as error:
                sent = not isinstance(error, Unreachable)
                lasting = not is_outage(error) or isinstance(error, ExperimentDamaged)
                if lasting or (sent and not call.repeatable):
                    raise
                if sent:
                    perhaps_applied = error
                asked = getattr(error, "retry_after", None) or 0
                pause = max(asked, _jitter.uniform(backoff / 2, backoff))
                if retries_left <= 0 or time.monotonic() + pause >= deadline:
                    if perhaps_applied and not sent:  # Unreachable would promise too much
                        raise perhaps_applied from error
                    raise
            yield pause
            retries_left, backoff = retries_left - 1, min(2 * backoff, LONGEST_BACKOFF)


def refusal(error: Any, status: int | None = None, retry_after: float | None = None) -> ApiError:
    """The exception for one of the agent's error objects."""
    code = error["code"]
    return BY_CODE.get(code, ApiError)(code, error["message"], status, retry_after)


def _read(call: Call[T], outcome: Outcome) -> T | Call[T]:
    if not isinstance(outcome, Response):
        raise outcome
    status = outcome.status
    try:
        if call.raw and status in (200, 201):
            return call.parse(outcome)
        document: Any = None if status == 204 else json.loads(outcome.content)
        if 200 <= status < 300:
            return call.parse(document)
        error = refusal(document["error"], status, outcome.retry_after)
    except (ValueError, LookupError, TypeError) as cause:
        message = (
            f"the answer to {call.method} {call.path} (HTTP {status}) is not a banditd "
            "agent's; check the URL and any proxy in between"
        )
        if status >= 300 and not is_outage_status(status):
            raise UnexpectedAnswer(message) from cause
        silence = NoAnswer(message)
        silence.retry_after = outcome.retry_after
        raise silence from cause
    raise error


def _check_timeout(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise ValueError(f"a timeout must be a positive number of seconds, not {seconds!r}")


def listed_arms(field: str, arms: Iterable[T]) -> list[T]:
    if isinstance(arms, str):
        raise TypeError(f"{field} must be a list of arms, not one string")
    return list(arms)
