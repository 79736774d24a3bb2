"""The clients' methods on decisions: each one's request, and how to read its answer."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from banditd_client import fallbacks
from banditd_client.core import Call, Settled, listed_arms, refusal
from banditd_client.errors import ApiError, BanditdError, is_outage
from banditd_client.models import (
    Choose,
    Decision,
    Observation,
    Observe,
)

CHOOSE_SECONDS = 0.5  # a page is waiting
OBSERVE_SECONDS = 2.0  # room for one Retry-After
BATCH_SECONDS = 5.0


def choose(
    experiment: str,
    *,
    unit: str | int | None = None,
    eligible: Collection[str] | None = None,
    fallback: str | None = None,
    fallback_payload: Any = None,
    timeout: float | None = None,
) -> Call[Decision]:
    """Ask which arm to serve, among `eligible` if given. A `unit` keeps its decision.

    With `fallback`, an outage gives that arm within the deadline, and a mistake still raises.
    """
    request = Choose(
        experiment,
        unit=unit,
        eligible=eligible,
        fallback=fallback,
        fallback_payload=fallback_payload,
    )
    return Call(
        "POST",
        "/choose",
        _decision,
        _choose_fields(request),
        repeatable=unit is not None,
        timeout=timeout,
        default_timeout=CHOOSE_SECONDS,
        fall_back=None if fallback is None else lambda error: fallbacks.decide([request], error)[0],
    )


def observe(
    decision_id: Decision | str | None = None,
    reward: float | None = None,
    *,
    experiment: str | None = None,
    unit: str | int | None = None,
    arm: str | None = None,
    timeout: float | None = None,
) -> Call[Observation] | Settled[Observation]:
    """Report a reward, 0 or 1, for a decision, its id, or an `experiment` and `unit`.

    `arm`, if given, must be the decision's arm. Observing a fallback does nothing.
    """
    request = Observe(decision_id, reward, experiment=experiment, unit=unit, arm=arm)
    return _observe(request, timeout)


def cancel(
    decision_id: Decision | str | None = None,
    *,
    experiment: str | None = None,
    unit: str | int | None = None,
    timeout: float | None = None,
) -> Call[Observation] | Settled[Observation]:
    """Withdraw a decision that was never shown, named as for `observe`."""
    return _observe(Observe(decision_id, experiment=experiment, unit=unit, cancel=True), timeout)


def choose_batch(
    requests: Iterable[Choose], *, timeout: float | None = None
) -> Call[list[Decision | ApiError]]:
    """Up to 1,000 chooses, answered in order. A failed item is returned, not raised.

    If the whole request fails, it falls back only when every item has a fallback.
    """
    items = list(requests)

    def parse(document: Any) -> list[Decision | ApiError]:
        answers = zip(items, document["results"], strict=True)
        return [_chosen(request, answer) for request, answer in answers]

    def fall_back(error: BanditdError) -> list[Decision | ApiError]:
        return [*fallbacks.decide(items, error)]

    return Call(
        "POST",
        "/choose/batch",
        parse,
        {"requests": [_choose_fields(request) for request in items]},
        repeatable=all(request.unit is not None for request in items),
        timeout=timeout,
        default_timeout=BATCH_SECONDS,
        fall_back=fall_back if all(request.fallback is not None for request in items) else None,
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


def _choose_fields(request: Choose) -> dict[str, Any]:
    # Checked on every call: otherwise the mistake would first show in an outage.
    if not isinstance(request.fallback, str | None):
        raise TypeError(f"fallback must be an arm's name, not {request.fallback!r}")
    eligible = None if request.eligible is None else listed_arms("eligible", request.eligible)
    return _given({"experiment": request.experiment, "unit": request.unit, "eligible": eligible})


def _observe_fields(request: Observe) -> dict[str, Any]:
    fields = vars(request) | {"cancel": request.cancel or None}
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
    if request.fallback is not None and is_outage(error):
        return fallbacks.decide([request], error)[0]
    return error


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
