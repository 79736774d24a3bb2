"""Choose: draw from the worker's view, number the decisions, and let the store accept them."""

import asyncio
from collections.abc import Mapping, Sequence

from agent.decisions.draft import Draft, Repeat, draft
from agent.decisions.lane import Lane
from agent.decisions.units import Holding, recall
from agent.model.decision_id import STAMP, Pick, issued_at, pick_of
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.snapshot import Issue
from agent.model.view import View
from agent.schemas.decisions import Choose, Decision
from agent.store.experiment import Mirror

LEASE_POLL_SECONDS = 0.002
ARMS_ON_THE_LOOP = 256  # with more to weigh, the maths runs in a thread


class Chooser:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._lane = Lane(cohort=-1)

    async def commit(self, requests: list[Choose]) -> Sequence[Decision | ApiError]:
        mirror = self._mirror
        units = [request.unit for request in requests if request.unit is not None]
        holdings: Mapping[str, Holding] = {}
        # A view checked after the requests arrived holds the rewards acknowledged before them.
        view, fresh = mirror.view, False
        while True:
            if view is None:
                view, fresh = await mirror.refresh(), True
            if units:
                (view, holdings), fresh = await recall(mirror, view, units, choosing=True), True
            experiment = view.experiment
            drafted = await self._draft(view, requests, holdings)
            if not drafted.drawer.picks:
                if fresh:
                    return _answers(experiment, drafted, [])
                view = None  # the refusals may rest on old settings
                continue
            bodies = self._number(experiment, drafted.drawer.picks)
            issue = Issue(
                int(fresh),
                drafted.drawer.turn,
                drafted.drawer.stream,
                self._lane.cohort,
                b"".join(bodies),
                drafted.claims,
                view.weighed.spare_buckets,
            )
            reply, view = await mirror.ask(
                mirror.store.choose(mirror.name, view.guard, issue), view
            )
            if reply.status == b"ok":
                return _answers(
                    experiment, drafted, _issued(experiment, drafted, bodies, reply.result)
                )
            if reply.status == b"stale":
                fresh = True
            elif reply.status == b"lane_taken":
                self._lane = Lane(self._lane.cohort)
            else:  # another worker has the next turn
                await asyncio.sleep(LEASE_POLL_SECONDS)

    async def _draft(
        self, view: View, requests: list[Choose], holdings: Mapping[str, Holding]
    ) -> Draft:
        settings, now = view.experiment.settings, self._mirror.now()
        rounds = len(requests)
        if settings.seed is None:
            rounds = 1 + sum([1 for request in requests if request.eligible])
        if rounds * len(settings.arms) > ARMS_ON_THE_LOOP or settings.policy.slow:
            return await asyncio.to_thread(draft, view, requests, holdings, now)
        return draft(view, requests, holdings, now)

    def _number(self, experiment: Experiment, picks: list[Pick]) -> list[bytes]:
        cohort = self._mirror.now() // experiment.span_ms
        if not self._lane.has_room(cohort, len(picks)):
            self._lane = Lane(cohort)
        return self._lane.number(picks)


def _issued(
    experiment: Experiment, drafted: Draft, bodies: list[bytes], stamp: bytes
) -> list[Decision]:
    time, first = STAMP.unpack(stamp)
    expires_at = experiment.expires_at(issued_at(stamp))
    return [
        _decision(experiment, STAMP.pack(time, position & 0xFFFFFFFF) + body, pick, expires_at)
        for position, (pick, body) in enumerate(
            zip(drafted.drawer.picks, bodies, strict=True), first
        )
    ]


def _answers(
    experiment: Experiment, drafted: Draft, issued: list[Decision]
) -> Sequence[Decision | ApiError]:
    def answer(slot: int | Repeat | ApiError) -> Decision | ApiError:
        if not isinstance(slot, Repeat):
            return issued[slot] if isinstance(slot, int) else slot
        if isinstance(slot.of, int):
            return {**issued[slot.of], "repeat": True}
        expires_at = experiment.expires_at(issued_at(slot.of))
        return {**_decision(experiment, slot.of, pick_of(slot.of), expires_at), "repeat": True}

    return issued if drafted.slots is None else [answer(slot) for slot in drafted.slots]


def _decision(experiment: Experiment, ticket: bytes, pick: Pick, expires_at: str) -> Decision:
    arm = experiment.arms[pick.arm]
    return {
        "decision_id": experiment.signer.sign(ticket),
        "experiment": experiment.name,
        "arm": arm.name,
        "payload": arm.payload,
        "propensity": pick.propensity,
        "expires_at": expires_at,
        "repeat": False,
    }
