"""Whether a log's rewards are amounts, and what is to be said of them if they are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from policies.arrays import Floats
from simulator.amounts.cap import about_holding, figure
from simulator.amounts.money import is_total

STRAYS = 0.05  # with so few other rewards for each 1, they look like slips
HEAVY = 0.1  # the share of the sum of squares at which one reward shows a tail that the log lacks


@dataclass(frozen=True, slots=True)
class Amounts:
    cap: float
    cap_given: bool  # if not, it is the largest reward
    sales: int  # rewards above 0
    capped: int
    negative: int


class Survey:
    """One pass over the usable rewards, before they are held between 0 and the cap."""

    def __init__(self, chunks: Iterable[Floats], cap: float | None) -> None:
        self._cap = cap
        self._sales = self._ones = self._capped = self._negative = 0
        self._largest = self._total = self._squares = self._last = 0.0
        for rewards in chunks:
            self._sales += int((rewards > 0).sum())
            self._ones += int((rewards == 1).sum())
            self._capped += int((rewards > (cap or np.inf)).sum())
            self._negative += int((rewards < 0).sum())
            self._largest = max(self._largest, float(rewards.max()))
            self._total += float(rewards.sum())
            self._squares += float(np.square(rewards[rewards > 0]).sum())
            self._last = float(rewards[-1])

    def amounts(self) -> Amounts:
        """The ValueError says why the rewards cannot be valued."""
        if is_total(self._last, self._total, self._sales):
            raise ValueError("its last reward is the sum of the others; remove the row of totals")
        if not (cap := self._cap or self._largest):
            raise ValueError("no usable reward is above 0, so give --reward-cap for their scale")
        return Amounts(cap, self._cap is not None, self._sales, self._capped, self._negative)

    def warnings(self, first_odd_line: int | None) -> Iterator[tuple[str, str]]:
        """`first_odd_line` has the first reward other than 0 and 1, if only that shows amounts."""
        yield from about_holding(self.amounts().cap, self._sales, self._capped, self._negative)
        odd = self._sales - self._ones + self._negative
        if first_odd_line and odd <= max(1, STRAYS * self._ones):
            yield (
                "nearly_binary",
                f"Read as amounts, though every reward is 0 or 1 but {odd:,}, from line "
                f"{first_odd_line}. If that is a slip, correct it.",
            )
        elif self._cap is None and self._largest**2 > HEAVY * self._squares:
            yield (
                "heavy_tail",
                f"The largest reward, {figure(self._largest)}, stands out, so larger ones may "
                "be too rare to be in the log, and the intervals may end too low. "
                "Give --reward-cap: they then hold for the amounts that count.",
            )
