"""Whether one value of a guardrail's keys is of a kind that banditd writes."""

import re

from agent.model.guardrails import STAKES
from agent.store.checks import are_amounts, counts, real, whole

_ID = re.compile(b"[0-9a-f]{12}")


def totals(arms: int, field: bytes, value: bytes) -> bool:
    guardrail, _, rest = field.partition(b":")
    if not _ID.fullmatch(guardrail):
        return False
    if rest == b"counts":
        return counts(arms, value)
    return whole(value) if rest == b"since" else whole(rest, arms) and _numbers(value, 4)


def bets(arms: int, field: bytes, value: bytes) -> bool:
    guardrail, _, arm = field.partition(b":")
    if guardrail == b"since":
        return whole(arm, arms) and whole(value)
    return bool(_ID.fullmatch(guardrail)) and whole(arm, arms) and _numbers(value, 1 + 2 * STAKES)


def ledger_entry(_: int, field: bytes, entry: bytes) -> bool:
    if len(field) == 10:
        return not entry
    shaped = len(entry) > 20 and are_amounts(entry[:20], 2) and are_amounts(entry[21:], 0, 1)
    return shaped and bool(_ID.fullmatch(field[10:])) and entry[20] <= 100


def _numbers(text: bytes, count: int) -> bool:
    words = text.split(b" ")
    return len(words) == count and all(real(each, -1e30, 1e30) for each in words)
