"""Decisions that the client makes for want of the agent's, and how it knows their ids again."""

import logging
import re
import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from numbers import Integral
from typing import Any, get_args

from banditd_client.errors import is_outage
from banditd_client.models import Choose, Decision, FallbackOn, Observation, Rank

log = logging.getLogger("banditd_client")

# The agent's ids all hold a dot, so none matches.
FALLBACK_ID = re.compile(r"fallback-[0-9a-f]{32}")


def check(request: Choose | Rank) -> None:
    """On every call: otherwise the mistake would first show in an outage."""
    fallback = request.fallback
    if isinstance(request, Rank):
        if not (fallback is None or _is_list_of_arms(fallback)):
            raise TypeError(
                "fallback must be a list of distinct arms' names, or a dict of their payloads, "
                f"not {fallback!r}"
            )
    elif not isinstance(fallback, str | None):
        raise TypeError(f"fallback must be an arm's name, not {fallback!r}")
    if request.fallback_on not in get_args(FallbackOn):
        raise ValueError(
            f"fallback_on must be 'outage' or 'any_error', not {request.fallback_on!r}"
        )
    if request.fallback_on == "any_error" and fallback is None:
        raise ValueError("fallback_on needs a fallback: name the arm to serve")


def covers(request: Choose | Rank, error: Exception) -> bool:
    return request.fallback is not None and (request.fallback_on == "any_error" or is_outage(error))


def decide(requests: Sequence[Choose | Rank], error: Exception) -> list[list[Decision]]:
    """Each request's fallback, with one warning for each distinct experiment and fallback."""
    lists = [_ranked(each) if isinstance(each, Rank) else [_chosen(each)] for each in requests]
    served = (
        (request.experiment, ", ".join(repr(each.arm) for each in decisions) or "of no arms")
        for request, decisions in zip(requests, lists, strict=True)
    )
    for experiment, arms in dict.fromkeys(served):
        log.warning("serving the fallback %s for experiment %r: %r", arms, experiment, str(error))
    return lists


def ignored(decision: Decision | str | None) -> Observation | None:
    """The answer to observing a fallback, or None if this is not one."""
    if isinstance(decision, Decision) and decision.fallback:
        return Observation(experiment=decision.experiment, arm=decision.arm, status="ignored")
    if isinstance(decision, str) and FALLBACK_ID.fullmatch(decision):
        return Observation(experiment="", arm="", status="ignored")
    return None


def _is_list_of_arms(arms: object) -> bool:
    # Not an iterator, which this check would use up.
    if isinstance(arms, str) or not isinstance(arms, Collection):
        return False
    return all(isinstance(arm, str) for arm in arms) and len(set(arms)) == len(arms)


def _chosen(request: Choose) -> Decision:
    return _decision(request.experiment, str(request.fallback), request.fallback_payload, None)


def _ranked(request: Rank) -> list[Decision]:
    given = [] if request.fallback is None else request.fallback
    payloads = given if isinstance(given, Mapping) else dict.fromkeys(given)
    count: Any = request.count  # a bad one may be the very error that is covered
    arms = list(payloads)[: int(count) if isinstance(count, Integral) and int(count) > 0 else None]
    return [_decision(request.experiment, arm, payloads[arm], at) for at, arm in enumerate(arms, 1)]


def _decision(experiment: str, arm: str, payload: Any, position: int | None) -> Decision:
    return Decision(
        decision_id=f"fallback-{secrets.token_hex(16)}",  # fit for a unique column
        experiment=experiment,
        arm=arm,
        payload=payload,
        propensity=1.0,
        expires_at=datetime.now(UTC),
        repeat=False,
        fallback=True,
        position=position,
    )
