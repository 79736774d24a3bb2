"""Choose: draw from the worker's view, number the decisions, and let the store accept them."""

import asyncio
import secrets
from collections.abc import Sequence

from agent.decision_id import BODY, NUMBERS_PER_LANE, STAMP, Pick, issued_at
from agent.drawing import Draws, draw
from agent.errors import ApiError
from agent.experiment import Experiment
from agent.mirror import Mirror
from agent.schemas.decisions import Choose, Decision
from agent.view import View

LEASE_POLL_SECONDS = 0.002
ARMS_ON_THE_LOOP = 128  # with more, the maths runs in a thread


class Lane:
    """A worker's own run of numbers. A number that Redis may have seen is never used again."""

    def __init__(self, cohort: int) -> None:
        self.cohort = cohort
        self.id = secrets.randbits(32)
        self.next = 0

    def number(self, picks: list[Pick]) -> list[bytes]:
        first, lane, pack = self.next, self.id, BODY.pack
        self.next += len(picks) + len(picks) % 2  # two decisions share a byte of the bit field
        return [
            pack(lane, number, arm | flags, weight, propensity)
            for number, (arm, flags, weight, propensity) in enumerate(picks, first)
        ]


class Chooser:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._lane = Lane(cohort=-1)

    async def commit(self, requests: list[Choose]) -> Sequence[Decision | ApiError]:
        mirror = self._mirror
        # A view read after the requests arrived holds every reward acknowledged before them.
        view, fresh = mirror.view, False
        if view is None or not view.experiment.active:
            view, fresh = await mirror.refresh(), True
        while True:
            draws = await _draw(view, len(requests))
            lane = self._lane_for(view, len(draws.picks))
            bodies = lane.number(draws.picks)
            reply = await mirror.store.choose(
                mirror.name,
                view.guard,
                fresh=fresh,
                turn=draws.turn,
                stream=draws.stream,
                cohort=lane.cohort,
                bodies=b"".join(bodies),
            )
            experiment, view = view.experiment, mirror.absorb(reply, view)
            if reply.status == b"ok":
                return _decisions(experiment, draws.picks, bodies, stamp=reply.result)
            if reply.status == b"stale":
                fresh = True
            elif reply.status == b"lane_taken":
                self._lane = Lane(lane.cohort)
            else:  # another worker has the next turn
                await asyncio.sleep(LEASE_POLL_SECONDS)

    def _lane_for(self, view: View, count: int) -> Lane:
        cohort = self._mirror.now() // view.experiment.span_ms
        if self._lane.cohort != cohort or self._lane.next + count > NUMBERS_PER_LANE:
            self._lane = Lane(cohort)
        return self._lane


async def _draw(view: View, count: int) -> Draws:
    experiment = view.experiment
    if not experiment.active:
        raise ApiError("no_eligible_arm", "arms: all are paused; set active to true on one")
    in_turn = experiment.settings.seed is not None
    work = len(experiment.active) * (count if in_turn else 1)
    if work > ARMS_ON_THE_LOOP or experiment.settings.policy.slow:
        return await asyncio.to_thread(draw, view, count)
    return draw(view, count)


def _decisions(
    experiment: Experiment, picks: list[Pick], bodies: list[bytes], stamp: bytes
) -> list[Decision]:
    time, first = STAMP.unpack(stamp)
    expires_at, sign = experiment.expires_at(issued_at(stamp)), experiment.signer.sign
    return [
        {
            "decision_id": sign(STAMP.pack(time, position & 0xFFFFFFFF) + body),
            "experiment": experiment.name,
            "arm": experiment.arms[pick.arm].name,
            "payload": experiment.arms[pick.arm].payload,
            "propensity": pick.propensity,
            "expires_at": expires_at,
            "repeat": False,
        }
        for position, (pick, body) in enumerate(zip(picks, bodies, strict=True), first)
    ]
