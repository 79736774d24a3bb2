"""Clicks in a ranking.

What is summed for an arm elsewhere is summed here for each cell: one arm at one position.
"""

from dataclasses import replace

import numpy as np

from agent.model.counts import COUNTS, table
from agent.model.ranking import Ranking
from agent.model.record import Record
from agent.model.rewards.base import Reading
from agent.model.rewards.binary import BinaryRewards, Sums
from agent.model.snapshot import Snapshot
from policies.arrays import Ints
from policies.ranking.evidence import at_first_position
from policies.ranking.exposure import Cells, fit

# A window that closes changes an arm's other counts, and not its cells'.
CHECKED = [COUNTS.index(name) for name in ("decisions", "successes", "cancelled")]


class RankedRewards(BinaryRewards):
    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self._positions = positions = record.settings.positions or 1
        self._links = np.array(record.links) if record.links else np.zeros((positions, positions))
        self._links_level = record.links_level

    def read(self, snapshot: Snapshot, counts: Ints) -> Reading:
        shape = len(counts), self._positions
        by_cell = table(snapshot.sums[2], shape[0] * shape[1], len(COUNTS))
        by_arm = by_cell.reshape(*shape, len(COUNTS)).sum(axis=1)
        if not np.array_equal(by_arm[:, CHECKED], counts[:, CHECKED]):
            raise ValueError("the cells do not add up to the counts")

        own = self._ripened(snapshot, by_cell)
        won, lost, shown = (each.reshape(shape) for each in own[:3])
        fading, waiting = own.fading, own.waiting and replace(own.waiting, cells=shape[1])
        departed = self._links * 2.0 ** min(
            0.0, self._links_level - (fading.level if fading else 0)
        )
        cells = Cells(won, won + lost)
        exposure = fit(cells, departed)
        successes, failures = at_first_position(cells, exposure)

        sums = Sums(
            won.sum(axis=1), lost.sum(axis=1), shown.sum(axis=1), fading, waiting, own.spare
        )
        if backlog := self._backlog(counts, sums):
            # A pending decision will be worth as much of a trial as its position is seen.
            seen = (shown @ exposure.values + 1.0) / (sums.shown + 1.0)
            backlog = replace(backlog, kept=seen if backlog.kept is None else seen * backlog.kept)
        evidence = self._evidence(counts, successes, failures, fading, backlog)
        blind = self._evidence(counts, sums.successes, sums.failures, fading)
        lists = snapshot.issued / shape[1] if fading is None else float(shown[:, 0].sum())
        ranking = Ranking(cells, exposure, departed, lists, blind)
        total = float(sums.shown.sum())
        return Reading(evidence, total, fading, waiting, own.spare, False, backlog, b"", ranking)
