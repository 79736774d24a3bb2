"""The label that a row of the log may end in. lib/labels.lua writes it."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from agent.model.ticket import TICKET_SIZE

LABELLED = 128  # added to the row's outcome
_FIXED = struct.Struct(">6s12sH")


class Label(NamedTuple):
    unit: bytes = b""
    observed_at: int = 0  # milliseconds


_NONE = Label()


def split(row: bytes) -> tuple[bytes, Label]:
    """The row as it would be with no label, and the label."""
    if len(row) <= TICKET_SIZE + _FIXED.size or row[TICKET_SIZE] < LABELLED:
        return row, _NONE
    observed, _, length = _FIXED.unpack(row[-_FIXED.size :])
    end = len(row) - _FIXED.size - length
    if end <= TICKET_SIZE:
        return row, _NONE
    plain = row[:TICKET_SIZE] + bytes([row[TICKET_SIZE] - LABELLED]) + row[TICKET_SIZE + 1 : end]
    return plain, Label(row[end : end + length], int.from_bytes(observed))


def packed(units: Iterable[str]) -> bytes:
    """Ids for a script, each behind its length."""
    return b"".join([len(each).to_bytes(2) + each for each in map(str.encode, units)])
