"""Observe: find each request's decision, and let the store settle it at most once."""

from collections.abc import Container, Mapping, Sequence
from typing import Literal

from agent.decisions.units import Holding, recall
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import Outcome, arm_of
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore


async def observe(
    stored: ExperimentStore, requests: list[Observe], _seconds: float
) -> Sequence[Observation | ApiError]:
    try:
        return await _settle(stored, requests)
    except ApiError as error:
        if error.code != "unknown_experiment":
            raise
        return [error if each.unit and not each.keyless else unknown(each) for each in requests]


async def _settle(stored: ExperimentStore, requests: list[Observe]) -> list[Observation | ApiError]:
    units = [request.unit for request in requests if request.unit is not None]
    holdings: Mapping[str, Holding] = {}
    view = stored.view or await stored.read()
    while True:
        if units:
            view, holdings = await recall(stored, view, units, choosing=False)
        experiment = view.experiment
        reports: list[bytes | ApiError] = []
        earlier: set[bytes | ApiError] = set()
        for request in requests:
            reports.append(_report(experiment, request, holdings, earlier))
            earlier.add(reports[-1])
        # Even with nothing to settle: only the store knows if the refusals used old settings.
        packed = b"".join([report for report in reports if isinstance(report, bytes)])
        claims = b"".join([holding.claim() for holding in holdings.values()])
        status, result, view = await stored.observe(view, packed, claims)
        if status == b"ok":
            found = iter(result)
            return [
                _answer(experiment, each, next(found)) if isinstance(each, bytes) else each
                for each in reports
            ]


def unknown(request: Observe) -> ApiError:
    """The answer when an id leads nowhere. Without a key, it gives nothing away."""
    return _needs_key() if request.keyless else _no_such_decision()


def _report(
    experiment: Experiment,
    request: Observe,
    holdings: Mapping[str, Holding],
    earlier: Container[bytes | ApiError],
) -> bytes | ApiError:
    """The decision's ticket, followed by its outcome."""
    if request.keyless and not (experiment.settings.public_observe and request.decision_id):
        return _needs_key()
    report, reward = experiment.rewards.report, request.reward
    if request.unit is None:
        ticket = experiment.signer.verify(request.decision_id or "")
        if isinstance(ticket, ApiError):
            return ticket
        if ticket is None or arm_of(ticket) >= len(experiment.arms):
            return _no_such_decision()
    elif decisions := holdings[request.unit].decisions:
        ticket = decisions[-1][0]
        # A resent reward goes back to the decision that has it, where it is a duplicate.
        for old, found in decisions[:-1] if reward is not None else ():
            resent = report(old, reward)
            if found == resent[-1] or (found == Outcome.OPEN and resent in earlier):
                ticket = old
    else:
        return ApiError("unknown_decision", "unit: it has no decision; choose with this unit first")
    if request.arm is not None and request.arm != (chosen := experiment.arms[arm_of(ticket)].name):
        return ApiError("arm_mismatch", f"arm: this decision chose '{chosen}'; report that arm")
    return report(ticket, reward)


def _answer(experiment: Experiment, report: bytes, found: int) -> Observation | ApiError:
    status: Literal["recorded", "duplicate"]
    if found == Outcome.OPEN:
        status = "recorded"
    elif found == report[-1]:
        status = "duplicate"
    elif (first := experiment.rewards.reward(found)) is not None or found == Outcome.CANCELLED:
        outcome = "was cancelled" if first is None else f"already has the reward {first}"
        return ApiError(
            "conflicting_reward", f"reward: this decision {outcome}, and the first is final"
        )
    elif found == Outcome.CLOSED:
        return ApiError(
            "decision_expired",
            f"the decision's window of {experiment.settings.window_seconds} s has closed; "
            "report sooner, or use a longer window_seconds",
        )
    else:
        return _no_such_decision()
    arm = experiment.arms[arm_of(report)].name
    return {"experiment": experiment.name, "arm": arm, "status": status}


def _no_such_decision() -> ApiError:
    return ApiError(
        "unknown_decision", "decision_id: no such decision; send the id that /choose gave"
    )


def _needs_key() -> ApiError:
    return ApiError(
        "unauthorized", "send a key, or a decision_id of an experiment that has public_observe"
    )
