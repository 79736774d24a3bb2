"""Choose: draw from the worker's view, number the decisions, and let the store accept them."""

import asyncio
import itertools
import os
import time
from collections.abc import Mapping, Sequence

from agent.decisions import handing, pacing
from agent.decisions.answers import Answer, answers
from agent.decisions.context import ContextDraft, fit_for
from agent.decisions.draft import Draft
from agent.decisions.finished import FinishedDraft
from agent.decisions.lane import Lane
from agent.decisions.ranking import MOST_DECISIONS, RankingDraft
from agent.decisions.units import Dominance, Holding, as_newcomers, recall
from agent.decisions.weighing import Weigher
from agent.experiments import lifecycle
from agent.learning.followers import Followers
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import STAMP, Pick
from agent.model.view import View
from agent.schemas.decisions import Choose
from agent.store.experiment import ExperimentStore
from agent.store.groups import Issue

LEASE_POLL_SECONDS = 0.002
DEAR_TO_REDRAW = 10_000  # arms weighed for a group: far more work than a call to the store
TRUSTED_RUN = 4  # a wrong guess costs about twice what a right one saves


class Chooser:
    __slots__ = (
        "_calls",
        "_followers",
        "_lane",
        "_new_in_a_row",
        "_stored",
        "_weigher",
        "_worker",
        "dominance",
    )

    def __init__(self, stored: ExperimentStore, followers: Followers, weigher: Weigher) -> None:
        self._stored, self._followers, self._weigher = stored, followers, weigher
        self._lane = Lane(cohort=-1)
        self.dominance = Dominance()
        self._new_in_a_row = 0  # groups whose units were looked up, and had no decisions
        self._worker = os.urandom(6)  # whose turn a lease is for
        self._calls = itertools.count()  # with that, a nonce; lone.lua goes by its order

    async def choose(
        self, requests: list[Choose], seconds: float, *, fresh: bool = False
    ) -> Sequence[Answer]:
        """`fresh` is whether the view was checked after they arrived.

        Such a view holds the rewards that were acknowledged before them.
        """
        stored, deadline = self._stored, time.monotonic() + seconds
        units = [request.unit for request in requests if request.unit is not None]
        holdings: Mapping[str, Holding] = {}
        may_hand = bool(units) and any(request.previous_unit for request in requests)
        if may_hand and len(parts := handing.in_order(requests)) > 1:
            return await self._in_parts(parts, deadline)
        dominant = self.dominance.see(len(requests), units)
        # Where units seldom come back, we save asking: the store refuses the group if one has.
        guesses = bool(units) and self._new_in_a_row >= TRUSTED_RUN and not (may_hand or dominant)
        view = stored.view
        while True:
            if view is None:
                view, fresh = await stored.read(), True
            if (positions := view.experiment.settings.positions) and (
                len(requests) * positions > MOST_DECISIONS
            ):
                size = MOST_DECISIONS // positions
                parts = [requests[at : at + size] for at in range(0, len(requests), size)]
                return await self._in_parts(parts, deadline)
            if guesses and not view.experiment.settings.finished:
                holdings = as_newcomers(view, units)
            elif units:
                view, holdings = await recall(stored, view, units, choosing=True, dominant=dominant)
                fresh, dominant = True, 0
                are_new = not any(each.decisions for each in holdings.values())
                self._new_in_a_row = self._new_in_a_row + 1 if are_new else 0
            guesses = False
            experiment = view.experiment
            if experiment.next_expiry and experiment.is_overdue(stored.now()):
                view, fresh = (await lifecycle.inspect(stored))[0], True
                continue
            if experiment.settings.finished:
                if not units:  # a recall checks the settings, and counts as use
                    view, _ = await recall(stored, view, (), choosing=True)
                if view.experiment is experiment and not experiment.is_overdue(stored.now()):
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
                self._weigher.weigh(view)
                kind = RankingDraft if settings.positions else Draft
                draft = kind(view, requests, holdings, stored.now())
                if pacing.is_small(settings, rounds):
                    draft.finish()
                else:
                    await pacing.in_slices(draft, settings, rounds, deadline, stored.link.patience)
            if draft is None:
                view = None
                continue
            if not draft.sampler.picks:
                if fresh:
                    return answers(experiment, draft)
                view = None  # the refusals may rest on old settings
                continue
            if may_hand:
                handed = await handing.hand_over(stored, view, requests, draft)
                may_hand = handed is None
                if handed is not False:
                    continue
            bodies = self._number(experiment, draft.sampler.picks)
            issue = Issue(
                self.nonce(),
                int(fresh),
                draft.sampler.turn,
                draft.sampler.stream,
                self._lane.cohort,
                b"".join(bodies),
                b"".join(draft.claims),
                draft.unit_ids() if units else b"",
                view.spare_buckets,
                draft.limited if experiment.settings.control else 0,
            )
            contexts = (b"\n".join(draft.contexts), int(draft.is_behind)) if draft.contexts else ()
            status, stamp, view = await stored.choose(view, issue, *contexts)
            if status == b"ok":
                self._weigher.expect(view)
                return answers(experiment, draft, bodies, stamp)
            fresh = await self.heed(status) or fresh

    async def heed(self, refusal: bytes) -> bool:
        """Get ready to try again. True if the refusal came with a fresh view."""
        if refusal == b"lane_taken":
            self._lane = Lane(self._lane.cohort)
        elif refusal != b"stale":  # another worker has the next turn
            await asyncio.sleep(LEASE_POLL_SECONDS)
        return refusal == b"stale"

    def nonce(self) -> bytes:
        return self._worker + next(self._calls).to_bytes(6)

    def number_one(self, experiment: Experiment, pick: Pick) -> tuple[int, bytes]:
        """Its cohort and its body."""
        (body,) = self._number(experiment, [pick])
        return self._lane.cohort, body

    async def _in_parts(self, parts: list[list[Choose]], deadline: float) -> list[Answer]:
        """The decisions that were issued stand, whatever becomes of the rest."""
        found: list[Answer] = []
        for part in parts:
            seconds = deadline - time.monotonic()
            try:
                if found and seconds < pacing.LAST_SLICE * self._stored.link.patience:
                    raise ApiError("overloaded", pacing.TOO_MUCH)
                found += await self.choose(part, seconds)
            except ApiError as error:
                if not found:
                    raise
                return found + [error.with_traceback(None)] * (sum(map(len, parts)) - len(found))
        return found

    def _after_the_finish(
        self, view: View, requests: list[Choose], holdings: Mapping[str, Holding]
    ) -> Sequence[Answer]:
        experiment, now = view.experiment, self._stored.now()
        draft = FinishedDraft(view, requests, holdings, now)
        draft.finish()
        bodies = Lane(cohort=-1).number(draft.sampler.picks, experiment.seating)
        stamp = STAMP.pack(now.to_bytes(6), view.snapshot.issued % 2**32)
        return answers(experiment, draft, bodies, stamp)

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
        return self._lane.number(picks, experiment.seating)
