"""Observes of one guardrail's harms, for observe_harms.lua. They follow the rules for amounts."""

from collections.abc import Awaitable, Mapping

from agent.decisions.matching import needs_key
from agent.decisions.rewards.amount import AmountMatcher
from agent.decisions.units import Holding
from agent.model.errors import ApiError
from agent.model.events import listed
from agent.model.experiment import Experiment
from agent.model.guardrails import Measure
from agent.model.rewards.amount.steps import Steps
from agent.model.view import View
from agent.schemas.decisions import Observe
from agent.store.experiment import ExperimentStore, Reply


class HarmMatcher(AmountMatcher):
    what, cap_name = "harms", "guardrail's cap"

    def __init__(
        self, experiment: Experiment, holdings: Mapping[str, Holding], now: int, measure: Measure
    ) -> None:
        super().__init__(experiment, holdings, now)
        self._measure = measure

    @property
    def _steps(self) -> Steps:
        return self._measure.steps

    def _digest(self, event_id: str) -> bytes:
        """One order's number may name its sale and a harm of each kind."""
        return super()._digest(self._measure.id + event_id)

    def commit(self, stored: ExperimentStore, view: View, claims: bytes) -> Awaitable[Reply]:
        return stored.observe_harms(view, b"".join(self._reports), claims, self._measure)


def no_such_guardrail(experiment: Experiment, request: Observe) -> ApiError:
    if request.keyless:
        return needs_key()
    names = list(experiment.guardrails)
    cure = f"this experiment has {listed(names)}" if names else "add it to guardrails"
    return ApiError("invalid_request", f"guardrail: there is no '{request.guardrail}'; {cure}")
