"""Observe: check each id's signature, and let the store settle its decision at most once."""

from collections.abc import Sequence
from typing import Literal

from agent.decision_id import arm_of
from agent.errors import ApiError
from agent.experiment import Experiment
from agent.mirror import Mirror
from agent.schemas.decisions import Observation, Observe
from agent.store.replies import Outcome

UNKNOWN = ("unknown_decision", "decision_id: no such decision; send the id that /choose gave")
_FINAL: dict[int, str] = {
    Outcome.FAILURE: "already has the reward 0",
    Outcome.SUCCESS: "already has the reward 1",
    Outcome.CANCELLED: "was cancelled",
}
_OUTCOME: dict[int | None, bytes] = {
    0: bytes([Outcome.FAILURE]),
    1: bytes([Outcome.SUCCESS]),
    None: bytes([Outcome.CANCELLED]),
}


class Observer:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    async def commit(self, requests: list[Observe]) -> Sequence[Observation | ApiError]:
        try:
            return await self._commit(requests)
        except ApiError as error:
            raise ApiError(*UNKNOWN) if error.code == "unknown_experiment" else error from None

    async def _commit(self, requests: list[Observe]) -> list[Observation | ApiError]:
        mirror = self._mirror
        view = mirror.view or await mirror.refresh()
        while True:
            experiment = view.experiment
            reports = [_report(experiment, request) for request in requests]
            # Even with nothing to settle: only the store knows if the refusals used old settings.
            packed = b"".join([report for report in reports if isinstance(report, bytes)])
            reply = await mirror.store.observe(mirror.name, view.guard, packed)
            view = mirror.absorb(reply, view)
            if reply.status == b"ok":
                found = iter(reply.result)
                return [
                    _answer(experiment, report, next(found))
                    if isinstance(report, bytes)
                    else report
                    for report in reports
                ]


def _report(experiment: Experiment, request: Observe) -> bytes | ApiError:
    """The decision's ticket, followed by its outcome."""
    ticket = experiment.signer.verify(request.decision_id)
    if ticket is None or arm_of(ticket) >= len(experiment.arms):
        return ApiError(*UNKNOWN)
    if request.arm is not None and request.arm != (chosen := experiment.arms[arm_of(ticket)].name):
        return ApiError("arm_mismatch", f"arm: this decision chose '{chosen}'; report that arm")
    return ticket + _OUTCOME[request.reward]


def _answer(experiment: Experiment, report: bytes, found: int) -> Observation | ApiError:
    status: Literal["recorded", "duplicate"]
    if found == Outcome.OPEN:
        status = "recorded"
    elif found == report[-1]:
        status = "duplicate"
    elif found in _FINAL:
        return ApiError(
            "conflicting_reward", f"reward: this decision {_FINAL[found]}, and the first is final"
        )
    elif found == Outcome.CLOSED:
        return ApiError(
            "decision_expired",
            f"the decision's window of {experiment.settings.window_seconds} s has closed; "
            "report sooner, or use a longer window_seconds",
        )
    else:
        return ApiError(*UNKNOWN)
    arm = experiment.arms[arm_of(report)].name
    return {"experiment": experiment.name, "arm": arm, "status": status}
