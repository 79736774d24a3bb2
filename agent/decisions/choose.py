"""Choose: draw from the worker's view, number the decisions, and let the store accept them."""

import asyncio
import os
import time
from collections.abc import Mapping, Sequence

from agent.decisions import pacing
from agent.decisions.context import ContextDraft, fit_for
from agent.decisions.draft import Draft, Repeat
from agent.decisions.finished import FinishedDraft
from agent.decisions.lane import Lane
from agent.decisions.units import Dominance, Holding, recall
from agent.learning.followers import Followers
from agent.model.decision_id import NOBODY
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import STAMP, Pick, issued_at, pick_of
from agent.model.view import View
from agent.schemas.decisions import Choose, Decision
from agent.store.experiment import ExperimentStore, Issue

LEASE_POLL_SECONDS = 0.002
DEAR_TO_REDRAW = 10_000  # arms weighed for a group: far more work than a call to the store


class Chooser:
    def __init__(self, stored: ExperimentStore, followers: Followers) -> None:
        self._stored, self._followers = stored, followers
        self._lane = Lane(cohort=-1)
        self._dominance = Dominance()
        self._worker = os.urandom(6)  # whose turn a lease is for

    async def choose(self, requests: list[Choose], seconds: float) -> Sequence[Decision | ApiError]:
        stored, deadline = self._stored, time.monotonic() + seconds
        units = [request.unit for request in requests if request.unit is not None]
        holdings: Mapping[str, Holding] = {}
        dominant = self._dominance.see(len(requests), units)
        # A view checked after the requests arrived holds the rewards acknowledged before them.
        view, fresh = stored.view, False
        while True:
            if view is None:
                view, fresh = await stored.read(), True
            if units:
                view, holdings = await recall(stored, view, units, choosing=True, dominant=dominant)
                fresh, dominant = True, 0
            experiment = view.experiment
            if experiment.settings.finished:
                if not units:  # a recall checks the settings, and counts as use
                    view, _ = await recall(stored, view, (), choosing=True)
                if view.experiment is experiment:
                    return self._after_the_finish(view, requests, holdings)
                fresh = True
                continue
            if experiment.features:
                draft = await self._draft_by_context(view, requests, holdings, deadline)
            else:
                settings = experiment.settings
                rounds = pacing.rounds(settings, requests)
                if not fresh and rounds * len(settings.arms) > DEAR_TO_REDRAW:
                    view = None
                    continue
                draft = Draft(view, requests, holdings, stored.now())
                if pacing.is_small(settings, rounds):
                    draft.finish()
                else:
                    await pacing.in_slices(draft, settings, rounds, deadline, stored.link.patience)
            if draft is None:
                view = None
                continue
            if not draft.sampler.picks:
                if fresh:
                    return _answers(experiment, draft, [])
                view = None  # the refusals may rest on old settings
                continue
            bodies = self._number(experiment, draft.sampler.picks)
            issue = Issue(
                self._worker + os.urandom(6),
                int(fresh),
                draft.sampler.turn,
                draft.sampler.stream,
                self._lane.cohort,
                b"".join(bodies),
                b"".join(draft.claims),
                view.reading.spare_buckets,
                draft.limited if experiment.settings.control else 0,
            )
            contexts = (b"\n".join(draft.contexts), int(draft.is_behind)) if draft.contexts else ()
            status, stamp, view = await stored.choose(view, issue, *contexts)
            if status == b"ok":
                return _answers(experiment, draft, _issued(experiment, draft, bodies, stamp))
            if status == b"stale":
                fresh = True
            elif status == b"lane_taken":
                self._lane = Lane(self._lane.cohort)
            else:  # another worker has the next turn
                await asyncio.sleep(LEASE_POLL_SECONDS)

    def _after_the_finish(
        self, view: View, requests: list[Choose], holdings: Mapping[str, Holding]
    ) -> Sequence[Decision | ApiError]:
        experiment, now = view.experiment, self._stored.now()
        draft = FinishedDraft(view, requests, holdings, now)
        draft.finish()
        bodies, stamp = Lane(cohort=-1).number(draft.sampler.picks), STAMP.pack(now.to_bytes(6), 0)
        return _answers(experiment, draft, _issued(experiment, draft, bodies, stamp))

    async def _draft_by_context(
        self, view: View, requests: list[Choose], holdings: Mapping[str, Holding], deadline: float
    ) -> Draft | None:
        """None if the view's settings have turned out to be old."""
        stored = self._stored
        if not (found := await fit_for(self._followers.of(stored.name), view, deadline)):
            return None
        draft = ContextDraft(view, requests, holdings, stored.now(), *found)
        if draft.is_small:
            draft.finish()
        else:
            settings = view.experiment.settings
            await pacing.in_slices(draft, settings, len(requests), deadline, stored.link.patience)
        return draft

    def _number(self, experiment: Experiment, picks: list[Pick]) -> list[bytes]:
        cohort = self._stored.now() // experiment.span_ms
        if not self._lane.has_room(cohort, len(picks)):
            self._lane = Lane(cohort)
        return self._lane.number(picks)


def _issued(
    experiment: Experiment, draft: Draft, bodies: list[bytes], stamp: bytes
) -> list[Decision]:
    issued, first = STAMP.unpack(stamp)
    expires_at = experiment.expires_at(issued_at(stamp))
    return [
        _decision(
            experiment,
            STAMP.pack(issued, (first + index) & 0xFFFFFFFF) + body,
            draft.units.get(index, NOBODY),
            pick,
            expires_at,
        )
        for index, (pick, body) in enumerate(zip(draft.sampler.picks, bodies, strict=True))
    ]


def _answers(
    experiment: Experiment, draft: Draft, issued: list[Decision]
) -> Sequence[Decision | ApiError]:
    def answer(drafted: int | Repeat | ApiError) -> Decision | ApiError:
        if not isinstance(drafted, Repeat):
            return issued[drafted] if isinstance(drafted, int) else drafted
        if isinstance(drafted.of, int):
            return {**issued[drafted.of], "repeat": True}
        expires_at = experiment.expires_at(issued_at(drafted.of))
        return {
            **_decision(experiment, drafted.of, drafted.unit, pick_of(drafted.of), expires_at),
            "repeat": True,
        }

    # As many new decisions as requests means that each got one, in order.
    return issued if len(issued) == len(draft.answers) else list(map(answer, draft.answers))


def _decision(
    experiment: Experiment, ticket: bytes, unit: bytes, pick: Pick, expires_at: str
) -> Decision:
    arm = experiment.arms[pick.arm]
    return {
        "decision_id": experiment.signer.sign(ticket, unit),
        "experiment": experiment.name,
        "arm": arm.name,
        "payload": arm.payload,
        "propensity": pick.propensity,
        "expires_at": expires_at,
        "repeat": False,
    }
