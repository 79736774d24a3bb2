"""Which arm a ticket is for, once arms have come and gone.

Redis keeps a row for each arm that is there, in the order of the settings, so a removal moves the
later rows up. A ticket cannot be rewritten, so it names a seat and not a row. A seat passes to a
new arm, and the ticket's stamp says whether it came before that. lib/roster.lua has the same rule.
"""

import struct
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count

from agent.model.ticket import STAMP, seat_of
from policies.arrays import MAX_ARMS

REMOVED = 0xFFFF  # in the place of a row
MOST_SEATS = 2 * MAX_ARMS  # one change can replace every arm
# Positions wrap and clocks are set back, so near in time the position decides, and else the time.
NEAR_MS = 3_600_000
_PACKED = struct.Struct(">H6sI")


@dataclass(frozen=True, slots=True)
class Seat:
    number: int
    # When its arm took it, as a stamp. An arm from before any removal has had it for ever.
    time: int = 0
    position: int = 0

    def had(self, ticket: bytes) -> bool:
        """Whether the ticket was issued since."""
        packed_time, position = STAMP.unpack_from(ticket)
        later = int.from_bytes(packed_time) - self.time
        if not self.time or abs(later) >= NEAR_MS:
            return later >= 0
        return bool((position - self.position) % 2**32 < 2**31)


@dataclass(frozen=True, slots=True)
class Roster:
    """Until the first removal it is empty, and an arm's seat is its row."""

    seats: tuple[Seat, ...] = ()  # for each arm
    removed: int = 0  # how many arms have been
    removed_at: int = 0  # the time of the last removal
    rivals: int = 0  # the removed arms that the verdict's present test has compared

    def changed(
        self, before: int, leaving: Collection[int], added: int, now: int, issued: int
    ) -> "Roster":
        """From `before` arms. `now` and `issued` may be read at any time under the old settings."""
        if not (self.removed or leaving):
            return self
        seats = self.seats if self.removed else tuple(map(Seat, range(before)))
        # The leaving arms' seats are not free yet: they are served until this change is stored.
        taken = {seat.number for seat in seats}
        free = (number for number in count() if number not in taken)
        staying = (seat for row, seat in enumerate(seats) if row not in leaving)
        return replace(
            self,
            seats=(*staying, *(Seat(next(free), now, issued % 2**32) for _ in range(added))),
            removed=self.removed + len(leaving),
            removed_at=now if leaving else self.removed_at,
        )

    def fits(self, arms: int) -> bool:
        numbers = {seat.number for seat in self.seats}
        are_stamps = all(0 <= s.time < 2**48 and 0 <= s.position < 2**32 for s in self.seats)
        is_whole = len(numbers) == len(self.seats) == (arms if self.removed else 0)
        are_counts = min(self.removed, self.removed_at, self.rivals) >= 0
        return is_whole and are_stamps and are_counts and numbers <= set(range(MOST_SEATS))

    def packed(self) -> bytes:
        """For the scripts: by seat, its arm's row and since when."""
        if not self.removed:
            return b""
        highest = max((seat.number for seat in self.seats), default=0)
        entries = [_PACKED.pack(REMOVED, bytes(6), 0)] * (highest + 1)
        for row, seat in enumerate(self.seats):
            entries[seat.number] = _PACKED.pack(row, seat.time.to_bytes(6), seat.position)
        return b"".join(entries)


class Seating:
    """A roster, ready to be asked."""

    def __init__(self, roster: Roster) -> None:
        self.numbers = [seat.number for seat in roster.seats]
        self._held = {seat.number: (row, seat) for row, seat in enumerate(roster.seats)}

    def was_there(self, row: int, ticket: bytes) -> bool:
        """Whether that arm had been added when the ticket was issued."""
        return self._held[self.numbers[row]][1].had(ticket)

    def arm_of(self, ticket: bytes) -> int:
        """Its row, or REMOVED."""
        row, seat = self._held.get(seat_of(ticket), (REMOVED, None))
        return row if seat and seat.had(ticket) else REMOVED
