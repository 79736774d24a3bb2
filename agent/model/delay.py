"""The ages of decisions and the delays of successes, as lib/delay.lua gives them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from agent.model.counts import table
from policies.arrays import Floats
from policies.evidence.delay import BINS, Buckets


@dataclass(frozen=True, slots=True)
class Waiting:
    last_issue: int
    delays: Floats
    starts: list[int]
    copies: list[bytes]

    @classmethod
    def parse(cls, part: list[Any]) -> Self | None:
        if not part:
            return None
        last_issue, delays, fields = part
        copies = dict(sorted(zip(map(int, fields[::2]), fields[1::2], strict=True)))
        bins = table(delays[: 8 * BINS], BINS, 1)[:, 0].astype(float)
        return cls(last_issue, bins, list(copies), list(copies.values()))

    def buckets(self, shown: Floats, now: int) -> Buckets:
        arms = len(shown)
        ends = [*(int.from_bytes(copy[:6]) for copy in self.copies), self.last_issue][1:]
        packed = b"".join([copy[6:].ljust(8 * arms, b"\0") for copy in self.copies])
        before = np.vstack([table(packed, len(self.copies), arms), shown])
        oldest, youngest = np.maximum(now - np.array([self.starts, ends]), 0) / 1000
        return Buckets(oldest, youngest, np.maximum(before[1:] - before[:-1], 0.0))
