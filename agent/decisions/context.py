"""Chooses with context: each request has propensities of its own, from the worker's model."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Mapping

import numpy as np

from agent.decisions.draft import Draft, Drafted
from agent.decisions.units import Holding
from agent.learning.follower import Follower
from agent.model.context import features
from agent.model.context.fit import Fit, level_of, propensities, shape_of
from agent.model.errors import ApiError
from agent.model.view import View
from agent.schemas.decisions import Choose

WORK_AT_ONCE = 3_000_000  # multiplications, or their like
WORK_FOR_AN_ARM = 2_000  # in one context, besides the model's
LOADING = "the model is still being read or fitted; try again"


async def fit_for(follower: Follower, view: View, deadline: float) -> tuple[Fit, bool] | None:
    """The fit to draw from, and whether it is behind. None if the view is the one that is."""
    if fit := follower.current(view):
        return fit, False
    shape, asked = shape_of(view.experiment), time.monotonic()
    old = follower.fit if view.experiment.settings.seed is None else None
    # An old model's propensities are as exact as a new one's, and serve better than an error.
    share = 0.5 if old and old.shape == shape else 0.9
    try:
        async with asyncio.timeout(share * (deadline - asked)):
            while True:
                fit = await follower.next_fit()
                if fit.began >= asked:
                    return (fit, False) if fit.shape == shape else None
                if follower.current(view):
                    return fit, False
    except TimeoutError:
        if old and old.shape == shape:
            return follower.fit if follower.fit and follower.fit.shape == shape else old, True
        raise ApiError("overloaded", LOADING) from None


class ContextDraft(Draft):
    """Weighs the arms for many requests at once, a little ahead of answering them."""

    def __init__(
        self,
        view: View,
        requests: list[Choose],
        holdings: Mapping[str, Holding],
        now: int,
        fit: Fit,
        is_behind: bool,
    ) -> None:
        super().__init__(view, requests, holdings, now)
        self.is_behind = is_behind
        self._model = fit.model
        self._level = b"%.10g" % level_of(view)
        work = fit.model.cost + WORK_FOR_AN_ARM * len(view.experiment.arms)
        self._at_once = max(1, WORK_AT_ONCE // work)
        self._ahead: deque[tuple[bytes, list[float]] | ApiError] = deque()

    @property
    def is_small(self) -> bool:
        return len(self._requests) <= self._at_once

    def finish(self) -> None:
        self.advance(math.inf)

    def _answer(self, request: Choose) -> Drafted:
        if not self._ahead:
            first = len(self.answers)
            self._weigh(self._requests[first : first + self._at_once])
        if isinstance(weighed := self._ahead.popleft(), ApiError):
            return weighed
        self._row, self._propensities = weighed
        return self._decide(request)

    def _draw(self, arms: tuple[int, ...]) -> None:
        sampler = self.sampler
        if self._experiment.steering.warm_start and sampler.is_warming(arms):
            sampler.draw(arms)
        else:
            sampler.draw_by(self._propensities, arms)
        arm, seating = sampler.picks[-1].arm, self._experiment.seating
        seat = seating.numbers[arm] if seating else arm
        self.contexts.append(features.entry(seat, self._level, self._row))

    def _weigh(self, requests: list[Choose]) -> None:
        experiment, declared = self._experiment, self._experiment.features
        assert declared
        servable = np.zeros((len(requests), max(1, len(experiment.arms))), bool)
        servable[:, list(experiment.served) or 0] = True  # with none, each is refused later
        rows: list[features.Row] = []
        packed: list[bytes | ApiError] = []
        for index, request in enumerate(requests):
            row = declared.row(request.context, lenient=request.lenient)
            rows.append([] if isinstance(row, ApiError) else row)
            packed.append(row if isinstance(row, ApiError) else features.packed(row))
            if request.eligible and isinstance(
                arms := experiment.servable(request.eligible), tuple
            ):
                servable[index] = False
                servable[index, list(arms)] = True
        prediction = self._model.predict(declared.contexts(rows))
        chances = propensities(experiment, prediction, servable).tolist()
        self._ahead.extend(
            each if isinstance(each, ApiError) else (each, values)
            for each, values in zip(packed, chances, strict=True)
        )
