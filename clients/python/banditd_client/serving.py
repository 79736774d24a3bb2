"""Asking what to serve, one arm or a list, alone or in a batch, with a fallback if need be."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from numbers import Integral
from operator import itemgetter
from typing import Any, Generic, TypeVar

from banditd_client import fallbacks
from banditd_client.contexts import spelled_context
from banditd_client.core import BATCH_SECONDS, Call, Settled, listed_arms, refusal
from banditd_client.errors import ApiError, is_outage
from banditd_client.fields import given, spelled_id
from banditd_client.models import Choose, Decision, Rank

T = TypeVar("T")

PAGE_SECONDS = 0.5  # a page is waiting


@dataclass(frozen=True)
class Route(Generic[T]):
    path: str
    parse: Callable[[Any], T]
    from_fallback: Callable[[list[Decision]], T]


def _decision(document: Any) -> Decision:
    return Decision(
        decision_id=document["decision_id"],
        experiment=document["experiment"],
        arm=document["arm"],
        payload=document.get("payload"),
        propensity=document["propensity"],
        expires_at=datetime.fromisoformat(document["expires_at"]),
        repeat=document["repeat"],
        position=document.get("position"),
    )


CHOOSE = Route[Decision]("/choose", _decision, itemgetter(0))
RANK = Route[list[Decision]]("/rank", lambda answer: [*map(_decision, answer["decisions"])], list)


def one(route: Route[T], request: Choose | Rank, timeout: float | None) -> Call[T] | Settled[T]:
    prepared = _prepared(route, request)
    if isinstance(prepared, Settled):
        return prepared
    return Call(
        "POST",
        route.path,
        route.parse,
        prepared,
        repeatable=request.unit is not None,
        timeout=timeout,
        default_timeout=PAGE_SECONDS,
        fall_back=lambda error: _fallback(route, request, error),
    )


def batch(
    route: Route[T], requests: Iterable[Choose | Rank], timeout: float | None
) -> Call[list[T | ApiError]] | Settled[list[T | ApiError]]:
    items = [(request, _prepared(route, request)) for request in requests]
    sent = [request for request, prepared in items if not isinstance(prepared, Settled)]

    def in_order(answers: Iterable[T | ApiError]) -> list[T | ApiError]:
        rest = iter(answers)
        return [each.result if isinstance(each, Settled) else next(rest) for _, each in items]

    def parse(document: Any) -> list[T | ApiError]:
        answers = zip(sent, document["results"], strict=True)
        return in_order([_answered(route, request, answer) for request, answer in answers])

    def fall_back(error: Exception) -> list[T | ApiError] | None:
        covered = all(fallbacks.covers(request, error) for request in sent)
        if not (covered if sent else is_outage(error)):
            return None
        return in_order(map(route.from_fallback, fallbacks.decide(sent, error)))

    if items and not sent:
        return Settled(in_order([]))
    return Call(
        "POST",
        f"{route.path}/batch",
        parse,
        {"requests": [each for _, each in items if not isinstance(each, Settled)]},
        repeatable=all(request.unit is not None for request in sent),
        timeout=timeout,
        default_timeout=BATCH_SECONDS,
        fall_back=fall_back,
    )


def _prepared(route: Route[T], request: Choose | Rank) -> dict[str, Any] | Settled[T]:
    """The fields to send, or the fallback if they cannot be sent and it covers that."""
    fallbacks.check(request)
    try:
        fields = _fields(request)
        if request.fallback_on == "any_error":  # what is not JSON would fail the rest of a batch
            json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except Exception as error:
        if (fallback := _fallback(route, request, error)) is None:
            raise
        return Settled(fallback)
    return fields


def _fields(request: Choose | Rank) -> dict[str, Any]:
    unit = spelled_id("unit", request.unit)
    eligible = None if request.eligible is None else listed_arms("eligible", request.eligible)
    fields = {"experiment": request.experiment, "unit": unit, "eligible": eligible}
    fields["previous_unit"] = spelled_id("previous_unit", request.previous_unit)
    if isinstance(request, Rank):
        count: Any = request.count
        return given(fields | {"count": int(count) if isinstance(count, Integral) else count})
    return given(fields | {"context": spelled_context(request.context)})


def _answered(route: Route[T], request: Choose | Rank, item: Any) -> T | ApiError:
    if "error" not in item:
        return route.parse(item)
    error = refusal(item["error"])
    fallback = _fallback(route, request, error)
    return error if fallback is None else fallback  # an empty list is a fallback too


def _fallback(route: Route[T], request: Choose | Rank, error: Exception) -> T | None:
    if not fallbacks.covers(request, error):
        return None
    return route.from_fallback(fallbacks.decide([request], error)[0])
