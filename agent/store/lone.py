"""Which calls lone.lua can take, and its argument for each.

The argument is a byte for the kind of call, the guard, the settings that the script needs, and then
the decision. lib/lone/ unpacks the same layout.
"""

import struct
from typing import Any

from agent.model.record import Record
from agent.model.snapshot import Guard
from agent.model.ticket import ARM_MASK, BODY, STAMP, TICKET_SIZE, Outcome
from agent.store import formats
from agent.store.groups import Issue, Settlement

# A plain experiment has no other rule, so a new feature takes the general scripts until it is here.
PLAIN_RULES = {"incarnation", "window", "span", "sticky", "active_arms", "log_size", "history_size"}
_CHOOSE = struct.Struct("<B16s5d4dBd12s20s")
_OBSERVE = struct.Struct("<B16s5d4dB31s")
_REPLY = struct.Struct("<Bqqq")  # 0 if the view was stale; the time; the settled and the issued
_WAS_OPEN = bytes([Outcome.OPEN])
_NO_SUMS: list[list[bytes]] = [[], []]
DONE = 1  # a reply's first byte
UNUSUAL, UNFIT = b"unusual", b"unfit"


class Lone:
    """For one revision of a plain experiment."""

    __slots__ = ("_rules", "is_free")

    def __init__(self, record: Record) -> None:
        settings = record.settings
        window = 1000 * settings.window_seconds
        self._rules = record.span_ms, window, settings.log_size, record.history_points
        # Whether its decisions are free choices: some arm is active, and none is served regardless.
        self.is_free = settings.only_arm is None and any(arm.active for arm in settings.arms)

    @staticmethod
    def of(record: Record) -> "Lone | None":
        rules = {name for name, value in formats.rules(record).items() if value != ""}
        return Lone(record) if rules <= PLAIN_RULES and record.settings.seed is None else None

    def choose(self, guard: Guard, issue: Issue) -> bytes | None:
        body = issue.bodies
        if len(body) != BODY.size or issue.claims or issue.turn:
            return None
        _, _, seat_and_flags, _, _ = BODY.unpack(body)
        if seat_and_flags > ARM_MASK:
            return None
        return self.plain_choose(guard, issue.nonce, issue.cohort, body, issue.fresh)

    def plain_choose(
        self, guard: Guard, nonce: bytes, cohort: int, body: bytes, fresh: int = 0
    ) -> bytes:
        return _CHOOSE.pack(1, *guard, *self._rules, fresh, cohort, nonce, body)

    def observe(self, guard: Guard, settlement: Settlement) -> bytes | None:
        report, claims, details, by_failures, unmatched, ambiguous, doubtful = settlement
        if (
            len(report) != TICKET_SIZE + 1
            or claims
            or details
            or unmatched
            or ambiguous
            or doubtful
        ):
            return None
        return self.plain_observe(guard, report, by_failures)

    def plain_observe(self, guard: Guard, report: bytes, by_failures: int) -> bytes:
        return _OBSERVE.pack(2, *guard, *self._rules, by_failures, report)


def stamp_of(reply: bytes) -> bytes:
    """That of the decision, for a choose that is done."""
    _, now, _, issued = _REPLY.unpack_from(reply)
    return STAMP.pack(now.to_bytes(6), (issued - 1) % 2**32)


def time_and_snapshot(reply: bytes, revision: bytes) -> tuple[int, list[Any] | None]:
    _, now, settled, issued = _REPLY.unpack_from(reply)
    if len(reply) == _REPLY.size:
        return now, None
    counts_at = _REPLY.size + 1 + reply[_REPLY.size]
    turn = reply[_REPLY.size + 1 : counts_at]
    return now, [revision, b"", reply[counts_at:], settled, turn, b"", issued, _NO_SUMS]


def in_full(reply: bytes, revision: bytes, *, is_choose: bool) -> list[Any]:
    """What choose.lua or observe.lua would have answered."""
    now, snapshot = time_and_snapshot(reply, revision)
    result = stamp_of(reply) if is_choose else _WAS_OPEN
    full = [b"ok", now, result] if reply[0] == DONE else [b"stale", now, b""]
    return [*full, snapshot] if snapshot else full
