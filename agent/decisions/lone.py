"""A quiet experiment's choose or observe, from the request to lone.lua and back with no task.

Only the usual case is here. A request that asks for more is left to its queue's commit, which also
finishes one that gets any other reply. So are all those of an experiment that is not plain.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from agent.decisions import pacing
from agent.decisions.answers import Answer, decision_of
from agent.decisions.choose import Chooser
from agent.decisions.draft import ask_for_any_arm
from agent.decisions.matching import no_such_decision
from agent.decisions.observe import observe
from agent.decisions.rewards.binary import BinaryMatcher, plain_reports
from agent.decisions.sampler import free_pick
from agent.decisions.weighing import Weigher
from agent.learning.followers import Followers
from agent.model.decision_id import NOBODY
from agent.model.errors import ApiError
from agent.model.ticket import Pick, seat_of
from agent.model.view import View
from agent.schemas.decisions import Choose, Decision, Observation, Observe
from agent.store.experiment import ExperimentStore
from agent.store.groups import Issue, Settlement
from agent.store.lone import stamp_of
from agent.store.redis.link import Sent


class Starter:
    """For one experiment. Each method gives None if it has sent nothing."""

    __slots__ = ("chooser", "followers", "stored", "weigher")

    def __init__(
        self, stored: ExperimentStore, chooser: Chooser, followers: Followers, weigher: Weigher
    ) -> None:
        self.stored, self.chooser = stored, chooser
        self.followers, self.weigher = followers, weigher

    def choose(self, request: Choose) -> "LoneChoose | None":
        stored, chooser = self.stored, self.chooser
        view, lone = stored.view, stored.lone
        if not (view and lone and lone.is_free):
            return None
        if request.unit is not None or not ask_for_any_arm([request]):
            return None
        # One with a weighing class is small, which spares us fetching its settings from memory.
        if not (view.experiment.weighing_class or pacing.is_small(view.experiment.settings, 1)):
            return None
        self.weigher.weigh(view)
        if not (pick := free_pick(view)):
            return None
        cohort, body = chooser.number_one(view.experiment, pick)
        nonce = chooser.nonce()
        packed = lone.plain_choose(view.guard, nonce, cohort, body)
        if (sent := stored.start(packed)) is None:
            return None
        return LoneChoose(self, request, view, pick, cohort, nonce, body, packed, sent)

    def observe(self, request: Observe) -> "LoneObserve | None":
        stored = self.stored
        view, lone = stored.view, stored.lone
        if not (view and lone and lone.is_free):
            return None
        if not (reports := plain_reports(view.experiment, [request])):
            return None
        packed = lone.plain_observe(view.guard, reports[0], view.by_failures)
        if (sent := stored.start(packed)) is None:
            return None
        return LoneObserve(self, request, view, reports[0], packed, sent)


@dataclass(slots=True)
class LoneChoose:
    starter: Starter
    request: Choose
    view: View
    pick: Pick
    cohort: int
    nonce: bytes
    body: bytes
    packed: bytes
    sent: Sent

    def answer(self) -> Decision | None:
        reply = self.starter.stored.if_done(self.view, self.sent)
        return self._decision(stamp_of(reply)) if reply else None

    async def resume(self, seconds: float) -> Sequence[Answer]:
        starter, deadline = self.starter, time.monotonic() + seconds
        issue = Issue.plain(self.nonce, self.cohort, self.body)
        status, stamp, _ = await starter.stored.resume(self.view, issue, self.packed, self.sent)
        if status == b"ok":
            return [self._decision(stamp)]
        fresh = await starter.chooser.heed(status)
        return await starter.chooser.choose(
            [self.request], deadline - time.monotonic(), fresh=fresh
        )

    def _decision(self, stamp: bytes) -> Decision:
        starter, experiment = self.starter, self.view.experiment
        starter.chooser.dominance.see(1, [])
        if (view := starter.stored.view) and view is not self.view:
            starter.weigher.expect(view)
        return decision_of(experiment, stamp + self.body, NOBODY, self.pick)


@dataclass(slots=True)
class LoneObserve:
    starter: Starter
    request: Observe
    view: View
    report: bytes
    packed: bytes
    sent: Sent

    def answer(self) -> Observation | None:
        stored, experiment = self.starter.stored, self.view.experiment
        if not stored.if_done(self.view, self.sent):
            return None
        if stored.view:
            self.starter.weigher.expect(stored.view)
        arm = experiment.arms[seat_of(self.report)].name
        return {"experiment": experiment.name, "arm": arm, "status": "recorded"}

    async def resume(self, seconds: float) -> Sequence[Observation | ApiError]:
        starter, view, requests = self.starter, self.view, [self.request]
        stored = starter.stored
        settlement = Settlement.plain(self.report, int(view.by_failures))
        try:
            status, result, latest = await stored.resume(view, settlement, self.packed, self.sent)
        except ApiError as error:
            if error.code != "unknown_experiment":
                raise
            return [no_such_decision()]
        if status != b"ok":
            return await observe(stored, starter.followers, starter.weigher, requests, seconds)
        starter.weigher.expect(latest)
        matcher = BinaryMatcher(view.experiment, {}, stored.now())
        return matcher.answers(requests, matcher.match_all(requests), result)
