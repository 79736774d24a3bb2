"""Rewards that are amounts, such as money or scores. A success is a total above 0."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from agent.model.decision_id import UnitSigner
from agent.model.fading import Fading
from agent.model.record import Record
from agent.model.rewards.amount import ripening
from agent.model.rewards.amount.steps import PACKED_SIZE, Steps, unpack
from agent.model.rewards.amount.totals import PARTS, in_caps, is_possible
from agent.model.rewards.base import Kept, Reading
from agent.model.rewards.binary import BinaryRewards
from agent.model.snapshot import Snapshot
from agent.model.ticket import TICKET_SIZE, Outcome
from policies.amounts import verdict
from policies.amounts.evidence import AmountEvidence
from policies.arrays import Floats, Ints


class AmountRewards:
    signer = UnitSigner
    stage_width = verdict.WIDTH
    log_columns = ("total",)
    log_row_size: ClassVar[int] = TICKET_SIZE + 1 + PACKED_SIZE
    imported = None

    def __init__(self, record: Record) -> None:
        settings = record.settings
        if not settings.reward_cap:
            raise ValueError("amounts need a cap")
        self.steps = Steps(settings.reward_cap)
        self.scale = self.steps.amount(self.steps.cap)
        self.cap_in_steps = self.steps.cap
        self._arms, self._window = len(settings.arms), settings.window_seconds
        self._conversion = BinaryRewards(record)

    @staticmethod
    def fits(totals: bytes, counts: Ints) -> bool:
        arms = len(counts)
        return is_possible(totals, arms) and _agree(in_caps(totals, arms, 1)[0], counts)

    def logged(self, result: bytes) -> tuple[float, ...]:
        total = unpack(result[1:]) if result[0] != Outcome.OPEN else 0
        return self.steps.amount(min(max(total, 0), self.steps.cap)), self.steps.amount(total)

    def read(self, snapshot: Snapshot, counts: Ints) -> Reading:
        _, _, packed, faded, follow_ups = snapshot.sums
        reading = self._conversion.read(snapshot, counts)
        counted, squares = in_caps(packed, self._arms, self.steps.cap)
        if not _agree(counted, counts):
            raise ValueError("the amounts do not fit the successes")
        lifetime = float(counted.sum())
        if reading.fading:
            counted, squares = self._faded(reading.fading, faded)
        if follow_ups and reading.waiting and self._arms:
            shown = (counts[:, 0] - counts[:, 4]).astype(np.float64)
            ages = reading.waiting.ages(shown, snapshot.now, self._window)
            growth = ripening.growth(follow_ups, lifetime, reading.waiting.delays, ages.trials)
            counted, squares = counted * growth, squares * growth**2
        counted = np.minimum(counted, reading.evidence.successes)
        evidence = AmountEvidence.of(reading.evidence, counted, np.minimum(squares, counted))
        return reading._replace(evidence=evidence, by_failures=False, totals=packed)

    def _faded(self, fading: Fading, fields: list[bytes]) -> tuple[Floats, Floats]:
        counted, squares = replace(fading, fields=fields).totals(self._arms, 2)
        return counted / self.steps.cap, squares / PARTS**2

    def kept(self, part: list[Any]) -> Kept:
        settled, lift, by_time = part
        stage = np.zeros((self._arms, verdict.WIDTH))
        for bucket in settled:
            for arm, sums in enumerate(bucket):
                if sums:
                    stage[arm] += list(map(float, sums.split()))
        history = dict(zip(map(int, by_time[::2]), by_time[1::2], strict=True))
        shaped = [(lift, 2), *((packed, self._arms) for packed in history.values())]
        if not all(is_possible(*each) for each in shaped):
            raise ValueError("impossible totals")
        # Taking back a refunded sale can leave a rounding error under 0.
        return Kept(np.maximum(stage, 0), lift, history)


def _agree(counted: Floats, counts: Ints) -> bool:
    return bool(np.array_equal(counted > 0, counts[:, 1] > 0))
