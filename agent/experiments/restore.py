"""Restoring an experiment, with nothing let in that its readers would trip on.

A flaw is a `ValueError`. publish.lua checks that the keys agree with each other.
"""

from asyncio import to_thread
from dataclasses import asdict
from functools import partial
from itertools import pairwise

from pydantic import ValidationError

from agent.model.context.features import Features
from agent.model.errors import invalid_request
from agent.model.record import Record
from agent.schemas.backup import Head, Piece
from agent.schemas.settings import Settings
from agent.store import context_checks, formats
from agent.store.checks import LIMIT, real, whole
from agent.store.keys import STATE_FIELDS, Check, Key, key_with
from agent.store.redis.pipe import Argument
from agent.store.transfer import Part, Shape, Stage, unsound


async def begin(stage: Stage, head: Head) -> None:
    try:
        record, state = await to_thread(checked_head, stage.name, head)
    except ValueError as flaw:
        raise unsound(stage.name, str(flaw)) from None
    await stage.open(head.record, state, len(record.settings.arms), head.keys)


async def add(stage: Stage, pieces: list[Piece]) -> None:
    shape = await stage.shape()
    try:
        keys = await to_thread(lambda: [_checked_key(piece, shape) for piece in pieces])
    except ValueError as flaw:
        raise unsound(stage.name, str(flaw)) from None
    for piece, key in zip(pieces, keys, strict=True):
        await stage.add(Part(piece.key, piece.size, piece.at, piece.items), key, shape)


def checked_head(name: str, head: Head) -> tuple[Record, dict[str, Argument]]:
    """The record, and the state to store. Its rules come from the record."""
    state = {field: text.encode("latin-1") for field, text in head.state.items()}
    if not whole(state.get("format", b"")):
        raise ValueError("state: it names no storage format")
    if (format_ := int(state["format"])) > formats.NEWEST_FORMAT:
        raise ValueError(
            f"it is in storage format {format_}, from a newer banditd; upgrade this one"
        )
    record = _checked_record(name, head.record)
    if formats.format_of(record) > format_:
        raise ValueError(f"record: it has settings that storage format {format_} does not")
    rules = formats.rules(record)
    needed = {"issued", "evidence", "turn", "verdict_since"}
    if rules["half_life"]:
        needed |= {"fade_since", "fade_level", "fade_base"}
    if missing := needed - state.keys():
        raise ValueError(f"state: {min(missing)} is missing")
    for field, value in state.items():
        if not (STATE_FIELDS[field](value) if field in STATE_FIELDS else field in rules):
            raise ValueError(f"state: {field[:64]} is unknown or out of range")
    if rules["half_life"] and not _changes(state):
        raise ValueError("state: fade_past is not a rising list of times and levels")
    state.pop("expires", None)  # publishing sets it afresh
    return record, {field: value for field, value in (state | rules).items() if value != ""}


def _checked_record(name: str, text: bytes) -> Record:
    """A file can hold anything, so its settings must also be ones that a request could make."""
    try:
        record = formats.decode(text)
        fields = asdict(record.settings)
        # Every arm may have been removed, though none can be created so.
        Settings.model_validate(fields | {"arms": fields["arms"] or ["any"]})
    except ValidationError as error:
        raise ValueError(f"record: {invalid_request(error.errors())}") from None
    except ValueError:
        raise ValueError("record: it is not JSON") from None
    if record.settings.name != name:
        raise ValueError("record: it has another name")
    return record


def _checked_key(piece: Piece, shape: Shape) -> Key:
    key, items = key_with(piece.key), piece.items
    if key is None or not (key.check or key.with_context):
        raise ValueError(f"banditd has no key {piece.key!r}")
    check = _check(key, shape)
    if check is None:
        kind = (
            f"the reward_type {shape.reward_type}" if key.check else "an experiment with no context"
        )
        raise ValueError(f"{kind} has no key {piece.key!r}")
    width = 2 if key.type in ("hash", "zset") else 1
    shaped = len(items) == 1 if key.type == "string" else len(items) % width == 0
    starts = range(0, len(items), width)
    if not (shaped and all(check(*items[at : at + width]) for at in starts)):
        raise ValueError(f"{piece.key} holds something that banditd never stores")
    return key


def _check(key: Key, shape: Shape) -> Check | None:
    if shape.features and key.with_context:
        features = Features.of_types(shape.features)
        return partial(
            key.with_context, context_checks.Shape(shape.seats, shape.reward_type, features)
        )
    check = key.check.get(shape.reward_type) if isinstance(key.check, dict) else key.check
    return check and partial(check, getattr(shape, key.by))


def _changes(state: dict[str, bytes]) -> bool:
    words = [*state.get("fade_past", b"").split(), state["fade_since"], state["fade_level"]]
    times, levels = words[::2], words[1::2]
    return (
        len(times) == len(levels) <= 64
        and all(map(whole, times))
        and all(real(level, 0, LIMIT) for level in levels)
        and all(float(a) <= float(b) for a, b in pairwise(levels))
    )
