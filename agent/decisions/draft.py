"""What each choose in a group will get: a new decision, its unit's old one, or a refusal."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from agent.decisions.sampler import Sampler
from agent.decisions.units import Holding
from agent.model import labels
from agent.model.context.features import refuse_any
from agent.model.errors import ApiError
from agent.model.ticket import Outcome, issued_at
from agent.model.view import View
from agent.schemas.decisions import Choose


class Repeat(NamedTuple):
    """A unit's stored ticket, or the index of the decision that it got earlier in this group."""

    of: bytes | int
    unit: bytes  # its digest


Entry = int | Repeat  # a number is an index into the picks
Drafted = Entry | list[Entry] | slice | ApiError  # a slice of the picks is a wholly new list


class Draft:
    """Goes through the requests in order, and can stop after any of them."""

    def __init__(
        self, view: View, requests: list[Choose], holdings: Mapping[str, Holding], now: int
    ) -> None:
        self.sampler = Sampler(view)
        self.answers: list[Drafted] = []
        self.claims: list[bytes] = []
        self.units: dict[int, bytes] = {}  # the digest of each pick that has one
        self.contexts: list[bytes] = []  # in an experiment with context, each pick's
        self.limited = 0  # picks for which `eligible` left out some arm
        self.is_behind = False  # they were drawn from a model that was too old
        self._experiment = experiment = view.experiment
        self._requests, self._holdings = requests, holdings
        self._kept: dict[str | None, tuple[int, Repeat]] = {}  # a unit's arm, and its decision
        for unit, holding in holdings.items():
            for ticket, outcome in holding.decisions:
                if outcome != Outcome.CANCELLED and now < issued_at(ticket) + experiment.sticky_ms:
                    self._keep(unit, experiment.arm_of(ticket), ticket)

    def _keep(self, unit: str, arm: int, ticket: bytes) -> None:
        holding = self._holdings[unit]
        self._kept[unit] = arm, Repeat(ticket, holding.made_for or holding.digest)

    @property
    def done(self) -> bool:
        return len(self.answers) == len(self._requests)

    def finish(self) -> None:
        served, requests = self._experiment.served, self._requests
        if served and not self._holdings and ask_for_any_arm(requests):
            self.sampler.draw(served, len(requests))
            self.answers += range(len(requests))
        else:
            self.answers += map(self._answer, requests)

    def advance(self, seconds: float) -> None:
        """Go on for about this long, and by one request at least."""
        stop = time.monotonic() + seconds
        for request in self._requests[len(self.answers) :]:
            self.answers.append(self._answer(request))
            if time.monotonic() > stop:
                return

    def refuse_the_rest(self, refusal: ApiError) -> None:
        self.answers += [refusal] * (len(self._requests) - len(self.answers))

    def _answer(self, request: Choose) -> Drafted:
        if request.context and not request.lenient:
            return refuse_any(request.context)
        return self._decide(request)

    def unit_ids(self) -> bytes:
        """For the log: one for each claim."""
        if not (self.claims and self._experiment.settings.log_units):
            return b""
        units = {holding.digest: unit for unit, holding in self._holdings.items()}
        return labels.packed(units[digest] for digest in self.units.values())

    def _draw(self, arms: tuple[int, ...]) -> None:
        self.sampler.draw(arms)

    def _decide(self, request: Choose) -> Drafted:
        if request.wants_list:
            message = "experiment: it has no positions; call /choose, or create one with positions"
            return ApiError("invalid_request", message)
        arms, unit = self._experiment.servable(request.eligible), request.unit
        if isinstance(arms, ApiError):
            return arms
        if unit in self._kept and self._kept[unit][0] in arms:
            return self._kept[unit][1]
        index = len(self.sampler.picks)
        self._draw(arms)
        self.limited += len(arms) < len(self._experiment.served)
        if unit is not None:
            holding = self._holdings[unit]
            self._kept[unit] = self.sampler.picks[index].arm, Repeat(index, holding.digest)
            self.claims.append(holding.claim(index))
            self.units[index] = holding.digest
        return index


def ask_for_any_arm(requests: list[Choose]) -> bool:
    for each in requests:  # noqa: SIM110, since a generator costs more than a lone request's check
        if each.eligible or each.context or each.wants_list:
            return False
    return True
