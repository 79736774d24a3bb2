"""What docs/api.md says of amounts, in exact decimals, with none of the agent's code."""

from dataclasses import dataclass, field
from decimal import Decimal

CAP, STEP = Decimal(100), Decimal("0.0001")


@dataclass(eq=False)
class Decision:
    id: str
    arm: str
    unit: str | None
    age: int = 0
    is_closed: bool = False
    is_cancelled: bool = False
    amounts: list = field(default_factory=list)
    unnamed: Decimal | None = None  # its one event with no id


@dataclass(frozen=True)
class Event:
    to: Decision | str  # or a unit
    amount: Decimal | None  # None cancels
    name: str | None = None
    refund_of: str | None = None


class Books:
    """It never forgets an event, so it must not be asked about one that is over a window old."""

    def __init__(self, feedback):
        self.silence = "failures" if feedback == "successes_only" else "expired"
        self.decisions = []
        self._events = {}  # by owner and name: the amount, and the decision that it went to

    def held_by(self, unit):
        return [each for each in self.decisions if each.unit == unit and not each.is_closed]

    def observe(self, event):
        """The status or the error's code, and the decision that took the event, if one did."""
        if event.amount is not None and abs(event.amount) > 1_000_000 * CAP:
            return "invalid_request", None
        amount = None if event.amount is None else event.amount.quantize(STEP)
        owner = event.to if isinstance(event.to, str) else event.to.unit or event.to
        if (owner, event.name) in self._events:
            first, decision = self._events[owner, event.name]
            return ("duplicate", decision) if first == amount else ("conflicting_reward", None)
        decision = self._find(event, owner, amount)
        if isinstance(decision, str):
            return decision, None
        status = self._add(decision, amount, event.name)
        if status not in ("recorded", "duplicate"):
            return status, None
        if event.name:
            self._events[owner, event.name] = amount, decision
        return status, decision

    def _find(self, event, owner, amount):
        """The event's decision, or an error's code."""
        sale, sold = self._events.get((owner, event.refund_of), (None, None))
        if sale is not None and sale >= 0:
            return sold
        if not isinstance(event.to, str):
            return event.to
        if amount is not None and amount < 0:
            return "unknown_decision" if event.refund_of else "invalid_request"
        if not (held := self.held_by(event.to)):
            return "unknown_decision"
        if amount is not None and not event.name:  # it cannot be told from a resend
            return ([each for each in held[:-1] if each.unnamed == amount] or held)[-1]
        return held[-1]

    def _add(self, decision, amount, name):
        if decision.is_closed:
            return "decision_expired"
        if decision.is_cancelled:
            return "duplicate" if amount is None else "conflicting_reward"
        if amount is None:
            decision.is_cancelled = not decision.amounts
            return "recorded" if decision.is_cancelled else "conflicting_reward"
        if not name:
            if decision.unnamed is not None:
                return "duplicate" if decision.unnamed == amount else "conflicting_reward"
            decision.unnamed = amount
        decision.amounts.append(amount)
        return "recorded"

    def count_of(self, decision):
        if decision.is_cancelled:
            return "cancelled"
        if decision.amounts:
            return "successes" if sum(decision.amounts) > 0 else "failures"
        return self.silence if decision.is_closed else "pending"

    def money(self, arm):
        totals = [sum(each.amounts) for each in self.decisions if each.arm == arm]
        return {
            "total": sum(totals),
            "counted": sum(min(max(total, 0), CAP) for total in totals),
            "capped": sum(total > CAP for total in totals),
        }
