"""A ticket says all there is to say about one decision, so Redis need only keep four bits for it.

Redis writes its stamp: the time, and the position among the experiment's decisions. The worker
writes its body. The scripts know the same layout, from lib/ticket.lua.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

STAMP = struct.Struct(">6sI")
BODY = struct.Struct(">IHHfd")  # lane, number, seat and flags, weight, propensity
TICKET_SIZE = STAMP.size + BODY.size

ARM_MASK = 0x1FFF
COMPARED = 0x2000  # it could have been the holdout's, so it counts in the lift
HOLDOUT = 0x4000
RESTRICTED = 0x8000
# No draw has these flags, since the holdout's are all compared. They mark a finished experiment's.
UNCOUNTED = RESTRICTED | HOLDOUT


class Outcome(IntEnum):
    """How one decision stands. All but the last are what its four bits hold."""

    NEVER_ISSUED = 0
    OPEN = 1
    FAILURE = 2
    SUCCESS = 3
    CANCELLED = 4
    CLOSED = 5


class Pick(NamedTuple):
    """One draw, before it has a number. `weight` is what its success adds to the verdict.

    A ranking has no verdict, and there it is the position in the list.
    """

    arm: int
    flags: int
    weight: float
    propensity: float


def pick_of(ticket: bytes) -> Pick:
    """Its `arm` is a seat."""
    _, _, arm, weight, propensity = BODY.unpack_from(ticket, STAMP.size)
    return Pick(arm & ARM_MASK, arm & ~ARM_MASK, weight, propensity)


def seat_of(ticket: bytes) -> int:
    """Until an arm is removed, that is its arm's row. `Experiment.arm_of` always gives the row."""
    return (ticket[16] << 8 | ticket[17]) & ARM_MASK


def is_uncounted(ticket: bytes) -> bool:
    return ticket[16] << 8 & ~ARM_MASK == UNCOUNTED


def are_counted(tickets: list[bytes], seats: int) -> bool:
    """Whether each is of one of the first `seats` seats, and none is uncounted."""
    for ticket in tickets:
        kind = ticket[16] << 8 | ticket[17]
        if kind & ARM_MASK >= seats or kind & ~ARM_MASK == UNCOUNTED:
            return False
    return True


def issued_at(ticket: bytes) -> int:
    """Milliseconds since the epoch, on the store's clock."""
    return int.from_bytes(ticket[:6])
