"""Decisions that the client makes for want of the agent's, and how it knows their ids again."""

import logging
import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import get_args

from banditd_client.errors import is_outage
from banditd_client.models import Choose, Decision, FallbackOn, Observation

log = logging.getLogger("banditd_client")

# The agent's ids all hold a dot, so none matches.
FALLBACK_ID = re.compile(r"fallback-[0-9a-f]{32}")


def check(request: Choose) -> None:
    """On every call: otherwise the mistake would first show in an outage."""
    if not isinstance(request.fallback, str | None):
        raise TypeError(f"fallback must be an arm's name, not {request.fallback!r}")
    if request.fallback_on not in get_args(FallbackOn):
        raise ValueError(
            f"fallback_on must be 'outage' or 'any_error', not {request.fallback_on!r}"
        )
    if request.fallback_on == "any_error" and request.fallback is None:
        raise ValueError("fallback_on needs a fallback: name the arm to serve")


def covers(request: Choose, error: Exception) -> bool:
    return request.fallback is not None and (request.fallback_on == "any_error" or is_outage(error))


def decide(requests: Sequence[Choose], error: Exception) -> list[Decision]:
    """Each request's fallback, with one warning for each distinct experiment and arm."""
    for experiment, arm in dict.fromkeys((each.experiment, each.fallback) for each in requests):
        log.warning("serving the fallback %r for experiment %r: %r", arm, experiment, str(error))
    return [
        Decision(
            decision_id=f"fallback-{secrets.token_hex(16)}",  # fit for a unique column
            experiment=request.experiment,
            arm=str(request.fallback),
            payload=request.fallback_payload,
            propensity=1.0,
            expires_at=datetime.now(UTC),
            repeat=False,
            fallback=True,
        )
        for request in requests
    ]


def ignored(decision: Decision | str | None) -> Observation | None:
    """The answer to observing a fallback, or None if this is not one."""
    if isinstance(decision, Decision) and decision.fallback:
        return Observation(experiment=decision.experiment, arm=decision.arm, status="ignored")
    if isinstance(decision, str) and FALLBACK_ID.fullmatch(decision):
        return Observation(experiment="", arm="", status="ignored")
    return None
