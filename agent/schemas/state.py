"""What inspecting an experiment answers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel

from agent.schemas.arm import Arm
from agent.schemas.context import Features
from agent.schemas.decisions import Problem
from agent.schemas.fields import IF_ANY
from agent.schemas.settings import SettingFields
from policies.registry import AnyPolicy


class Amount(BaseModel):
    total: float
    counted: float
    capped: int


class Counts(BaseModel):
    name: str
    decisions: int
    successes: int
    failures: int
    pending: int
    expired: int
    cancelled: int
    amount: Annotated[Amount | None, IF_ANY] = None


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


class Gain(BaseModel):
    relative: float | None = None
    low: float | None = None
    high: float | None = None


class Harm(BaseModel):
    name: str
    trials: int
    harmed: int
    total: float
    counted: float
    capped: int
    mean: float | None
    breached: bool


class ArmState(ArmCounts, Arm):
    belief: Belief
    posterior: Posterior
    probability_best: float
    expected_loss: float
    share: float
    rate: float | None
    period_weighted_rate: float | None
    versus_control: Gain | None
    harms: Annotated[list[Harm] | None, IF_ANY] = None
    dropped_by: Annotated[str | None, IF_ANY] = None


class Verdict(BaseModel):
    status: Literal["running", "winner", "equivalent"]
    arm: str | None = None
    message: str
    needs_exploration: bool = False
    decisions_needed: Annotated[int | None, IF_ANY] = None


class Group(BaseModel):
    trials: int
    successes: int
    rate: float | None
    counted: Annotated[float | None, IF_ANY] = None
    mean: Annotated[float | None, IF_ANY] = None


class Lift(BaseModel):
    policy: Group
    holdout: Group
    relative: float | None = None
    low: float | None = None
    high: float | None = None
    extra_successes: float | None = None
    extra_amount: Annotated[float | None, IF_ANY] = None


class FeatureState(BaseModel):
    name: str
    type: Literal["category", "number", "vector"]
    importance: float
    gain: float


class State(SettingFields):
    arms: list[ArmState]  # type: ignore[assignment]
    warm_start: bool
    sticky_seconds: int
    created_at: datetime
    verdict: Verdict
    lift: Lift | None
    warnings: list[Problem]
    features: Annotated[list[FeatureState] | None, IF_ANY] = None
    exposure: Annotated[list[float] | None, IF_ANY] = None
    exposure_intervals: Annotated[list[list[float]] | None, IF_ANY] = None


class PastPosterior(BaseModel):
    alpha: float
    beta: float
    mean: float


class PastBelief(BaseModel):
    mean: float


class PastArm(Counts):
    posterior: PastPosterior
    belief: Annotated[PastBelief | None, IF_ANY] = None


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
    reward_type: str
    feedback: str
    context: Annotated[Features | None, IF_ANY] = None
    positions: Annotated[int | None, IF_ANY] = None
    finished: Annotated[str | None, IF_ANY] = None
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
