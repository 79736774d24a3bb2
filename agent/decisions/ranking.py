"""Rankings. A list is consecutive ordinary decisions, and a choose is a list of one."""

from collections import defaultdict
from collections.abc import Mapping

from agent.decisions.draft import Draft, Drafted, Entry, Repeat
from agent.decisions.units import Holding
from agent.model.errors import ApiError
from agent.model.ticket import pick_of
from agent.model.view import View
from agent.schemas.decisions import Choose, Rank

MOST_DECISIONS = 2_000  # in one script, which holds up all of Redis while it runs


class RankingDraft(Draft):
    def __init__(
        self, view: View, requests: list[Choose], holdings: Mapping[str, Holding], now: int
    ) -> None:
        # For each unit, by position: its arm there, and its decision.
        self._lists: defaultdict[str, dict[int, tuple[int, Repeat]]] = defaultdict(dict)
        super().__init__(view, requests, holdings, now)

    def finish(self) -> None:
        self.answers += map(self._answer, self._requests)

    def _keep(self, unit: str, arm: int, ticket: bytes) -> None:
        position = int(pick_of(ticket).weight)
        self._lists[unit][position] = arm, Repeat(ticket, self._holdings[unit].digest)

    def _decide(self, request: Choose) -> Drafted:
        positions = self._experiment.settings.positions or 1
        count = (request.count or positions) if isinstance(request, Rank) else 1
        if count > positions:
            message = f"count: this experiment has {positions} positions; ask for no more"
            return ApiError("invalid_request", message)
        arms = self._experiment.servable(request.eligible)
        if isinstance(arms, ApiError):
            return arms
        count, first = min(count, len(arms)), len(self.sampler.picks)
        if request.unit is None:
            self.sampler.draw_list(arms, count)
            return slice(first, first + count) if request.wants_list else first
        entries = self._for_unit(request.unit, arms, count)
        return entries if request.wants_list else entries[0]

    def _for_unit(self, unit: str, arms: tuple[int, ...], count: int) -> list[Entry]:
        held, holding = self._lists[unit], self._holdings[unit]
        kept: list[int | None] = []
        for position in range(1, count + 1):
            arm = held[position][0] if position in held else None
            # A shorter list may since have given it a higher place.
            kept.append(arm if arm in arms and arm not in kept else None)
        index = len(self.sampler.picks)
        if kept.count(None) == count:
            self.sampler.draw_list(arms, count)
        elif None in kept:
            self.sampler.fill_list(arms, kept)
        entries: list[Entry] = []
        for position, arm in enumerate(kept, 1):
            if arm is not None:
                entries.append(held[position][1])
                continue
            entries.append(index)
            held[position] = self.sampler.picks[index].arm, Repeat(index, holding.digest)
            self.claims.append(holding.claim(index))
            self.units[index] = holding.digest
            index += 1
        return entries
