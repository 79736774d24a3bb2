"""A worker's own run of decision numbers."""

import secrets

from agent.model.roster import Seating
from agent.model.ticket import BODY, Pick
from policies.arrays import MAX_ARMS

NUMBERS_PER_LANE = 2**16
_OWN_SEATS = list(range(MAX_ARMS))


class Lane:
    """A number that Redis may have seen is never used again."""

    __slots__ = ("cohort", "id", "next")

    def __init__(self, cohort: int) -> None:
        self.cohort = cohort
        self.id = secrets.randbits(32)
        self.next = 0

    def has_room(self, cohort: int, count: int) -> bool:
        return cohort == self.cohort and self.next + count <= NUMBERS_PER_LANE

    def number(self, picks: list[Pick], seating: Seating | None = None) -> list[bytes]:
        seats = seating.numbers if seating else _OWN_SEATS
        first, lane, pack = self.next, self.id, BODY.pack
        self.next += len(picks) + len(picks) % 2  # two decisions share a byte of the bit field
        return [
            pack(lane, number, seats[arm] | flags, weight, propensity)
            for number, (arm, flags, weight, propensity) in enumerate(picks, first)
        ]
