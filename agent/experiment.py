"""An experiment at one revision: what is stored about it, and what follows from that alone."""

import secrets
import time
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from agent.decision_id import Signer
from agent.schemas.settings import Settings
from agent.store.pipe import Argument

COHORTS_PER_WINDOW = 50


class Record(BaseModel):
    """The stored JSON. A name that is used again gets a new incarnation and a new secret."""

    settings: Settings
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    incarnation: str = Field(default_factory=lambda: secrets.token_hex(8))
    secret: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)

    @property
    def span_ms(self) -> int:
        """How long a cohort gathers decisions. Whole seconds, so cohorts close on a second."""
        return 1000 * max(1, self.settings.window_seconds // COHORTS_PER_WINDOW)

    def rules(self) -> dict[str, Argument]:
        """The settings that the scripts read."""
        return {
            "incarnation": self.incarnation,
            "window": self.settings.window_seconds * 1000,
            "span": self.span_ms,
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
        self.has_prior = np.array([arm.prior is not None for arm in arms])
        self.prior_alpha = np.array([arm.prior.alpha if arm.prior else 1.0 for arm in arms])
        self.prior_beta = np.array([arm.prior.beta if arm.prior else 1.0 for arm in arms])

    def expires_at(self, issued_ms: int) -> str:
        """The end of a decision's window, rounded up. Its cohort closes no sooner."""
        return _timestamp(-(-issued_ms // 1000) + self.settings.window_seconds)


@lru_cache(maxsize=64)
def _timestamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
