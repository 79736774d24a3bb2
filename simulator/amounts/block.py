"""A block of simulated runs whose successes are sales, each with an amount."""

import numpy as np

from policies.amounts.evidence import AmountEvidence
from policies.arrays import Bools, Floats, Ints
from policies.evidence.counts import Evidence
from simulator.amounts.sales import Sales
from simulator.simulation.block import Block
from simulator.simulation.ledger import Ledger, Outcomes

SALES_AT_ONCE = 1_000_000  # of a batch, so that memory does not grow with its size


class AmountLedger(Ledger):
    """After the successes and failures, it sums the amounts in caps, and their squares."""

    SUMS = 4

    def evidence(self, arms: int) -> Evidence:
        counted, squares = (each[:arms].T for each in self.sums[2:])
        return AmountEvidence.of(super().evidence(arms), counted, squares)


class AmountBlock(Block):
    LEDGER = AmountLedger

    @property
    def worth(self) -> Floats:
        return self._sales.worth(self.means)

    @property
    def _sales(self) -> Sales:
        assert self._scenario.sales is not None
        return self._scenario.sales

    def _pay(self, arm: Ints, wins: Bools) -> Outcomes:
        amounts = wins * self._sales.draw(self.made, arm, self._luck)
        self.reward += amounts * self._sales.cap
        return wins, ~wins, amounts, amounts * amounts

    def _pay_batch(self, pulls: Ints, wins: Floats) -> Outcomes:
        counted, squares = np.zeros((2, wins.size))
        owed = wins.astype(np.int64).ravel()
        while owing := np.count_nonzero(owed):
            now = np.minimum(owed, SALES_AT_ONCE // owing)
            cells = np.repeat(np.arange(wins.size), now)
            amounts = self._sales.draw(self.made, cells // wins.shape[1], self._luck)
            counted += np.bincount(cells, amounts, wins.size)
            squares += np.bincount(cells, amounts * amounts, wins.size)
            owed -= now
        self.reward += counted.reshape(wins.shape).sum(axis=0) * self._sales.cap
        return wins.ravel(), (pulls - wins).ravel(), counted, squares
