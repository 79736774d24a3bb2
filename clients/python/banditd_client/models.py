"""What calls take and return.

An experiment's state stays the agent's own JSON, typed but not filtered, so that fields added by a
newer agent reach the caller.
"""

from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any, TypedDict


@dataclass(frozen=True)
class Choose:
    """One request of `choose_batch`."""

    experiment: str


@dataclass(frozen=True)
class Observe:
    """One request of `observe_batch`: a reward, or `cancel=True`."""

    decision_id: str
    reward: float | None = None
    _: KW_ONLY
    arm: str | None = None
    cancel: bool = False


@dataclass(frozen=True, kw_only=True)
class Decision:
    decision_id: str
    experiment: str
    arm: str
    payload: Any
    propensity: float
    expires_at: datetime
    repeat: bool


@dataclass(frozen=True, kw_only=True)
class Observation:
    experiment: str
    arm: str
    status: str  # "recorded" or "duplicate"; a newer agent may have others


class ArmCounts(TypedDict):
    name: str
    active: bool
    decisions: int
    successes: int
    failures: int
    pending: int
    expired: int
    cancelled: int


class Posterior(TypedDict):
    family: str
    alpha: float
    beta: float
    mean: float
    low: float
    high: float


class Arm(ArmCounts):
    prior: dict[str, float] | None
    payload: Any
    posterior: Posterior
    probability_best: float
    expected_loss: float
    share: float


class ExperimentWarning(TypedDict):
    code: str
    message: str


class ExperimentSummary(TypedDict):
    name: str
    created_at: str
    policy: dict[str, Any]
    feedback: str
    decisions: int
    arms: list[ArmCounts]


class Experiment(TypedDict):
    name: str
    created_at: str
    policy: dict[str, Any]
    feedback: str
    window_seconds: float
    seed: int | None
    warm_start: bool | None
    arms: list[Arm]
    warnings: list[ExperimentWarning]
