"""What inspecting an experiment answers."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from agent.schemas.arm import Arm
from agent.schemas.decisions import Problem
from agent.schemas.settings import SettingFields
from policies.registry import AnyPolicy


class Counts(BaseModel):
    name: str
    decisions: int
    successes: int
    failures: int
    pending: int
    expired: int
    cancelled: int


class ArmCounts(Counts):
    active: bool | None


class Posterior(BaseModel):
    family: Literal["beta"] = "beta"
    alpha: float
    beta: float
    mean: float
    low: float
    high: float


class Belief(BaseModel):
    mean: float
    low: float
    high: float
    probability_best: float
    expected_loss: float


class ArmState(ArmCounts, Arm):
    belief: Belief
    posterior: Posterior
    probability_best: float
    expected_loss: float
    share: float
    rate: float | None
    period_weighted_rate: float | None


class Verdict(BaseModel):
    status: Literal["running", "winner", "equivalent"]
    arm: str | None = None
    message: str
    needs_exploration: bool = False


class Group(BaseModel):
    trials: int
    successes: int
    rate: float | None


class Lift(BaseModel):
    policy: Group
    holdout: Group
    relative: float | None = None
    low: float | None = None
    high: float | None = None
    extra_successes: float | None = None


class State(SettingFields):
    arms: list[ArmState]  # type: ignore[assignment]
    warm_start: bool
    sticky_seconds: int
    created_at: datetime
    verdict: Verdict
    lift: Lift | None
    warnings: list[Problem]


class PastPosterior(BaseModel):
    alpha: float
    beta: float
    mean: float


class PastArm(Counts):
    posterior: PastPosterior


class Point(BaseModel):
    time: datetime
    decisions: int
    arms: list[PastArm]


class History(BaseModel):
    points: list[Point]


class Summary(BaseModel):
    name: str
    created_at: datetime
    policy: AnyPolicy
    feedback: str
    decisions: int
    arms: list[ArmCounts]


class Unreadable(BaseModel):
    name: str
    code: str
    message: str


class Listing(BaseModel):
    experiments: list[Summary]
    unreadable: list[Unreadable]
    next_cursor: str | None
