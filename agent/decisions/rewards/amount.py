"""Observes of amounts, for observe_amounts.lua. Each new event adds to its decision's total."""

import struct
from collections.abc import Awaitable
from enum import IntEnum
from functools import lru_cache

from agent.decisions.matching import (
    CLOCK_ERROR_MS,
    NO_TICKET,
    PLAIN_FIELDS,
    Match,
    Matcher,
    conflict,
    harmed,
    milliseconds,
    needs_key,
    no_such_decision,
    too_early,
)
from agent.model.decision_id import NOBODY
from agent.model.errors import ApiError
from agent.model.rewards.amount import AmountRewards
from agent.model.rewards.amount.steps import MOST_CAPS, PACKED_SIZE, Steps, pack, unpack
from agent.model.roster import REMOVED
from agent.model.ticket import Outcome
from agent.model.view import View
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore, Reply

MOST_EVENTS = 100  # of one decision
# A kind, an amount and a ticket; the digests of the event, of a refund's sale and of the unit;
# whether it is by unit, and the arm that it names; when it occurred, and with the clock's error.
_REPORT = struct.Struct(">c10s30s12s12s12s?H6s6s")
_RESULT = struct.Struct(">BH10s")
_QUESTION, _AMOUNT, _CANCEL = b"?", b"+", b"x"
_NO_AMOUNT = bytes(PACKED_SIZE)  # a cancel's: it is unlike any amount, even 0
_ANY_ARM, _UNKNOWN_ARM = 0xFFFF, 0xFFFE


class Status(IntEnum):
    RECORDED = 1
    DUPLICATE = 2
    OTHER_AMOUNT = 3
    WAS_CANCELLED = 4
    HAS_EVENTS = 5
    FULL = 6
    CLOSED = 7
    UNKNOWN = 8
    NO_SALE = 9
    OTHER_ARM = 10
    TOO_EARLY = 11
    HAS_HARMS = 12


_RECORDED = int(Status.RECORDED)  # an enum's member is slow to look up


class AmountMatcher(Matcher):
    takes_events = (Outcome.OPEN, Outcome.FAILURE, Outcome.SUCCESS)
    what, cap_name = "amounts", "reward_cap"  # for messages

    @property
    def _steps(self) -> Steps:
        assert isinstance(self._experiment.rewards, AmountRewards)
        return self._experiment.rewards.steps

    def _digest(self, event_id: str) -> bytes:
        return self._experiment.signer.event_digest(event_id)

    def match(self, request: Observe) -> Match:
        if request.keyless:
            return None, self._keyless_refusal(request)
        amount = self._amount(request.reward)
        if isinstance(amount, ApiError):
            return None, amount
        occurred = milliseconds(request.occurred_at) if request.occurred_at else None
        ticket: bytes | None = None
        if request.unit is None:
            if isinstance(verified := self._of_id(request.decision_id), ApiError):
                return None, verified
            ticket, unit = verified
        else:
            unit = self._holdings[request.unit].digest
            if request.refund_of is None:
                ticket = self._of_unit(self._holdings[request.unit], request, occurred)
        usual = request.__pydantic_fields_set__ <= PLAIN_FIELDS
        refusal = None if usual else self._refusal(ticket, request, occurred)
        if refusal and request.event_id is None:
            return None, refusal
        moment = max(1, occurred) if occurred is not None and not refusal else 0
        report = _REPORT.pack(
            _QUESTION if refusal else _CANCEL if request.cancel else _AMOUNT,
            amount,
            ticket or NO_TICKET,
            NOBODY if request.event_id is None else self._digest(request.event_id),
            NOBODY if request.refund_of is None else self._digest(request.refund_of),
            unit,
            request.unit is not None,
            _ANY_ARM
            if request.arm is None
            else self._experiment.index.get(request.arm, _UNKNOWN_ARM),
            moment.to_bytes(6),
            (moment + CLOCK_ERROR_MS).to_bytes(6),
        )
        self._reports.append(report)
        return report, refusal

    def _keyless_refusal(self, request: Observe) -> ApiError:
        is_public = self._experiment.settings.public_observe
        if is_public and isinstance(self._of_id(request.decision_id), tuple):
            return ApiError("unauthorized", f"{self.what} need a key; report them from your server")
        return needs_key()

    def _amount(self, reward: float | None) -> bytes | ApiError:
        if reward is None:
            return _NO_AMOUNT
        if isinstance(reward, bool):
            return _invalid(f"reward: must be a number, since {self.what} have a size")
        if (packed := _packed(self._steps, reward)) is None:
            return _invalid(
                f"reward: it is over {MOST_CAPS:,} times the {self.cap_name}; check its currency"
            )
        return packed

    def _refusal(
        self, ticket: bytes | None, request: Observe, occurred: int | None
    ) -> ApiError | None:
        if request.refund_of is not None:  # only the store knows its decision
            return self._in_the_future(occurred)
        if request.unit is not None and (request.reward or 0) < 0:
            return _invalid(
                "refund_of: a refund by unit must give its sale's event_id, to reach that decision"
            )
        return super()._refusal(ticket, request, occurred)

    def commit(self, stored: ExperimentStore, view: View, claims: bytes) -> Awaitable[Reply]:
        reports = b"".join(self._reports)
        return stored.observe_amounts(view, reports, claims, self._unmatched, self._doubtful)

    def answers(
        self, requests: list[Observe], matches: list[Match], result: bytes
    ) -> list[Observation | ApiError]:
        results = _RESULT.iter_unpack(result)
        name, arms = self._experiment.name, self._experiment.arms
        answers: list[Observation | ApiError] = []
        for request, (report, refusal) in zip(requests, matches, strict=True):
            status, arm, first = next(results) if report else (Status.UNKNOWN, 0, b"")
            if status == _RECORDED and arm != REMOVED:
                answers.append({"experiment": name, "arm": arms[arm].name, "status": "recorded"})
            elif status == Status.UNKNOWN:
                answers.append(refusal or no_such_decision())
            elif arm == REMOVED and status != Status.NO_SALE:
                answers.append(self._ignored())
            else:
                answers.append(self._answer(request, Status(status), arm, first))
        return answers

    def _answer(
        self, request: Observe, status: Status, arm: int, first: bytes
    ) -> Observation | ApiError:
        match status:
            case Status.DUPLICATE:
                return self._duplicate(arm)
            case Status.OTHER_AMOUNT if request.event_id is None:
                return ApiError(
                    "conflicting_reward",
                    f"reward: this decision already has {self._steps.amount(unpack(first)):.15g} "
                    "with no event_id; give each order and refund an event_id of its own",
                )
            case Status.OTHER_AMOUNT:
                return conflict(is_event=True, first=self._steps.amount(unpack(first)))
            case Status.WAS_CANCELLED:
                return conflict(is_event=first == _NO_AMOUNT, first=None)
            case Status.HAS_EVENTS:
                message = "cancel: this decision already has an amount; refund that instead"
                return ApiError("conflicting_reward", message)
            case Status.HAS_HARMS:
                return harmed()
            case Status.FULL:
                return _invalid(
                    f"event_id: a decision takes at most {MOST_EVENTS} events, and this one has "
                    "them; report whole orders, or make each visit its own unit"
                )
            case Status.NO_SALE:
                message = "refund_of: this unit has no such sale in the window; send the sale first"
                return ApiError("unknown_decision", message)
            case Status.OTHER_ARM:
                return self._other_arm(arm)
            case Status.TOO_EARLY:
                return too_early()
        return self._expired()


@lru_cache(maxsize=4096)  # most amounts are 0 or one of a few prices
def _packed(steps: Steps, amount: float) -> bytes | None:
    return None if (whole := steps.of(amount)) is None else pack(whole)


def _invalid(message: str) -> ApiError:
    return ApiError("invalid_request", message)
