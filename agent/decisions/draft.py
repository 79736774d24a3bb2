"""What each choose in a group will get: a new decision, its unit's old one, or a refusal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agent.decisions.sampler import Drawer
from agent.decisions.units import Holding
from agent.model.decision_id import arm_of, issued_at
from agent.model.errors import ApiError
from agent.model.snapshot import Outcome
from agent.model.view import View
from agent.schemas.decisions import Choose


class Repeat(NamedTuple):
    """A unit's stored ticket, or the index of the decision that it got earlier in this group."""

    of: bytes | int


class Draft(NamedTuple):
    drawer: Drawer
    slots: Sequence[int | Repeat | ApiError] | None = None  # None: each gets a new one, in order
    claims: bytes = b""


def draft(view: View, requests: list[Choose], holdings: Mapping[str, Holding], now: int) -> Draft:
    experiment, drawer = view.experiment, Drawer(view)
    if experiment.served and not holdings and not any(each.eligible for each in requests):
        drawer.draw(experiment.served, len(requests))
        return Draft(drawer)

    kept: dict[str | None, tuple[int, Repeat]] = {}  # a unit's arm, and its decision
    for unit, holding in holdings.items():
        for ticket, outcome in holding.decisions:
            if outcome != Outcome.CANCELLED and now < issued_at(ticket) + experiment.sticky_ms:
                kept[unit] = arm_of(ticket), Repeat(ticket)
    slots: list[int | Repeat | ApiError] = []
    claims = []
    for request in requests:
        arms = experiment.servable(request.eligible)
        if isinstance(arms, ApiError):
            slots.append(arms)
        elif request.unit in kept and kept[request.unit][0] in arms:
            slots.append(kept[request.unit][1])
        else:
            index = len(drawer.picks)
            drawer.draw(arms)
            slots.append(index)
            if request.unit is not None:
                kept[request.unit] = drawer.picks[index].arm, Repeat(index)
                claims.append(holdings[request.unit].claim(index))
    return Draft(drawer, slots, b"".join(claims))
