"""What inspecting an experiment answers."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from agent.schemas.arm import Arm
from agent.schemas.decisions import Problem
from agent.schemas.settings import Settings
from policies.registry import AnyPolicy


class ArmCounts(BaseModel):
    name: str
    active: bool | None
    decisions: int
    successes: int
    failures: int
    pending: int
    expired: int
    cancelled: int


class Posterior(BaseModel):
    family: Literal["beta"] = "beta"
    alpha: float
    beta: float
    mean: float
    low: float
    high: float


class ArmState(ArmCounts, Arm):
    posterior: Posterior
    probability_best: float
    expected_loss: float
    share: float


class State(Settings):
    arms: list[ArmState]  # type: ignore[assignment]
    warm_start: bool
    sticky_seconds: int
    created_at: datetime
    warnings: list[Problem]


class Summary(BaseModel):
    name: str
    created_at: datetime
    policy: AnyPolicy
    feedback: str
    decisions: int
    arms: list[ArmCounts]


class Listing(BaseModel):
    experiments: list[Summary]
    next_cursor: str | None
