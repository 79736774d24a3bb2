"""Observes of 0 or 1, for observe.lua. A decision's first outcome is final."""

import struct
from collections.abc import Awaitable, Mapping
from operator import add

from agent.decisions.matching import (
    NO_TICKET,
    PLAIN_FIELDS,
    Match,
    Matcher,
    conflict,
    harmed,
    milliseconds,
    needs_key,
    no_such_decision,
)
from agent.decisions.units import Holding
from agent.model.decision_id import NOBODY
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.roster import REMOVED
from agent.model.ticket import Outcome, are_counted
from agent.model.view import View
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore, Reply
from agent.store.groups import Settlement

OPEN = int(Outcome.OPEN)  # an enum's member is slow to look up
HARMED = 6  # which lib/harms/keys.lua gives a cancel that comes after a harm
SEEN_EVENT = 16  # which lib/events.lua adds to the first outcome of an event that is sent again
OUTCOMES: dict[float | None, bytes] = {
    0: bytes([Outcome.FAILURE]),
    1: bytes([Outcome.SUCCESS]),
    None: bytes([Outcome.CANCELLED]),
}
_REWARDS = {outcome[0]: reward for reward, outcome in OUTCOMES.items()}


class BinaryMatcher(Matcher):
    takes_events = (OPEN,)

    def __init__(self, experiment: Experiment, holdings: Mapping[str, Holding], now: int) -> None:
        super().__init__(experiment, holdings, now)
        self._details: list[bytes] = []  # for each report, once any has an event or a time
        self._ambiguous = 0
        self._sent: set[bytes] = set()

    def match_all(self, requests: list[Observe]) -> list[Match]:
        if reports := plain_reports(self._experiment, requests):
            self._reports += reports
            return [(each, None) for each in reports]
        return super().match_all(requests)

    def match(self, request: Observe) -> Match:
        if request.keyless and (refusal := _keyless_refusal(self._experiment, request)):
            return None, refusal
        outcome = OUTCOMES.get(request.reward)
        if outcome is None or request.refund_of is not None:
            return None, _not_binary()
        occurred = milliseconds(request.occurred_at) if request.occurred_at else None
        ticket: bytes | None
        if request.unit is None:
            if isinstance(verified := self._of_id(request.decision_id), ApiError):
                return None, verified
            ticket = verified[0]
        else:
            holding = self._candidates(request, self._holdings[request.unit], occurred)
            if isinstance(holding, ApiError):
                return None, holding
            ticket = self._of_unit(holding, request, occurred)
            if occurred is None and request.event_id is None and request.reward is not None:
                ticket = self._earlier_with(holding, outcome, request.arm) or ticket
        usual = ticket and occurred is None and request.arm is None
        refusal = None if usual else self._refusal(ticket, request, occurred)
        if refusal and request.event_id is None:
            return None, refusal
        report = (ticket or NO_TICKET) + (bytes([Outcome.NEVER_ISSUED]) if refusal else outcome)
        if self._details or request.event_id is not None or occurred is not None:
            self._add_details(request, 0 if refusal else occurred or 0)
        self._reports.append(report)
        if self._holdings:
            self._sent.add(report)
        return report, refusal

    def _candidates(
        self, request: Observe, holding: Holding, occurred: int | None
    ) -> Holding | ApiError:
        """The unit's decisions that the observe may be about."""
        return holding

    def _earlier_with(self, holding: Holding, outcome: bytes, arm: str | None) -> bytes | None:
        """It may be a resend, so it goes to a decision that has this reward, as a duplicate."""
        for old, found in reversed(holding.decisions[:-1]):
            has_it = found == outcome[0] or (found == OPEN and old + outcome in self._sent)
            if has_it and self._may_have_chosen(old, arm):
                self._ambiguous += holding.decisions[-1][1] == OPEN
                return old
        return None

    def _may_have_chosen(self, ticket: bytes, name: str | None) -> bool:
        """A removed arm's name is not kept, but it differed from those of the arms beside it."""
        seating, named = self._experiment.seating, self._experiment.index.get(name or "")
        if named is None:
            return True
        if seating and self._arm_of(ticket) == REMOVED:
            return not seating.was_there(named, ticket)
        return self._arm_of(ticket) == named

    def _add_details(self, request: Observe, occurred: int) -> None:
        event, unit = request.event_id, request.unit
        self._details += [2 * NOBODY + bytes(6)] * (len(self._reports) - len(self._details))
        self._details.append(
            (NOBODY if event is None else self._experiment.signer.event_digest(event))
            + (NOBODY if unit is None else self._holdings[unit].digest)
            + occurred.to_bytes(6)
        )

    def commit(self, stored: ExperimentStore, view: View, claims: bytes) -> Awaitable[Reply]:
        reports, details = b"".join(self._reports), b"".join(self._details)
        by_failures = int(view.by_failures)
        signs = self._unmatched, self._ambiguous, self._doubtful
        return stored.observe(view, Settlement(reports, claims, details, by_failures, *signs))

    def answers(
        self, requests: list[Observe], matches: list[Match], result: bytes
    ) -> list[Observation | ApiError]:
        experiment, arm_of = self._experiment, self._arm_of
        if not experiment.seating and result == bytes([OPEN]) * len(requests):
            name, arms = experiment.name, experiment.arms
            return [
                {"experiment": name, "arm": arms[arm_of(each)].name, "status": "recorded"}
                for each in self._reports
            ]
        outcomes, event_arms = iter(result), struct.iter_unpack(">H", result[len(self._reports) :])
        answers: list[Observation | ApiError] = []
        for request, (report, refusal) in zip(requests, matches, strict=True):
            found = next(outcomes) if report else 0
            if report and found == OPEN and (arm := arm_of(report)) != REMOVED:
                name = experiment.arms[arm].name
                answers.append({"experiment": experiment.name, "arm": name, "status": "recorded"})
            elif found >= SEEN_EVENT:
                first = found - SEEN_EVENT
                answers.append(self._unchanged(request, next(event_arms)[0], first, is_event=True))
            elif report and not refusal:
                answers.append(self._unchanged(request, arm_of(report), found, is_event=False))
            else:
                answers.append(refusal or no_such_decision())
        return answers

    def _unchanged(
        self, request: Observe, arm: int, found: int, *, is_event: bool
    ) -> Observation | ApiError:
        if arm == REMOVED:
            return self._ignored()
        if found == HARMED:
            return harmed()
        if found not in _REWARDS:
            return self._expired() if found == Outcome.CLOSED else no_such_decision()
        first = _REWARDS[found]
        return self._duplicate(arm) if first == request.reward else conflict(is_event, first)


def plain_reports(experiment: Experiment, requests: list[Observe]) -> list[bytes]:
    """What `match` would make of each, if all are just a sound id and an outcome. Or else none."""
    ids, outcomes = [], []
    for request in requests:
        outcome = OUTCOMES.get(request.reward)
        if not (outcome and request.__pydantic_fields_set__ <= PLAIN_FIELDS) or request.keyless:
            return []
        ids.append(request.decision_id or "")
        outcomes.append(outcome)
    tickets = [] if experiment.seating else experiment.signer.verify_all(ids)
    if not tickets or not are_counted(tickets, len(experiment.arms)):
        return []
    return list(map(add, tickets, outcomes))


def _not_binary() -> ApiError:
    return ApiError(
        "invalid_request",
        "reward: must be 0 or 1; other amounts and refunds need the reward_type 'amount'",
    )


def _keyless_refusal(experiment: Experiment, request: Observe) -> ApiError | None:
    if not (experiment.settings.public_observe and request.decision_id):
        return needs_key()
    if request.event_id is not None or request.occurred_at is not None:
        return ApiError("unauthorized", "event_id and occurred_at need a key; leave them out")
    return None
