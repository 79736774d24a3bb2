"""Decisions that the client makes in an outage, and how it knows them again by their id alone."""

import logging
import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from banditd_client.errors import BanditdError
from banditd_client.models import Choose, Decision, Observation

log = logging.getLogger("banditd_client")

# The agent's ids all hold a dot, so none matches.
FALLBACK_ID = re.compile(r"fallback-[0-9a-f]{32}")


def decide(requests: Sequence[Choose], error: BanditdError) -> list[Decision]:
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
