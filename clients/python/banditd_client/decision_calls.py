"""The clients' methods on decisions: each one's request, and how to read its answer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, SupportsFloat

from banditd_client import fallbacks, serving
from banditd_client.contexts import Context
from banditd_client.core import BATCH_SECONDS, Call, Settled, refusal
from banditd_client.errors import ApiError
from banditd_client.fields import Id, given, spelled_amount, spelled_id, spelled_time
from banditd_client.models import Choose, Decision, FallbackOn, Observation, Observe, Rank

OBSERVE_SECONDS = 2.0  # room for one Retry-After


def choose(
    experiment: str,
    *,
    unit: Id | None = None,
    previous_unit: Id | None = None,
    eligible: Collection[str] | None = None,
    context: Context | None = None,
    fallback: str | None = None,
    fallback_payload: Any = None,
    fallback_on: FallbackOn = "outage",
    timeout: float | None = None,
) -> Call[Decision] | Settled[Decision]:
    """Ask which arm to serve, among `eligible` if given. A `unit` keeps its decision.

    A `unit` with none is handed that of its `previous_unit`, as when a visitor logs in.
    `context` has the values of the experiment's features. `None` or NaN is a missing one.

    With `fallback`, an outage gives that arm within the deadline. A mistake still raises,
    unless `fallback_on` is "any_error". Either way the cause of a fallback is logged.
    """
    request = Choose(
        experiment,
        unit=unit,
        previous_unit=previous_unit,
        eligible=eligible,
        context=context,
        fallback=fallback,
        fallback_payload=fallback_payload,
        fallback_on=fallback_on,
    )
    return serving.one(serving.CHOOSE, request, timeout)


def rank(
    experiment: str,
    *,
    count: int | None = None,
    unit: Id | None = None,
    previous_unit: Id | None = None,
    eligible: Collection[str] | None = None,
    fallback: Sequence[str] | Mapping[str, Any] | None = None,
    fallback_on: FallbackOn = "outage",
    timeout: float | None = None,
) -> Call[list[Decision]] | Settled[list[Decision]]:
    """Ask for a list of distinct arms, best first: `count`, or one for each of the positions.

    It is shorter if fewer can be served. A `unit` keeps its list, or takes its `previous_unit`'s.
    `fallback` works as for `choose`: it is the arms in order, or a dict of their payloads, and is
    cut to `count`.
    """
    request = Rank(
        experiment,
        count=count,
        unit=unit,
        previous_unit=previous_unit,
        eligible=eligible,
        fallback=fallback,
        fallback_on=fallback_on,
    )
    return serving.one(serving.RANK, request, timeout)


def observe(
    decision_id: Decision | str | None = None,
    reward: SupportsFloat | None = None,
    *,
    experiment: str | None = None,
    unit: Id | None = None,
    arm: str | None = None,
    event_id: Id | None = None,
    occurred_at: datetime | None = None,
    refund_of: Id | None = None,
    guardrail: str | None = None,
    timeout: float | None = None,
) -> Call[Observation] | Settled[Observation]:
    """Report a reward, 0 or 1 or an amount, for a decision, its id, or an `experiment` and `unit`.

    `arm`, if given, must be the decision's arm. In a ranking it picks one from the unit's list.
    `event_id`, such as an order number, tells a new report from a resend. `occurred_at` needs a
    time zone. Observing a fallback does nothing.

    A refund is a negative amount with an `event_id` of its own, and its sale's as `refund_of`.
    With a `guardrail`'s name, `reward` is a harm of that kind, apart from the decision's outcome.
    """
    request = Observe(
        decision_id,
        reward,
        experiment=experiment,
        unit=unit,
        arm=arm,
        event_id=event_id,
        occurred_at=occurred_at,
        refund_of=refund_of,
        guardrail=guardrail,
    )
    return _observe(request, timeout)


def cancel(
    decision_id: Decision | str | None = None,
    *,
    experiment: str | None = None,
    unit: Id | None = None,
    arm: str | None = None,
    event_id: Id | None = None,
    occurred_at: datetime | None = None,
    timeout: float | None = None,
) -> Call[Observation] | Settled[Observation]:
    """Withdraw a decision that was never shown, named as for `observe`."""
    request = Observe(
        decision_id,
        experiment=experiment,
        unit=unit,
        arm=arm,
        cancel=True,
        event_id=event_id,
        occurred_at=occurred_at,
    )
    return _observe(request, timeout)


def choose_batch(
    requests: Iterable[Choose], *, timeout: float | None = None
) -> Call[list[Decision | ApiError]] | Settled[list[Decision | ApiError]]:
    """Up to 1,000 chooses, answered in order. A failed item is returned, not raised.

    If the whole request fails, it falls back only when every item would on its own.
    """
    return serving.batch(serving.CHOOSE, requests, timeout)


def rank_batch(
    requests: Iterable[Rank], *, timeout: float | None = None
) -> Call[list[list[Decision] | ApiError]] | Settled[list[list[Decision] | ApiError]]:
    """Up to 1,000 lists, answered as by `choose_batch`."""
    return serving.batch(serving.RANK, requests, timeout)


def observe_batch(
    requests: Iterable[Observe], *, timeout: float | None = None
) -> Call[list[Observation | ApiError]] | Settled[list[Observation | ApiError]]:
    """Up to 1,000 observes, answered in order. A failed item is returned, not raised."""
    items = [(request, fallbacks.ignored(request.decision_id)) for request in requests]
    real = [_observe_fields(request) for request, ignored in items if not ignored]

    def parse(document: Any) -> list[Observation | ApiError]:
        if len(document["results"]) != len(real):
            raise ValueError("not one result for each request")
        answers = iter(document["results"])
        return [ignored or _observed(next(answers)) for _, ignored in items]

    if not real:
        return Settled(parse({"results": []}))
    return Call(
        "POST",
        "/observe/batch",
        parse,
        {"requests": real},
        repeatable=True,
        timeout=timeout,
        default_timeout=BATCH_SECONDS,
    )


def _observe(request: Observe, timeout: float | None) -> Call[Observation] | Settled[Observation]:
    if ignored := fallbacks.ignored(request.decision_id):
        return Settled(ignored)
    return Call(
        "POST",
        "/observe",
        _observation,
        _observe_fields(request),
        repeatable=True,
        timeout=timeout,
        default_timeout=OBSERVE_SECONDS,
    )


def _observe_fields(request: Observe) -> dict[str, Any]:
    fields = vars(request) | {
        "reward": spelled_amount("reward", request.reward),
        "unit": spelled_id("unit", request.unit),
        "cancel": request.cancel or None,
        "event_id": spelled_id("event_id", request.event_id),
        "occurred_at": spelled_time("occurred_at", request.occurred_at),
        "refund_of": spelled_id("refund_of", request.refund_of),
    }
    if isinstance(request.decision_id, Decision):
        fields["decision_id"] = request.decision_id.decision_id
    return given(fields)


def _observed(item: Any) -> Observation | ApiError:
    return refusal(item["error"]) if "error" in item else _observation(item)


def _observation(document: Any) -> Observation:
    return Observation(
        experiment=document["experiment"], arm=document["arm"], status=document["status"]
    )
