"""What a list shows of an experiment, left packed until there is time to unpack it."""

from typing import NamedTuple

from agent.model.counts import checked_counts
from agent.model.errors import damaged
from agent.model.record import Record
from agent.model.rewards import REWARD_MODELS
from agent.store import formats
from policies.arrays import Ints


class Overview(NamedTuple):
    name: str
    record: Record | bytes
    counts: bytes
    issued: int
    totals: bytes
    departed: bytes

    def unpack(self) -> tuple[Record, Ints, bytes, int]:
        """Its record, counts and totals, and the decisions ever issued. Raises `Unreadable`."""
        record = self.record
        if isinstance(record, bytes):
            record = read_record(self.name, record)
        arms = len(record.settings.arms)
        counts = checked_counts(self.name, self.counts, arms, self.issued, self.departed)
        if not REWARD_MODELS[record.settings.reward_type].fits(self.totals, counts):
            raise damaged(self.name, "its totals are missing or do not fit its counts")
        return record, counts, self.totals, self.issued


def read_record(name: str, text: bytes) -> Record:
    try:
        return formats.decode(text)
    except ValueError:
        raise damaged(name, "its key 'record' cannot be read") from None
