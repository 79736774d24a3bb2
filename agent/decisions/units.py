"""Units: which decisions a visitor already has. Redis sees only a keyed hash of the id."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from agent.model.ticket import STAMP, TICKET_SIZE
from agent.model.view import View
from agent.store.experiment import ExperimentStore

SAMPLE = 200  # chooses
_NO_STAMP = bytes(STAMP.size)


@dataclass(frozen=True, slots=True)
class Holding:
    """One unit's decisions, oldest first: each one's ticket and its `Outcome`."""

    digest: bytes
    decisions: list[tuple[bytes, int]]
    made_for: bytes = b""  # the digest in the latest one's id, if that may be another unit's

    def claim(self, index: int = 0) -> bytes:
        """Asks a script to go on only if the unit has no newer decision, and to give it one."""
        latest = self.decisions[-1][0][: STAMP.size] if self.decisions else _NO_STAMP
        return self.digest + latest + index.to_bytes(2)


class Dominance:
    """Notices one unit making most of a worker's chooses, as when a bug gives everyone one id."""

    __slots__ = ("_chooses", "_units")

    def __init__(self) -> None:
        self._chooses = 0
        self._units = array("q")

    def see(self, chooses: int, units: list[str]) -> int:
        """At the end of each sample, the chooses of such a unit in it. Otherwise 0."""
        self._chooses += chooses
        if units:  # ids can be long, and a worker has many experiments
            self._units.extend(map(hash, units))
        if self._chooses < SAMPLE:
            return 0
        most = max(Counter(self._units).values(), default=0)
        sampled, self._chooses, self._units = self._chooses, 0, array("q")
        return most if 2 * most > sampled else 0


async def recall(
    stored: ExperimentStore, view: View, units: Iterable[str], *, choosing: bool, dominant: int = 0
) -> tuple[View, dict[str, Holding]]:
    """Each unit's decisions (for `choosing`, its latest at each position), and a current view."""
    while True:
        digests = {unit: view.experiment.signer.digest(unit) for unit in units}
        status, result, view = await stored.recall(
            view, b"".join(digests.values()), choosing, dominant
        )
        if status == b"ok":
            return view, {
                unit: _holding(digest, packed)
                for (unit, digest), packed in zip(digests.items(), result, strict=True)
            }


def as_newcomers(view: View, units: Iterable[str]) -> dict[str, Holding]:
    """What `recall` would give if none of them had a decision."""
    return {unit: Holding(view.experiment.signer.digest(unit), []) for unit in units}


def _holding(digest: bytes, packed: bytes) -> Holding:
    end = len(packed) - len(packed) % (TICKET_SIZE + 1)
    starts = range(0, end, TICKET_SIZE + 1)
    decisions = [(packed[at : at + TICKET_SIZE], packed[at + TICKET_SIZE]) for at in starts]
    return Holding(digest, decisions, packed[end:])
