"""As in checks.py, for the values that an experiment with context stores."""

from typing import Any, NamedTuple

from pydantic_core import from_json

from agent.model.context.features import Features
from agent.model.context.lessons import HEAD, REMOVAL, TRIED
from agent.model.rewards import REWARD_MODELS
from agent.model.ticket import STAMP, TICKET_SIZE, Outcome, issued_at
from agent.store import checks
from agent.store.checks import LIMIT

PIECE_BYTES = 16_384  # of a checkpoint


class Shape(NamedTuple):
    arms: int  # or seats, once any has been removed
    reward_type: str
    features: Features


def context(shape: Shape, position: bytes, entry: bytes) -> bool:
    return len(position) == 4 and _entry(shape, _parsed(b"[%b]" % entry))


def stamp(_: Shape, packed: bytes) -> bool:
    return len(packed) == STAMP.size and issued_at(packed) < LIMIT


def lesson(shape: Shape, text: bytes) -> bool:
    parts = _parsed(text)
    head, entry = parts[: HEAD - 2], parts[HEAD - 2 :]
    is_whole = all(type(each) is int and 0 <= each < 10 * LIMIT for each in head)
    if is_whole and head[2:3] == [REMOVAL]:
        return len(entry) == 1 and type(entry[0]) is int and 0 <= entry[0] < shape.arms
    return is_whole and _entry(shape, entry) and max(head[2:4]) <= TRIED


def piece(_: Shape, packed: bytes) -> bool:
    """The whole has checksums, and is judged when it is read."""
    return len(packed) <= PIECE_BYTES


def log_row(shape: Shape, row: bytes) -> bool:
    size = REWARD_MODELS[shape.reward_type].log_row_size
    plain, entry = row[:size], row[size:]
    if plain[TICKET_SIZE : TICKET_SIZE + 1] == bytes([Outcome.OPEN]):
        plain = plain[: TICKET_SIZE + 1]
    is_plain = checks.LOG_ROW[shape.reward_type](shape.arms, plain)
    return is_plain and (not entry or _entry(shape, _parsed(b"[%b]" % entry)))


def _parsed(text: bytes) -> list[Any]:
    try:
        parts = from_json(text, allow_inf_nan=False)
    except ValueError:
        return []
    return parts if isinstance(parts, list) else []


def _entry(shape: Shape, parts: list[Any]) -> bool:
    if len(parts) < 3:
        return False
    arm, level, *row = parts
    is_level = type(level) in (int, float) and 0 <= level < LIMIT
    is_arm = type(arm) is int and 0 <= arm < shape.arms
    return is_arm and is_level and shape.features.could_store(row)
