"""What calls take and return.

An experiment's state stays the agent's own JSON, typed but not filtered, so that fields added by a
newer agent reach the caller.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any, Literal, NotRequired, SupportsFloat, TypedDict

from banditd_client.contexts import Context
from banditd_client.fields import Id

FallbackOn = Literal["outage", "any_error"]


@dataclass(frozen=True, kw_only=True)
class Decision:
    decision_id: str
    experiment: str
    arm: str
    payload: Any
    propensity: float
    expires_at: datetime
    repeat: bool
    fallback: bool = False  # made by the client, because the agent gave none
    position: int | None = None  # from 1, in a ranking


@dataclass(frozen=True, kw_only=True)
class Observation:
    experiment: str
    arm: str
    # "recorded" or "duplicate"; "ignored" for a fallback, a removed arm, or what a finished
    # experiment did not store, and `arm` may then be empty. There may be others.
    status: str


@dataclass(frozen=True)
class Choose:
    """One request of `choose_batch`, with the arguments of `choose`."""

    experiment: str
    _: KW_ONLY
    unit: Id | None = None
    previous_unit: Id | None = None
    eligible: Collection[str] | None = None
    context: Context | None = None
    fallback: str | None = None
    fallback_payload: Any = None
    fallback_on: FallbackOn = "outage"


@dataclass(frozen=True)
class Rank:
    """One request of `rank_batch`, with the arguments of `rank`."""

    experiment: str
    _: KW_ONLY
    count: int | None = None
    unit: Id | None = None
    previous_unit: Id | None = None
    eligible: Collection[str] | None = None
    fallback: Sequence[str] | Mapping[str, Any] | None = None
    fallback_on: FallbackOn = "outage"


@dataclass(frozen=True)
class Observe:
    """One request of `observe_batch`, with the arguments of `observe`, or with `cancel=True`."""

    decision_id: Decision | str | None = None
    reward: SupportsFloat | None = None
    _: KW_ONLY
    experiment: str | None = None
    unit: Id | None = None
    arm: str | None = None
    cancel: bool = False
    event_id: Id | None = None
    occurred_at: datetime | None = None
    refund_of: Id | None = None
    guardrail: str | None = None


class Amount(TypedDict):
    total: float
    counted: float  # with each decision's total held between 0 and the cap
    capped: int  # decisions over the cap


class ArmCounts(TypedDict):
    name: str
    active: bool
    decisions: int
    successes: int
    failures: int
    pending: int
    expired: int
    cancelled: int
    amount: NotRequired[Amount]  # only where rewards are amounts, like `counted` elsewhere


class Posterior(TypedDict):
    family: str
    alpha: float
    beta: float
    mean: float
    low: float
    high: float


class Belief(TypedDict):
    mean: float
    low: float
    high: float
    probability_best: float
    expected_loss: float


class Gain(TypedDict):
    relative: float | None  # 0.12 for +12%; None until there is something to compare
    low: float | None
    high: float | None


class Guardrail(TypedDict):
    name: str
    cap: float
    tolerance: float


class Harm(TypedDict):
    name: str  # the guardrail's
    trials: int
    harmed: int
    capped: int
    total: float
    counted: float
    mean: float | None
    breached: bool


class Arm(ArmCounts):
    belief: Belief
    prior: dict[str, float] | None
    imported: dict[str, int] | None
    payload: Any
    expires_at: str | None  # when it will be removed
    posterior: Posterior
    probability_best: float
    expected_loss: float
    share: float
    rate: float | None
    period_weighted_rate: float | None
    versus_control: Gain | None  # None for the control, or with none
    harms: NotRequired[list[Harm]]  # only with guardrails
    dropped_by: NotRequired[str]  # the arm that beat it


class ExperimentWarning(TypedDict):
    code: str
    message: str


class Verdict(TypedDict):
    status: str  # "running", "winner" or "equivalent"; there may be others
    arm: str | None
    message: str
    needs_exploration: bool
    decisions_needed: NotRequired[int]  # under the goal "decide", once there are some rewards


class Group(TypedDict):
    trials: int
    successes: int
    rate: float | None
    counted: NotRequired[float]
    mean: NotRequired[float]


class Lift(TypedDict):
    policy: Group
    holdout: Group
    relative: float | None
    low: float | None
    high: float | None
    extra_successes: float | None
    extra_amount: NotRequired[float]


class Feature(TypedDict):
    name: str
    type: str
    importance: float  # the share of recent decisions whose best arm would change without it
    gain: float  # the reward per decision that knowing it is worth


class ExplainedArm(TypedDict):
    name: str
    share: float
    belief: Belief


class SegmentArm(TypedDict):
    name: str
    decisions: int
    successes: int
    failures: int
    counted: NotRequired[float]


class Segment(TypedDict):
    value: str | int | bool | None  # a category, a range in words, or None where it was missing
    other: NotRequired[bool]  # the rare categories, together
    low: NotRequired[float | None]  # of a number's range
    high: NotRequired[float | None]
    decisions: int
    arms: list[SegmentArm]


class ExperimentSummary(TypedDict):
    name: str
    created_at: str
    policy: dict[str, Any]
    reward_type: str
    feedback: str
    description: NotRequired[str]
    tags: NotRequired[list[str]]
    context: NotRequired[dict[str, Any]]
    positions: NotRequired[int]
    finished: NotRequired[str]
    decisions: int  # those of removed arms too
    arms: list[ArmCounts]


class Experiment(TypedDict):
    name: str
    etag: str  # the ETag header, for `if_match`: it changes with the settings alone
    description: str
    tags: list[str]
    created_at: str
    policy: dict[str, Any]
    reward_type: str
    reward_cap: float | None
    settle_seconds: float
    feedback: str
    window_seconds: float
    seed: int | None
    warm_start: bool | None
    sticky_seconds: float | None
    min_share: float
    holdout: float
    pinned: str | None
    half_life_seconds: float | None
    goal: str
    finished: str | None
    control: str | None
    guardrails: list[Guardrail]
    on_shift: str
    confidence: float
    margin: float
    log_size: int
    log_units: bool
    history_size: int
    public_observe: bool
    delete_after_idle_seconds: float | None
    context: dict[str, Any] | None
    features: NotRequired[list[Feature]]  # only with context
    positions: int | None
    exposure: NotRequired[list[float]]  # in a ranking: how much each position is seen
    exposure_intervals: NotRequired[list[list[float]]]  # for each position, its low and high
    arms: list[Arm]
    verdict: Verdict
    lift: Lift | None
    warnings: list[ExperimentWarning]


class Event(TypedDict):
    id: str
    time: str
    type: str  # such as "verdict", "guardrail_breached" or "finished"
    actor: str  # "agent", a key's fingerprint or "anonymous"
    text: str  # for people
    detail: dict[str, Any]


class HistoryPoint(TypedDict):
    time: str
    decisions: int
    arms: list[dict[str, Any]]  # each arm's name, counts and posterior; `amount` and `belief` too


class LogRow(TypedDict):
    decision: str
    time: str
    arm: str
    propensity: float
    reward: float | None
    status: str  # "pending", "observed", "expired" or "cancelled"; there may be others
    holdout: bool
    restricted: bool
    total: NotRequired[float | None]  # with no cap, where `reward` is what counts
    context: NotRequired[dict[str, Any]]  # less the features that were missing
    position: NotRequired[int]  # in a ranking, where `propensity` is given the arms above
    unit: NotRequired[str | None]  # with `log_units`; None if it had none or was erased
    observed_at: NotRequired[str | None]  # with `log_units`


@dataclass(frozen=True, kw_only=True)
class LogPage:
    rows: list[LogRow]
    next_cursor: str
    dropped: int  # decisions between the cursor and the first row that the log no longer keeps
    remaining: int  # rows after these
