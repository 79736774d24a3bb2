"""Whether one stored value is of a kind that banditd writes. The table of keys names these."""

import math
import re
from collections.abc import Callable

import numpy as np

from agent.model import labels
from agent.model.counts import COUNTS, is_possible, table
from agent.model.events import Entry
from agent.model.memory import Memory
from agent.model.rewards.amount import ripening, totals
from agent.model.rewards.amount.steps import LIMB, PACKED_SIZE, unpack
from agent.model.ticket import TICKET_SIZE, Outcome, issued_at, pick_of
from policies.amounts import verdict
from policies.ranking.limits import MOST_POSITIONS

LIMIT = 10**14  # for counts and times: Lua prints smaller numbers whole, and dates hold them
WHOLE = "(?:0|[1-9][0-9]{0,13})"
_MOST_STEPS = 2**46 * LIMB  # half of what the limbs hold, so that adding to it cannot wrap
_LANE_BYTES = bytes(16 * a + b for a in range(Outcome.CLOSED) for b in range(Outcome.CLOSED))


def whole(text: bytes, limit: int = LIMIT) -> bool:
    return bool(re.fullmatch(WHOLE.encode(), text)) and int(text) < limit


def real(text: bytes, low: float, high: float) -> bool:
    plain = re.fullmatch(rb"-?[0-9]{1,40}(\.[0-9]{1,400})?(e[+-]?[0-9]{1,3})?", text)
    return bool(plain) and low <= float(text) <= high


def integers(packed: bytes, most: int) -> bool:
    if len(packed) % 8 or len(packed) > 8 * most:
        return False
    numbers = np.frombuffer(packed, ">i8")
    return bool(np.all((numbers >= 0) & (numbers < LIMIT)))


def counts(rows: int, packed: bytes) -> bool:
    if not integers(packed, rows * len(COUNTS)):
        return False
    return is_possible(table(packed, rows, len(COUNTS)))


def _ticket(arms: int, ticket: bytes) -> bool:
    arm, _, weight, propensity = pick_of(ticket)
    in_range = arm < arms and issued_at(ticket) < LIMIT
    return in_range and 0 <= weight < math.inf and 0 <= propensity < 1 + 1e-9


def tickets(arms: int, digest: bytes, packed: bytes) -> bool:
    starts = range(0, len(packed), TICKET_SIZE)
    shaped = (
        len(digest) == 12
        and len(packed) % TICKET_SIZE == 0
        and 0 < len(starts) <= 8 * MOST_POSITIONS
    )
    return shaped and all(_ticket(arms, packed[at : at + TICKET_SIZE]) for at in starts)


def are_amounts(packed: bytes, *allowed: int) -> bool:
    """Whether it is one of the allowed numbers of amounts."""
    each = [packed[at : at + PACKED_SIZE] for at in range(0, len(packed), PACKED_SIZE)]
    return len(packed) / PACKED_SIZE in allowed and all(
        int.from_bytes(amount[6:]) < LIMB and abs(unpack(amount)) < _MOST_STEPS for amount in each
    )


def unlabelled(row: bytes) -> bytes:
    """Nothing, if its label is not sound."""
    plain, (unit, observed_at) = labels.split(row)
    return plain if observed_at < LIMIT and _parses(bytes.decode, unit) else b""


def log_row(arms: int, row: bytes) -> bool:
    shaped = len(row) == TICKET_SIZE + 1 and Outcome.OPEN <= row[TICKET_SIZE] < Outcome.CLOSED
    return shaped and _ticket(arms, row)


def amount_log_row(arms: int, row: bytes) -> bool:
    start, total = row[: TICKET_SIZE + 1], row[TICKET_SIZE + 1 :]
    return log_row(arms, start) and are_amounts(total, 0 if start[-1] == Outcome.OPEN else 1)


PLAIN_ROW = {"binary": log_row, "amount": amount_log_row}
LOG_ROW: dict[str, Callable[..., bool]] = {
    "binary": lambda arms, row: log_row(arms, unlabelled(row)),
    "amount": lambda arms, row: amount_log_row(arms, unlabelled(row)),
}


def cohort_field(arms: int, field: bytes, value: bytes) -> bool:
    if field.startswith(b"lane:"):
        return whole(field[5:], 2**32) and len(value) == 22
    return whole(field, arms) and whole(value)


def amount_cohort_field(arms: int, field: bytes, value: bytes) -> bool:
    return whole(value) if field == b"totals" else cohort_field(arms, field, value)


def bucket(arms: int, time: bytes, copy: bytes) -> bool:
    timed = whole(time) and len(copy) >= 6 and int.from_bytes(copy[:6]) <= int(time)
    return timed and integers(copy[6:], arms)


def stream(_: int, words: bytes) -> bool:
    return len(words) == 4 * 625 and any(words[4:-4]) and int.from_bytes(words[-4:]) <= 624


def lane(_: int, bits: bytes) -> bool:
    return not bits.translate(None, _LANE_BYTES)


def owner(arms: int, stamp: bytes, entry: bytes) -> bool:
    if stamp == b"moved":
        return True
    moved = len(entry) == 13 + TICKET_SIZE and _ticket(arms, entry[13:])
    return len(stamp) == 10 and (len(entry) == 13 or moved) and entry[12] <= 1


def event(arms: int, field: bytes, value: bytes) -> bool:
    shaped = len(field) in (22, 24) and len(value) in (3, 13)
    return shaped and Outcome.OPEN < value[0] < Outcome.CLOSED and int.from_bytes(value[1:3]) < arms


def amount_event(arms: int, field: bytes, value: bytes) -> bool:
    what, ticket = value[: -TICKET_SIZE - 1], value[-TICKET_SIZE - 1 : -1]
    shaped = what == b"x" + bytes(PACKED_SIZE) or (what[:1] == b"+" and are_amounts(what[1:], 1))
    return shaped and len(field) in (22, 24) and _ticket(arms, ticket)


def weight(arms: int, arm: bytes, value: bytes) -> bool:
    return whole(arm, arms) and real(value, 0, LIMIT)


def failure_weight(arms: int, field: bytes, value: bytes) -> bool:
    return field == b"stage" or (whole(field, 2 * arms) and real(value, 0, LIMIT))


def faded(arms: int, field: bytes, value: bytes) -> bool:
    return whole(field, 3 * arms) and real(value, -1e25, 1e25)


def amount_faded(arms: int, field: bytes, value: bytes) -> bool:
    if field.startswith(b"amount:"):
        return whole(field[7:], 2 * arms) and real(value, -1e40, 1e40)
    return faded(arms, field, value)


def total(_: int, stamp: bytes, entry: bytes) -> bool:
    shaped = len(stamp) == 10 and are_amounts(entry[:20], 2) and are_amounts(entry[22:], 0, 1)
    return shaped and len(entry) >= 22 and entry[20] <= 100 and entry[21] <= 1


def amounts(rows: int, packed: bytes) -> bool:
    return totals.is_possible(packed, rows)


def lift_amounts(_: int, packed: bytes) -> bool:
    return amounts(2, packed)


def past_amounts(arms: int, time: bytes, packed: bytes) -> bool:
    return whole(time) and amounts(arms, packed)


def follow_ups(_: int, packed: bytes) -> bool:
    shaped = len(packed) % 8 == 0 and len(packed) <= 16 * ripening.WIDTH
    return shaped and bool(table(packed, 2, ripening.WIDTH).min() >= 0)


def moments(arms: int, field: bytes, value: bytes) -> bool:
    if field == b"first":
        return whole(value)
    bucket, colon, arm = field.rpartition(b":")
    sums = value.split(b" ")
    shaped = (not colon or whole(bucket)) and whole(arm, arms) and len(sums) == verdict.WIDTH
    return shaped and all(real(each, -LIMIT, LIMIT) for each in sums)


def departed_name(seats: int, member: bytes, score: bytes) -> bool:
    found = re.fullmatch(rb"([0-9]{4}) [0-9]{14} (.{1,800})", member)
    return bool(found and int(found[1]) < seats and score == b"0" and _parses(bytes.decode, member))


def text(_: int, packed: bytes) -> bool:
    return _parses(bytes.decode, packed)


def own_score(_: int, member: bytes, score: bytes) -> bool:
    return whole(member) and score == member


def journal_entry(_: int, line: bytes) -> bool:
    return _parses(Entry.parse, line)


def memory(_: int, text: bytes) -> bool:
    return _parses(Memory.model_validate_json, text)


def _parses(parse: Callable[[bytes], object], text: bytes) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True
