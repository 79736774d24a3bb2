"""One worker's copy of an experiment's model, kept up with the lessons in the store.

No worker is special. Each reads every lesson, and whichever finds that many have gathered saves a
checkpoint, so that the store can drop them.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar, TypeVarTuple

from agent.model.context.fit import Fit, level_of, made_by, shape_of
from agent.model.context.knowledge import Knowledge, pack
from agent.model.context.segments import Segment
from agent.model.errors import ApiError, damaged
from agent.model.experiment import Experiment
from agent.model.view import REUSE_SHARE, View
from agent.store.context_checks import PIECE_BYTES
from agent.store.experiment import ExperimentStore
from agent.store.lessons import NO_NEWS, LessonStore, Page

log = logging.getLogger("banditd")

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

RENEW_SECONDS = 0.3  # after which a model is renewed in the background
OLDEST_SECONDS = 0.95  # after which a choose waits for that
QUICK_SECONDS = 0.03  # a fit that is this quick is also worth a wait for 1% more rewards
LEAST_SAVED_BYTES = 65_536  # of lessons
SAVING_SHARE = 0.05  # of a worker's time, at most

# Several, so that one large model does not hold up the other experiments' small ones.
_THREADS = ThreadPoolExecutor(4, "banditd-learning")


class Follower:
    def __init__(self, stored: ExperimentStore, on_round: Callable[["Follower"], None]) -> None:
        self.name = stored.name
        self.fit: Fit | None = None
        self.nbytes = 0
        self.tasks: set[asyncio.Task[Any]] = set()
        self._store, self._on_round = LessonStore(stored), on_round
        self._stored = stored
        self._knowledge, self._incarnation = Knowledge(), ""
        self._in_use = asyncio.Lock()  # the knowledge, by a thread
        self._round: asyncio.Task[Fit] | None = None
        self._round_began = -RENEW_SECONDS
        self._save_after = 0.0

    def current(self, view: View) -> Fit | None:
        """The fit, if a choose may draw from it without waiting."""
        self.nudge()
        fit, settings = self.fit, view.experiment.settings
        if fit is None or fit.shape != shape_of(view.experiment):
            return None
        if settings.policy.name == "random":
            return fit
        missed = abs(view.snapshot.settled - fit.settled)
        if missed and settings.seed is not None:
            return None
        if missed > REUSE_SHARE * fit.settled and fit.took < QUICK_SECONDS:
            return None
        return fit if time.monotonic() - fit.began < OLDEST_SECONDS else None

    def nudge(self) -> None:
        """Call when lessons are being written, so that they never pile up unread."""
        if self._round is None and time.monotonic() - self._round_began > RENEW_SECONDS:
            self._begin()

    async def next_fit(self) -> Fit:
        """From the round that is under way, or from a new one."""
        return await asyncio.shield(self._round or self._begin())

    async def caught_up(self) -> Fit:
        """With every lesson that was written before now."""
        now = time.monotonic()
        while self._round and self._round_began < now:
            await asyncio.wait([self._round])
        return await self.next_fit()

    async def segments(self, experiment: Experiment, feature: int) -> list[Segment] | None:
        return await self._with_knowledge(Knowledge.segments, experiment, feature)

    def _begin(self) -> asyncio.Task[Fit]:
        self._round_began = time.monotonic()
        self._round = self._in_background(self._follow(self._round_began))
        return self._round

    async def _follow(self, began: float) -> Fit:
        try:
            view, page, settled = await self._read_to_the_end()
            if time.monotonic() > self._save_after and self._is_due(page):
                self._save_after = float("inf")
                self._in_background(self._save())
            self.fit = await self._fitted(view, settled, began)
            return self.fit
        except ApiError as error:
            if error.code != "store_unavailable":
                self._forget()
            raise
        except Exception:
            self._forget()  # it may have learned half of a page
            raise
        finally:
            self._round = None
            self._on_round(self)

    async def _read_to_the_end(self) -> tuple[View, Page, int]:
        """That is the end when we start, since under load there is always more."""
        view = self._stored.view
        if view is None or view.reading.waiting:  # silence is judged by the latest delays
            view = await self._store.view()
        ripe, goal, settled, loaded = made_by(view), None, 0, None
        told = NO_NEWS
        while True:
            if view.experiment.features is None:
                raise ApiError("overloaded", f"'{self.name}' was just replaced; try again")
            if view.experiment.record.incarnation != self._incarnation:
                self._incarnation = view.experiment.record.incarnation
                self._forget()
            known = self._knowledge
            view, page = await self._store.after(view, known.count, known.mark, told, ripe)
            if isinstance(page, int):
                if page == loaded:
                    raise damaged(self.name, "its key 'model' does not fit its lessons")
                goal, loaded, told = None, page, NO_NEWS
                await self._load(has_checkpoint=page > 0)
            elif page:
                loaded = None
                if page.is_taught and goal is None:
                    ripe, goal, settled = b"", page.total, view.snapshot.settled
                if page.text:
                    lessons = view.experiment, page.text, page.mark
                    await self._with_knowledge(Knowledge.learn, *lessons)
                if known.removed != view.experiment.record.roster.removed and page.text:
                    goal = None  # arms were removed meanwhile, and the rows must be the view's
                elif goal is not None and known.count >= goal:
                    crowded = " ".join(map(str, known.crowded)).encode()
                    if crowded == page.crowded:
                        return view, page, settled
                    told = crowded

    async def _load(self, *, has_checkpoint: bool) -> None:
        self._forget()
        if has_checkpoint:
            checkpoint = await self._store.checkpoint()
            try:
                self._knowledge = await _in_thread(Knowledge.unpacked, checkpoint)
            except ValueError:
                raise damaged(self.name, "its key 'model' cannot be read") from None

    def _forget(self) -> None:
        self._knowledge, self.fit, self.nbytes = Knowledge(), None, 0

    async def _fitted(self, view: View, settled: int, began: float) -> Fit:
        experiment, old, known = view.experiment, self.fit, self._knowledge
        shape, level = shape_of(experiment), level_of(view)
        same = old and (old.shape, old.taught) == (shape, known.taught)
        if old and same and abs(level - old.level) < REUSE_SHARE:
            return replace(old, settled=settled, began=began)
        assert experiment.features
        kinds, arms = experiment.features.kinds, max(1, len(experiment.arms))
        model = await self._with_knowledge(lambda each: each.learner.fit(kinds, arms, level))
        self.nbytes = known.nbytes
        return Fit(model, shape, level, known.taught, settled, began, time.monotonic() - began)

    def _is_due(self, page: Page) -> bool:
        """Once the lessons since the checkpoint take more room than it, or outlast a window."""
        gathered = (self._knowledge.count - page.checkpoint) * len(page.mark)
        is_worth_it = gathered > max(LEAST_SAVED_BYTES, page.pieces * PIECE_BYTES)
        return bool(page.may_save and (is_worth_it or page.is_overdue))

    async def _save(self) -> None:
        began = time.monotonic()
        try:
            if token := await self._store.claim():
                arrays = await self._with_knowledge(Knowledge.dump)
                checkpoint = await _in_thread(pack, arrays)
                count, mark = int(arrays["count"]), arrays["mark"].tobytes()
                await self._store.save(token, checkpoint, count, mark)
        finally:
            self._save_after = began + (time.monotonic() - began) / SAVING_SHARE

    async def _with_knowledge(
        self, work: Callable[[Knowledge, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """The lock is held until the thread is done, even if the caller gives up."""

        async def locked() -> Result:
            async with self._in_use:
                return await _in_thread(work, self._knowledge, *arguments)

        return await asyncio.shield(self._in_background(locked(), reports=False))

    def _in_background(
        self, work: Coroutine[Any, Any, Result], *, reports: bool = True
    ) -> asyncio.Task[Result]:
        def done(task: asyncio.Task[Result]) -> None:
            self.tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if error and reports and not isinstance(error, ApiError):
                log.error("Learning failed for '%s'", self.name, exc_info=error)

        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(done)
        return task


async def _in_thread(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)
