"""The clients' methods, each written once: its request, and how to read its answer."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from banditd_client import fallbacks
from banditd_client.core import Call, Response, Settled, refusal
from banditd_client.errors import ApiError, BanditdError, NoAnswer, UnknownExperiment, is_outage
from banditd_client.models import (
    Choose,
    Decision,
    Experiment,
    ExperimentSummary,
    HistoryPoint,
    LogPage,
    Observation,
    Observe,
)

T = TypeVar("T")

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


def create_experiment(
    name: str,
    arms: Iterable[str | Mapping[str, Any]],
    *,
    timeout: float | None = None,
    **settings: Any,
) -> Call[Experiment]:
    """Create an experiment. `settings` are the other fields of `POST /experiments`."""
    body = {"name": name, "arms": _listed("arms", arms), **settings}
    return Call("POST", "/experiments", _experiment, body, timeout=timeout)


def get_experiment(name: str, *, timeout: float | None = None) -> Call[Experiment]:
    """The settings, and each arm's counts and posterior."""
    return Call("GET", _path(name), _experiment, repeatable=True, timeout=timeout)


def list_experiments(
    prefix: str = "", *, timeout: float | None = None
) -> Call[list[ExperimentSummary]]:
    """Every experiment whose name starts with `prefix`, from all pages."""
    found: list[ExperimentSummary] = []

    def page(cursor: str | None) -> Call[list[ExperimentSummary]]:
        query = {key: value for key, value in [("prefix", prefix), ("cursor", cursor)] if value}
        path = f"/experiments?{urlencode(query, errors='replace')}".removesuffix("?")
        return Call("GET", path, parse, repeatable=True, timeout=timeout)

    def parse(document: Any) -> list[ExperimentSummary] | Call[list[ExperimentSummary]]:
        cursor = document["next_cursor"]
        found.extend(document["experiments"])
        return page(cursor) if cursor else found

    return page(None)


def get_history(
    name: str, *, arms: Iterable[str] = (), timeout: float | None = None
) -> Call[list[HistoryPoint]]:
    """Cumulative counts and posteriors over time, oldest first, of `arms` or else of all."""
    query = urlencode([("arm", arm) for arm in _listed("arms", arms)], errors="replace")
    path = f"{_path(name)}/history?{query}".removesuffix("?")
    return Call("GET", path, lambda answer: answer["points"], repeatable=True, timeout=timeout)


def read_log(
    name: str, *, cursor: str | None = None, limit: int = 10_000, timeout: float | None = None
) -> Call[LogPage]:
    """One whole page of decisions, from the oldest kept or from an earlier page's `next_cursor`."""
    query = urlencode({"format": "jsonl", "cursor": cursor or "", "limit": limit}, errors="replace")
    path = f"{_path(name)}/log?{query}"
    return Call("GET", path, _log_page, repeatable=True, timeout=timeout, raw=True)


def update_experiment(
    name: str, /, *, timeout: float | None = None, **changes: Any
) -> Call[Experiment]:
    """Change the fields given and keep all counts. `None` clears a setting."""
    # Not repeatable: a second copy could undo a change that someone made in between.
    return Call("PATCH", _path(name), _experiment, changes, timeout=timeout)


def delete_experiment(name: str, *, timeout: float | None = None) -> Call[None]:
    """Delete an experiment and its counts. Its decision ids never work again."""
    # Not repeatable: the name may have been used again in between.
    return Call("DELETE", _path(name), lambda _: None, timeout=timeout)


def backup_step(method: str, path: str, body: Any = None) -> Call[Any]:
    """For `banditd backup` and `restore` alone. Every step is safe to repeat."""
    return Call(method, f"/backup{path}", lambda answer: answer, body, repeatable=True)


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


def _path(name: str) -> str:
    # Even quoted, these would reach another route.
    if "/" in name or name in ("", ".", ".."):
        raise UnknownExperiment("unknown_experiment", f"no experiment can be named {name!r}")
    return f"/experiments/{quote(name, errors='replace')}"


def _listed(field: str, arms: Iterable[T]) -> list[T]:
    if isinstance(arms, str):
        raise TypeError(f"{field} must be a list of arms, not one string")
    return list(arms)


def _choose_fields(request: Choose) -> dict[str, Any]:
    # Checked on every call: otherwise the mistake would first show in an outage.
    if not isinstance(request.fallback, str | None):
        raise TypeError(f"fallback must be an arm's name, not {request.fallback!r}")
    eligible = None if request.eligible is None else _listed("eligible", request.eligible)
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


def _log_page(response: Response) -> LogPage:
    headers = response.headers
    rows = [json.loads(line) for line in response.content.splitlines()]
    # A proxy may pass a broken stream on as if it had ended.
    if len(rows) != int(headers[b"log-rows"]) or (rows and "decision" not in rows[-1]):
        raise NoAnswer("the agent's log broke off; ask for this page again")
    return LogPage(
        rows=rows,
        next_cursor=headers[b"log-next-cursor"].decode(),
        dropped=int(headers[b"log-dropped"]),
        remaining=int(headers[b"log-remaining"]),
    )


def _experiment(document: Any) -> Experiment:
    if "arms" not in document:
        raise KeyError("arms")
    state: Experiment = document
    return state
