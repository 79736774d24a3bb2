"""What a simulated sale pays. The scenario's means are then the arms' conversion rates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from policies.arrays import Floats, Ints


class Sales(ABC):
    """Amounts are those that count, in caps."""

    cap: float
    means: Floats  # of a sale of each arm; one value stands for any number of arms

    @abstractmethod
    def draw(self, decision: int, arms: Ints, luck: np.random.Generator) -> Floats:
        """What a sale of each of these arms pays."""

    @property
    def in_money(self) -> Floats:
        """The mean sale of each arm."""
        return self.cap * self.means

    def can_pay(self, conversions: Sequence[float]) -> bool:
        """Whether every arm that converts has a sale to draw."""
        return not ((np.array(conversions) > 0) & (self.means == 0)).any()

    def worth(self, conversions: Floats) -> Floats:
        """The mean amount of a decision, in money. Both are shaped [K, runs]."""
        return conversions * self.in_money[:, None]


class ResampledSales(Sales):
    """A sale is drawn from its arm's real ones. `amounts` are in money, and above 0."""

    def __init__(self, amounts: Sequence[Floats], cap: float) -> None:
        # In order, so that the same luck brings a sale of the same rank under every policy.
        held = [np.minimum(np.sort(each), cap) / cap if len(each) else [0.0] for each in amounts]
        self.cap, self.means = cap, np.array([np.mean(each) for each in held])
        self._amounts = np.concatenate(held)
        self._sizes = np.array([len(each) for each in held])
        self._starts = self._sizes.cumsum() - self._sizes

    def draw(self, decision: int, arms: Ints, luck: np.random.Generator) -> Floats:
        ranks = (luck.random(len(arms)) * self._sizes.take(arms, mode="clip")).astype(np.int64)
        return np.asarray(self._amounts.take(self._starts.take(arms, mode="clip") + ranks))


class TableSales(Sales):
    """A sale is its cell in a table of amounts that count, by round and then by arm."""

    def __init__(self, table: Sequence[Sequence[float]], cap: float) -> None:
        self.cap, self._table = cap, np.array(table, dtype=np.float64) / cap
        self.means = self._table.sum(axis=0) / np.maximum((self._table > 0).sum(axis=0), 1)

    def draw(self, decision: int, arms: Ints, luck: np.random.Generator) -> Floats:
        return np.asarray(self._table[decision].take(arms))
