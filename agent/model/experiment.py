"""An experiment at one revision: what is stored about it, and what follows from that alone."""

import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from agent.model.decision_id import Signer
from agent.model.errors import ApiError
from agent.model.snapshot import Fading
from agent.schemas.arm import Imported
from agent.schemas.settings import Settings
from agent.store.redis.pipe import Argument
from policies.arrays import Floats
from policies.steering import Steering

COHORTS_PER_WINDOW = 50
HISTORY_CELLS = 30_000  # points × arms, so that reading a history never stalls Redis


class Record(BaseModel):
    """The stored JSON. A name that is used again gets a new incarnation and a new secret."""

    settings: Settings
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    incarnation: str = Field(default_factory=lambda: secrets.token_hex(8))
    secret: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)
    imported_levels: dict[str, float] = {}  # half-lives gone by at each arm's import, if any

    def revised(self, settings: Settings, fading: Fading | None) -> "Record":
        """With new settings. Counts that are imported now start to fade now."""
        levels = {}
        if fading and settings.half_life_seconds:
            old = {arm.name: arm.imported for arm in self.settings.arms}
            levels = self.imported_levels | {
                arm.name: fading.level for arm in settings.arms if arm.imported != old.get(arm.name)
            }
        return self.model_copy(update={"settings": settings, "imported_levels": levels})

    @property
    def span_ms(self) -> int:
        """How long a cohort gathers decisions. Whole seconds, so cohorts close on a second."""
        return 1000 * max(1, self.settings.window_seconds // COHORTS_PER_WINDOW)

    def rules(self) -> dict[str, Argument]:
        """The settings that the scripts read. An empty one is unset."""
        settings = self.settings
        active = json.dumps([arm.name for arm in settings.arms if arm.active]).encode()
        return {
            "incarnation": self.incarnation,
            "window": settings.window_seconds * 1000,
            "span": self.span_ms,
            "sticky": settings.sticks_for * 1000,
            "successes_only": 1 if settings.feedback == "successes_only" else "",
            "half_life": (settings.half_life_seconds or 0) * 1000 or "",
            "active_arms": hashlib.sha256(active).hexdigest()[:16],
            "holdout": settings.holdout or "",
            "log_size": settings.log_size or "",
            "history_size": min(settings.history_size, HISTORY_CELLS // len(settings.arms)),
            "idle": (settings.delete_after_idle_seconds or 0) * 1000 or "",
        }


class Experiment:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.settings = settings = record.settings
        self.name = settings.name
        self.span_ms = record.span_ms
        self.signer = Signer(self.name, bytes.fromhex(record.secret))
        self.arms = arms = settings.arms
        self.active = tuple(index for index, arm in enumerate(arms) if arm.active)
        self._index = {arm.name: index for index, arm in enumerate(arms)}
        self.served = (self._index[settings.pinned],) if settings.pinned else self.active
        self.sticky_ms = settings.sticks_for * 1000
        self.steering = Steering(settings.policy, settings.warm_starts)
        if not settings.pinned:
            self.steering = replace(
                self.steering, min_share=settings.min_share, holdout=settings.holdout
            )
        self.has_prior = np.array([arm.prior is not None for arm in arms])
        self.prior_alpha = np.array([arm.prior.alpha if arm.prior else 1.0 for arm in arms])
        self.prior_beta = np.array([arm.prior.beta if arm.prior else 1.0 for arm in arms])
        self.imported: Floats | None = None  # a row of successes and a row of failures
        if any(arm.imported for arm in arms):
            counts = [arm.imported or Imported(successes=0, failures=0) for arm in arms]
            self.imported = np.array([(each.successes, each.failures) for each in counts], float).T
        self.imported_levels = np.array([record.imported_levels.get(arm.name, 0.0) for arm in arms])

    def servable(self, eligible: list[str] | None) -> tuple[int, ...] | ApiError:
        """The arms that are active, are pinned if any is, and are eligible."""
        arms = self.served
        if eligible is not None:
            if unknown := [name for name in eligible if name not in self._index]:
                return ApiError(
                    "invalid_request",
                    f"eligible: there is no arm '{unknown[0][:200]}'; add it first",
                )
            wanted = {self._index[name] for name in eligible}
            arms = tuple(arm for arm in arms if arm in wanted)
        if arms:
            return arms
        if self.settings.pinned:
            return ApiError(
                "no_eligible_arm", "eligible: it leaves out the pinned arm; include that"
            )
        return ApiError("no_eligible_arm", "arms: every eligible one is paused; make one active")

    def restricts(self, arms: Sequence[int]) -> bool:
        """Whether a choice among these arms is less than a free one among the active arms."""
        return len(arms) < len(self.active) or self.settings.pinned is not None

    def expires_at(self, issued_ms: int) -> str:
        """The end of a decision's window, rounded up. Its cohort closes no sooner."""
        return _timestamp(-(-issued_ms // 1000) + self.settings.window_seconds)


@lru_cache(maxsize=64)
def _timestamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
