"""Observes in a ranking. A unit has a decision for each arm of its list, and `arm` says which."""

from agent.decisions.finished import Uncounted
from agent.decisions.rewards.binary import BinaryMatcher
from agent.decisions.units import Holding
from agent.model.errors import ApiError
from agent.model.ticket import issued_at, pick_of
from agent.schemas.decisions import Observe


class RankedMatcher(BinaryMatcher):
    def _candidates(
        self, request: Observe, holding: Holding, occurred: int | None
    ) -> Holding | ApiError:
        decisions = holding.decisions
        if request.arm is None:
            if any(pick_of(ticket).weight > 1 for ticket, _ in decisions):
                message = "arm: this unit has a list, so say which of its arms the observe is for"
                return ApiError("invalid_request", message)
            return holding
        named = [(self._name(self._arm_of(each[0])), each) for each in decisions]
        own = [each for name, each in named if name == request.arm]
        # The store no longer knows a removed arm's name, so it may have been this one.
        is_before = not own or (occurred is not None and occurred < issued_at(own[0][0]))
        removed = (issued_at(ticket) for name, (ticket, _) in named if not name)
        if is_before and any(not own or time <= (occurred or 0) for time in removed):
            self.has_ignored = True
            return Uncounted("")
        return Holding(holding.digest, own)

    def _no_decision(self, request: Observe) -> ApiError:
        if request.arm is None:
            return super()._no_decision(request)
        message = f"unit: it has no decision for '{request.arm[:200]}'; rank with this unit first"
        return ApiError("unknown_decision", message)
