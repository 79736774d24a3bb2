"""The clients' methods on decisions: each one's request, and how to read its answer."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, SupportsFloat

from banditd_client import fallbacks
from banditd_client.contexts import Context, spelled_context
from banditd_client.core import Call, Settled, listed_arms, refusal
from banditd_client.errors import ApiError, is_outage
from banditd_client.fields import Id, spelled_amount, spelled_id, spelled_time
from banditd_client.models import (
    Choose,
    Decision,
    FallbackOn,
    Observation,
    Observe,
)

CHOOSE_SECONDS = 0.5  # a page is waiting
OBSERVE_SECONDS = 2.0  # room for one Retry-After
BATCH_SECONDS = 5.0


def choose(
    experiment: str,
    *,
    unit: Id | None = None,
    eligible: Collection[str] | None = None,
    context: Context | None = None,
    fallback: str | None = None,
    fallback_payload: Any = None,
    fallback_on: FallbackOn = "outage",
    timeout: float | None = None,
) -> Call[Decision] | Settled[Decision]:
    """Ask which arm to serve, among `eligible` if given. A `unit` keeps its decision.

    `context` has the values of the experiment's features. `None` or NaN is a missing one.

    With `fallback`, an outage gives that arm within the deadline. A mistake still raises,
    unless `fallback_on` is "any_error". Either way the cause of a fallback is logged.
    """
    request = Choose(
        experiment,
        unit=unit,
        eligible=eligible,
        context=context,
        fallback=fallback,
        fallback_payload=fallback_payload,
        fallback_on=fallback_on,
    )
    prepared = _prepared(request)
    if isinstance(prepared, Decision):
        return Settled(prepared)
    return Call(
        "POST",
        "/choose",
        _decision,
        prepared,
        repeatable=unit is not None,
        timeout=timeout,
        default_timeout=CHOOSE_SECONDS,
        fall_back=lambda error: _fallback(request, error),
    )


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

    `arm`, if given, must be the decision's arm. `event_id`, such as an order number, tells a new
    report from a resend. `occurred_at` needs a time zone. Observing a fallback does nothing.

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
    event_id: Id | None = None,
    occurred_at: datetime | None = None,
    timeout: float | None = None,
) -> Call[Observation] | Settled[Observation]:
    """Withdraw a decision that was never shown, named as for `observe`."""
    request = Observe(
        decision_id,
        experiment=experiment,
        unit=unit,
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
    items = [(request, _prepared(request)) for request in requests]
    sent = [request for request, prepared in items if not isinstance(prepared, Decision)]

    def in_order(answers: Iterable[Decision | ApiError]) -> list[Decision | ApiError]:
        rest = iter(answers)
        return [each if isinstance(each, Decision) else next(rest) for _, each in items]

    def parse(document: Any) -> list[Decision | ApiError]:
        answers = zip(sent, document["results"], strict=True)
        return in_order([_chosen(request, answer) for request, answer in answers])

    def fall_back(error: Exception) -> list[Decision | ApiError] | None:
        covered = all(fallbacks.covers(request, error) for request in sent)
        if not (covered if sent else is_outage(error)):
            return None
        return in_order(fallbacks.decide(sent, error))

    if items and not sent:
        return Settled(in_order([]))
    return Call(
        "POST",
        "/choose/batch",
        parse,
        {"requests": [each for _, each in items if not isinstance(each, Decision)]},
        repeatable=all(request.unit is not None for request in sent),
        timeout=timeout,
        default_timeout=BATCH_SECONDS,
        fall_back=fall_back,
    )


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


def _prepared(request: Choose) -> dict[str, Any] | Decision:
    """The fields to send, or the fallback if they cannot be sent and it covers that."""
    fallbacks.check(request)
    try:
        unit = spelled_id("unit", request.unit)
        eligible = None if request.eligible is None else listed_arms("eligible", request.eligible)
        context = spelled_context(request.context)
        fields = _given(
            {
                "experiment": request.experiment,
                "unit": unit,
                "eligible": eligible,
                "context": context,
            }
        )
        if request.fallback_on == "any_error":  # what is not JSON would fail the rest of a batch
            json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except Exception as error:
        if fallback := _fallback(request, error):
            return fallback
        raise
    return fields


def _fallback(request: Choose, error: Exception) -> Decision | None:
    return fallbacks.decide([request], error)[0] if fallbacks.covers(request, error) else None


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
    return _given(fields)


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    """Leave out what is unset. A reward of `False` and a unit of 0 are set."""
    return {name: value for name, value in fields.items() if value is not None}


def _chosen(request: Choose, item: Any) -> Decision | ApiError:
    if "error" not in item:
        return _decision(item)
    error = refusal(item["error"])
    return _fallback(request, error) or error


def _observed(item: Any) -> Observation | ApiError:
    return refusal(item["error"]) if "error" in item else _observation(item)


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
