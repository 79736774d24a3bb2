"""What a ranking experiment knows of its positions."""

from typing import NamedTuple

from policies.arrays import Floats
from policies.evidence.counts import Evidence
from policies.ranking.exposure import Cells, Exposure, interval, links


class Ranking(NamedTuple):
    cells: Cells
    exposure: Exposure
    departed: Floats  # [P, P]: the removed arms' links between the positions
    lists: float  # how many there have been, faded like the rest
    blind: Evidence  # with every decision one trial, whatever its position

    def intervals(self) -> list[list[float]]:
        ends = interval(self.cells, self.departed, self.exposure)
        return [[low, high] for low, high in zip(*ends, strict=True)]

    def links_with(self, leaving: list[int]) -> Floats:
        """`departed`, once these arms have gone too."""
        cells = Cells(self.cells.successes[leaving], self.cells.trials[leaving])
        return self.departed + links(cells, self.exposure)
