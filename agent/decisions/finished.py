"""A finished experiment: its decisions are signed but not stored, and observing one is ignored."""

import math
from collections.abc import Sequence

from agent.decisions.draft import Draft, Drafted
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import UNCOUNTED, Pick
from agent.schemas.decisions import Choose, Observation, Observe

NO_DECISION = ("unknown_decision", "decision_expired")


class FinishedDraft(Draft):
    def finish(self) -> None:
        self.advance(math.inf)

    def _answer(self, request: Choose) -> Drafted:
        if not (features := self._experiment.features):
            return super()._answer(request)
        row = features.row(request.context, lenient=request.lenient)
        return row if isinstance(row, ApiError) else self._decide(request)

    def _draw(self, arms: tuple[int, ...]) -> None:
        self.sampler.picks.append(Pick(arms[0], UNCOUNTED, 0.0, 1.0))


class Uncounted(ApiError):
    """What matching makes of such a decision's id, or of a removed arm's name."""

    def __init__(self, arm: str) -> None:
        super().__init__("unknown_decision", "decision_id: it was given after the finish")
        self.arm = arm


def ignoring(
    experiment: Experiment, requests: list[Observe], answers: Sequence[Observation | ApiError]
) -> list[Observation | ApiError]:
    """The answers, with `ignored` for what is about a decision that was never stored."""
    finished = experiment.settings.finished

    def answer(request: Observe, found: Observation | ApiError) -> Observation | ApiError:
        if isinstance(found, Uncounted):
            return {"experiment": experiment.name, "arm": found.arm, "status": "ignored"}
        if finished and request.unit is not None and isinstance(found, ApiError):
            was_moved = found.code == "arm_mismatch" and request.arm == finished
            if was_moved or found.code in NO_DECISION:
                return {"experiment": experiment.name, "arm": "", "status": "ignored"}
        return found

    return list(map(answer, requests, answers))
