"""Which decision each observe in a group is about."""

from collections.abc import Mapping

from agent.decisions.units import Holding
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import TICKET_SIZE, Outcome, arm_of, issued_at
from agent.schemas.decisions import Observe

CLOCK_ERROR_MS, SLIGHT_ERROR_MS = 300_000, 5_000
_NO_TICKET, _NO_DIGEST = bytes(TICKET_SIZE), bytes(12)


class Matcher:
    """Goes through the requests in order, and gathers what observe.lua takes."""

    def __init__(self, experiment: Experiment, holdings: Mapping[str, Holding], now: int) -> None:
        self.reports: list[bytes] = []
        self.details: list[bytes] = []  # for each report, once any has an event or a time
        self.unmatched = self.ambiguous = 0
        self._experiment, self._holdings, self._now = experiment, holdings, now
        self._sent: set[bytes] = set()

    def match(self, request: Observe) -> tuple[bytes | None, ApiError | None]:
        """The report that is sent for it, and its refusal.

        It has both if it may be a resent event: that is a duplicate, whatever has changed since.
        """
        experiment = self._experiment
        if request.keyless and (refusal := _keyless_refusal(experiment, request)):
            return None, refusal
        occurred = round(1000 * request.occurred_at.timestamp()) if request.occurred_at else None
        if request.unit is None:
            ticket = experiment.signer.verify(request.decision_id or "")
            if isinstance(ticket, ApiError):
                return None, ticket
            if ticket is None or arm_of(ticket) >= len(experiment.arms):
                return None, no_such_decision()
        else:
            ticket = self._of_unit(self._holdings[request.unit], request, occurred)
        usual = ticket and occurred is None and request.arm is None
        refusal = None if usual else self._refusal(ticket, request, occurred)
        if refusal and request.event_id is None:
            return None, refusal
        if ticket is None or refusal:
            report = (ticket or _NO_TICKET) + bytes([Outcome.NEVER_ISSUED])
        else:
            report = experiment.rewards.report(ticket, request.reward)
        if self.details or request.event_id is not None or occurred is not None:
            self._add_details(request, 0 if refusal else occurred or 0)
        self.reports.append(report)
        if self._holdings:
            self._sent.add(report)
        return report, refusal

    def _of_unit(self, holding: Holding, request: Observe, occurred: int | None) -> bytes | None:
        if not holding.decisions:
            self.unmatched += 1
            return None
        if occurred is not None:
            return _made_by(holding, occurred, is_event=request.event_id is not None)
        latest, its_outcome = holding.decisions[-1]
        if request.event_id is None and request.reward is not None:
            # It may be a resend, so it goes to a decision that has this reward, as a duplicate.
            for old, found in reversed(holding.decisions[:-1]):
                resent = self._experiment.rewards.report(old, request.reward)
                if found == resent[-1] or (found == Outcome.OPEN and resent in self._sent):
                    self.ambiguous += its_outcome == Outcome.OPEN
                    return old
        return latest

    def _refusal(
        self, ticket: bytes | None, request: Observe, occurred: int | None
    ) -> ApiError | None:
        if occurred is not None and occurred > self._now + CLOCK_ERROR_MS:
            return _bad_time("it is in the future")
        if ticket is None:
            message = "unit: it has no decision; choose with this unit first"
            return ApiError("unknown_decision", message)
        if occurred is not None and occurred < issued_at(ticket) - CLOCK_ERROR_MS:
            return _bad_time(
                "it is before the decision, or before the oldest that its unit still has"
            )
        if request.arm is not None:
            chosen = self._experiment.arms[arm_of(ticket)].name
            if request.arm != chosen:
                message = f"arm: this decision chose '{chosen}'; report that arm"
                return ApiError("arm_mismatch", message)
        return None

    def _add_details(self, request: Observe, occurred: int) -> None:
        event, unit = request.event_id, request.unit
        self.details += [2 * _NO_DIGEST + bytes(6)] * (len(self.reports) - len(self.details))
        self.details.append(
            (_NO_DIGEST if event is None else self._experiment.signer.event_digest(event))
            + (_NO_DIGEST if unit is None else self._holdings[unit].digest)
            + occurred.to_bytes(6)
        )


def _made_by(holding: Holding, occurred: int, *, is_event: bool) -> bytes:
    """The latest decision made by then, or else the first."""
    decisions = holding.decisions
    index = max(0, sum(issued_at(ticket) <= occurred for ticket, _ in decisions) - 1)
    ticket, outcome = decisions[index]
    # A slightly slow clock must not cost a new event its decision. Only an id shows that it is new.
    if is_event and outcome != Outcome.OPEN and index + 1 < len(decisions):
        following = decisions[index + 1][0]
        return following if issued_at(following) - occurred <= SLIGHT_ERROR_MS else ticket
    return ticket


def no_such_decision() -> ApiError:
    return ApiError(
        "unknown_decision", "decision_id: no such decision; send the id that /choose gave"
    )


def needs_key() -> ApiError:
    return ApiError(
        "unauthorized", "send a key, or a decision_id of an experiment that has public_observe"
    )


def _keyless_refusal(experiment: Experiment, request: Observe) -> ApiError | None:
    if not (experiment.settings.public_observe and request.decision_id):
        return needs_key()
    if request.event_id is not None or request.occurred_at is not None:
        return ApiError("unauthorized", "event_id and occurred_at need a key; leave them out")
    return None


def _bad_time(cause: str) -> ApiError:
    return ApiError("invalid_request", f"occurred_at: {cause}; check its offset and your clock")
