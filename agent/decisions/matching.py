"""Which decision each observe in a group is about, whatever a reward is."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Container, Mapping
from datetime import datetime

from agent.decisions.finished import Uncounted
from agent.decisions.units import Holding
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.roster import REMOVED
from agent.model.ticket import TICKET_SIZE, is_uncounted, issued_at
from agent.model.view import View
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore, Reply

CLOCK_ERROR_MS, SLIGHT_ERROR_MS = 300_000, 5_000
NO_TICKET = bytes(TICKET_SIZE)
PLAIN_FIELDS = {"decision_id", "reward", "cancel"}  # all that the usual observe has

# The report that is sent for a request, and its refusal. It has both if it may be a resent event:
# that is a duplicate, whatever has changed since.
Match = tuple[bytes | None, ApiError | None]


class Matcher(ABC):
    """Goes through the requests in order, and gathers what the reward type's script takes."""

    takes_events: Container[int]  # the outcomes with which a decision can still have a new one

    def __init__(self, experiment: Experiment, holdings: Mapping[str, Holding], now: int) -> None:
        self._experiment, self._holdings, self._now = experiment, holdings, now
        self._arm_of = experiment.arm_of
        self._reports: list[bytes] = []
        self._unmatched = 0
        self._doubtful = 0  # by unit, to an arm that the finish may have moved the unit from
        self.has_ignored = experiment.settings.finished is not None  # or it may have

    def match_all(self, requests: list[Observe]) -> list[Match]:
        return list(map(self.match, requests))

    @abstractmethod
    def match(self, request: Observe) -> Match: ...

    @abstractmethod
    def commit(self, stored: ExperimentStore, view: View, claims: bytes) -> Awaitable[Reply]: ...

    @abstractmethod
    def answers(
        self, requests: list[Observe], matches: list[Match], result: bytes
    ) -> list[Observation | ApiError]: ...

    def _of_id(self, decision_id: str | None) -> tuple[bytes, bytes] | ApiError:
        """Its ticket, and its unit's digest if it carries that."""
        verified = self._experiment.signer.verify(decision_id or "")
        if not isinstance(verified, tuple):
            return verified or no_such_decision()
        arm = self._arm_of(verified[0])
        if arm != REMOVED and arm >= len(self._experiment.arms):
            return no_such_decision()
        if is_uncounted(verified[0]):
            self.has_ignored = True
            return Uncounted(self._name(arm))
        return verified

    def _name(self, arm: int) -> str:
        return "" if arm == REMOVED else self._experiment.arms[arm].name

    def _of_unit(self, holding: Holding, request: Observe, occurred: int | None) -> bytes | None:
        """The latest decision. With a time, the latest made by then, or else the first."""
        decisions = holding.decisions
        if not decisions:
            self._unmatched += not self._experiment.settings.finished
            return None
        if occurred is None:
            ticket, finished = decisions[-1][0], self._experiment.settings.finished
            if finished and request.arm is None:
                self._doubtful += self._name(self._arm_of(ticket)) not in (finished, "")
            return ticket
        index = max(0, sum(issued_at(ticket) <= occurred for ticket, _ in decisions) - 1)
        ticket, outcome = decisions[index]
        # A slightly slow clock must not cost a new event its decision. Only an id shows it is new.
        if request.event_id and outcome not in self.takes_events and index + 1 < len(decisions):
            following = decisions[index + 1][0]
            return following if issued_at(following) - occurred <= SLIGHT_ERROR_MS else ticket
        return ticket

    def _refusal(
        self, ticket: bytes | None, request: Observe, occurred: int | None
    ) -> ApiError | None:
        if refusal := self._in_the_future(occurred):
            return refusal
        if ticket is None:
            return self._no_decision(request)
        if occurred is not None and occurred < issued_at(ticket) - CLOCK_ERROR_MS:
            return too_early()
        if request.arm is None or self._name(arm := self._arm_of(ticket)) in (request.arm, ""):
            return None
        if request.unit is not None and self._may_be_removed(request.unit, request.arm):
            self.has_ignored = True
            return Uncounted("")
        return self._other_arm(arm)

    def _no_decision(self, request: Observe) -> ApiError:
        return ApiError("unknown_decision", "unit: it has no decision; choose with this unit first")

    def _may_be_removed(self, unit: str, name: str) -> bool:
        """Whether the unit has had an arm that is now removed, and no arm there of this name."""
        names = {self._name(self._arm_of(ticket)) for ticket, _ in self._holdings[unit].decisions}
        return "" in names and name not in names

    def _in_the_future(self, occurred: int | None) -> ApiError | None:
        is_ahead = occurred is not None and occurred > self._now + CLOCK_ERROR_MS
        return _bad_time("it is in the future") if is_ahead else None

    def _other_arm(self, chosen: int) -> ApiError:
        name = self._experiment.arms[chosen].name
        return ApiError("arm_mismatch", f"arm: this decision chose '{name}'; report that arm")

    def _expired(self) -> ApiError:
        return ApiError(
            "decision_expired",
            f"the decision's window of {self._experiment.settings.window_seconds} s has closed; "
            "report sooner, or use a longer window_seconds",
        )

    def _ignored(self) -> Observation:
        """The store has noted it, so that a resend is known, but has no arm to count it for."""
        return {"experiment": self._experiment.name, "arm": "", "status": "ignored"}

    def _duplicate(self, arm: int) -> Observation:
        experiment = self._experiment
        return {
            "experiment": experiment.name,
            "arm": experiment.arms[arm].name,
            "status": "duplicate",
        }


def milliseconds(moment: datetime) -> int:
    return round(1000 * moment.timestamp())


def conflict(is_event: bool, first: float | None) -> ApiError:
    """With the reward that came first, or with None for a cancel."""
    what = "event_id: this event" if is_event else "reward: this decision"
    outcome = "was cancelled" if first is None else f"already has the reward {first:.15g}"
    return ApiError("conflicting_reward", f"{what} {outcome}, and the first is final")


def harmed() -> ApiError:
    return ApiError("conflicting_reward", "cancel: this decision has a harm, so it was shown")


def no_such_decision() -> ApiError:
    return ApiError(
        "unknown_decision", "decision_id: no such decision; send the id that /choose gave"
    )


def needs_key() -> ApiError:
    return ApiError(
        "unauthorized", "send a key, or a decision_id of an experiment that has public_observe"
    )


def too_early() -> ApiError:
    return _bad_time("it is before the decision, or before the oldest that its unit still has")


def _bad_time(cause: str) -> ApiError:
    return ApiError("invalid_request", f"occurred_at: {cause}; check its offset and your clock")
