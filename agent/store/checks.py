"""What each stored key may hold, so that a restore lets in nothing that its readers would trip on.

A flaw is a `ValueError`. publish.lua checks that the keys agree with each other.
"""

import math
import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from pydantic import ValidationError

from agent.model.decision_id import TICKET_SIZE, issued_at, pick_of
from agent.model.errors import invalid_request
from agent.model.experiment import Record
from agent.model.snapshot import COUNTS, Outcome, table
from agent.schemas.backup import Head, Piece
from agent.store.redis.pipe import Argument
from policies.arrays import Ints

FORMAT = "1"
LIMIT = 10**14  # for counts and times: Lua prints smaller numbers whole, and dates hold them
WHOLE = "(?:0|[1-9][0-9]{0,13})"
WHOLE_FIELDS = frozenset({
    "issued", "evidence", "evidence_at", "next_close", "generation", "next_free", "last_issue",
    "fade_since", "verdict_since", "verdict_position", "lift_since", "lift_position",
    "history_spacing", "next_point", "late", "expires",
})  # fmt: skip
REAL_FIELDS = frozenset({"fade_level", "fade_base", "lift_holdout"})
OTHER_FIELDS = frozenset({"format", "turn", "fade_past"})
LANE_BYTES = bytes(16 * a + b for a in range(Outcome.CLOSED) for b in range(Outcome.CLOSED))


def checked_head(name: str, head: Head) -> tuple[Record, dict[str, Argument]]:
    """The record, and the state to store. Its rules come from the record."""
    if head.state.get("format") != FORMAT:
        raise ValueError(f"it is not in storage format {FORMAT}; upgrade this agent")
    record = _record(name, head.record)
    rules = record.rules()
    state = {field: text.encode("latin-1") for field, text in head.state.items()}
    needed = {"issued", "evidence", "turn", "verdict_since"}
    if rules["half_life"]:
        needed |= {"fade_since", "fade_level", "fade_base"}
    if missing := needed - state.keys():
        raise ValueError(f"state: {min(missing)} is missing")
    for field, value in state.items():
        if field in WHOLE_FIELDS:
            sound = _whole(value) and (field != "history_spacing" or int(value) >= 1000)
        elif field in REAL_FIELDS:
            sound = _real(value, 0, LIMIT)
        else:
            sound = field in OTHER_FIELDS or field in rules
        if not sound:
            raise ValueError(f"state: {field[:64]} is unknown or out of range")
    if rules["half_life"] and not _changes(state):
        raise ValueError("state: fade_past is not a rising list of times and levels")
    state.pop("expires", None)  # publishing sets it afresh
    return record, {field: value for field, value in (state | rules).items() if value != ""}


def checked_command(piece: Piece, arms: int) -> str:
    """The Redis command that stores this piece."""
    for pattern, (command, is_sound) in KEYS.items():
        if re.fullmatch(pattern, piece.key):
            items, width = piece.items, 2 if command in ("HSET", "ZADD") else 1
            shaped = len(items) == 1 if command == "SET" else len(items) % width == 0
            starts = range(0, len(items), width)
            if shaped and all(is_sound(arms, *items[at : at + width]) for at in starts):
                return command
            raise ValueError(f"{piece.key} holds something that banditd never stores")
    raise ValueError(f"there is no key {piece.key!r} in storage format {FORMAT}")


def _record(name: str, text: bytes) -> Record:
    try:
        record = Record.model_validate_json(text)
    except ValidationError as error:
        raise ValueError(f"record: {invalid_request(error.errors())}") from None
    if record.settings.name != name:
        raise ValueError("record: it has another name")
    if not (
        record.model_fields_set >= {"created_at", "incarnation", "secret"}
        and re.fullmatch("[0-9a-f]{16} [0-9a-f]{64}", f"{record.incarnation} {record.secret}")
        and all(0 <= level < LIMIT for level in record.imported_levels.values())
    ):
        raise ValueError("record: its time, incarnation, secret or levels are missing or malformed")
    return record


def _whole(text: bytes, limit: int = LIMIT) -> bool:
    return bool(re.fullmatch(WHOLE.encode(), text)) and int(text) < limit


def _real(text: bytes, low: float, high: float) -> bool:
    plain = re.fullmatch(rb"-?[0-9]{1,40}(\.[0-9]{1,400})?(e[+-]?[0-9]{1,3})?", text)
    return bool(plain) and low <= float(text) <= high


def _changes(state: dict[str, bytes]) -> bool:
    words = [*state.get("fade_past", b"").split(), state["fade_since"], state["fade_level"]]
    times, levels = words[::2], words[1::2]
    return (
        len(times) == len(levels) <= 64
        and all(map(_whole, times))
        and all(_real(level, 0, LIMIT) for level in levels)
        and all(float(a) <= float(b) for a, b in pairwise(levels))
    )


def _integers(packed: bytes, most: int) -> bool:
    if len(packed) % 8 or len(packed) > 8 * most:
        return False
    numbers = np.frombuffer(packed, ">i8")
    return bool(np.all((numbers >= 0) & (numbers < LIMIT)))


def _counts(rows: int, packed: bytes) -> bool:
    if not _integers(packed, rows * len(COUNTS)):
        return False
    counts: Ints = table(packed, rows, len(COUNTS))
    return bool(np.all(counts[:, 0] >= counts[:, 1:].sum(axis=1)))


def _ticket(arms: int, ticket: bytes) -> bool:
    arm, _, weight, propensity = pick_of(ticket)
    in_range = arm < arms and issued_at(ticket) < LIMIT
    return in_range and 0 <= weight < math.inf and 0 <= propensity < 1 + 1e-9


def _tickets(arms: int, digest: bytes, packed: bytes) -> bool:
    starts = range(0, len(packed), TICKET_SIZE)
    shaped = len(digest) == 12 and len(packed) % TICKET_SIZE == 0 and 0 < len(starts) <= 32
    return shaped and all(_ticket(arms, packed[at : at + TICKET_SIZE]) for at in starts)


def _log_row(arms: int, row: bytes) -> bool:
    shaped = len(row) == TICKET_SIZE + 1 and Outcome.OPEN <= row[-1] < Outcome.CLOSED
    return shaped and _ticket(arms, row[:-1])


def _cohort_field(arms: int, field: bytes, value: bytes) -> bool:
    if field.startswith(b"lane:"):
        return _whole(field[5:], 2**32) and len(value) == 22
    return _whole(field, arms) and _whole(value)


def _bucket(arms: int, time: bytes, copy: bytes) -> bool:
    timed = _whole(time) and len(copy) >= 6 and int.from_bytes(copy[:6]) <= int(time)
    return timed and _integers(copy[6:], arms)


def _stream(_: int, words: bytes) -> bool:
    return len(words) == 4 * 625 and any(words[4:-4]) and int.from_bytes(words[-4:]) <= 624


# For each key, the command that writes it and a test of one entry, given the number of arms.
KEYS: dict[str, tuple[str, Callable[..., bool]]] = {
    "counts": ("SET", _counts),
    "stream": ("SET", _stream),
    "cohorts": ("ZADD", lambda _, cohort, score: _whole(cohort, 10**11) and score == cohort),
    f"cohort:{WHOLE}": ("HSET", _cohort_field),
    f"lane:{WHOLE}:{WHOLE}": ("SET", lambda _, bits: not bits.translate(None, LANE_BYTES)),
    "units": ("ZADD", lambda _, generation, written: _whole(generation) and _whole(written)),
    f"units:{WHOLE}": ("HSET", _tickets),
    "shown": ("SET", lambda arms, packed: _integers(packed, arms)),
    "buckets": ("HSET", _bucket),
    "delays": ("SET", lambda _, packed: _integers(packed, 256)),
    "weights": ("HSET", lambda arms, arm, sum_: _whole(arm, arms) and _real(sum_, 0, LIMIT)),
    "lift": ("SET", lambda _, packed: _counts(2, packed)),
    "history": ("HSET", lambda arms, time, packed: _whole(time) and _counts(arms, packed)),
    "log": ("RPUSH", _log_row),
    "faded": ("HSET", lambda arms, at, sum_: _whole(at, 3 * arms) and _real(sum_, -1e25, 1e25)),
}
