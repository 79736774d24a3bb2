"""An experiment's settings, each declared once.

The API's schemas, the stored record and the command line's flags are all made from this file, so
it imports nothing that is slow.
"""

from dataclasses import MISSING, dataclass, field, fields
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from agent.model.context import declaration
from policies.ranking.limits import MOST_POSITIONS

if TYPE_CHECKING:
    from policies.base import Policy

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
MAX_WINDOW_SECONDS = 90 * 86_400
MAX_SECONDS = 3650 * 86_400
SMALLEST_SEEDED_PRIOR = 0.1  # random.betavariate is biased below it
RECORDS, FINISHING = "Verdict and records", "Finishing"
MOST_GUARDRAILS = 5
MOST_TAGS = 20


@dataclass(frozen=True, slots=True)
class Prior:
    alpha: float
    beta: float


@dataclass(frozen=True, slots=True)
class Imported:
    successes: int
    failures: int


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    prior: Prior | None = None
    imported: Imported | None = None
    payload: Any = None
    active: bool = True
    expires_at: datetime | None = None

    @property
    def expires_ms(self) -> int | None:
        return max(1, round(1000 * self.expires_at.timestamp())) if self.expires_at else None

    def has_expired(self, now: int) -> bool:
        return self.expires_ms is not None and self.expires_ms <= now


@dataclass(frozen=True, slots=True)
class Guardrail:
    name: str
    cap: float = 1.0
    tolerance: float = 0.1


def setting(
    default: Any,
    meaning: str,
    *,
    fixed: bool = False,
    since: int = 1,
    group: str = "Steering",
    placeholder: str | None = None,
    phrase: str | None = None,
    **limits: Any,
) -> Any:
    """`limits` are pydantic's, and bind requests only. `Setting` explains the rest."""
    about = {"meaning": meaning, "fixed": fixed, "since": since, "limits": limits}
    wording = {"group": group, "placeholder": placeholder, "phrase": phrase}
    return field(default=default, metadata=about | wording)


@dataclass(frozen=True, kw_only=True)
class Settings:
    name: str
    arms: list[Arm]
    policy: "Policy"
    description: str = setting(
        "", "What it is for, in words.", since=2, group=RECORDS, placeholder="TEXT", max_length=2000
    )
    tags: tuple[str, ...] = setting((), "Labels to find it by, such as a team.", since=2)
    reward_type: Literal["binary", "amount"] = setting(
        "binary", "A reward is 0 or 1, or an amount such as money.", fixed=True, phrase="{} rewards"
    )
    reward_cap: float | None = setting(
        None,
        "For amounts: the most that one decision counts for.",
        fixed=True,
        since=2,
        ge=1e-6,
        le=1e12,
        phrase="cap {:,.15g}",
    )
    feedback: Literal["explicit", "successes_only"] = setting(
        "explicit", "Whether 0s are reported, or silence is a 0.", fixed=True, phrase="{} feedback"
    )
    window_seconds: int = setting(
        86_400, "How long a decision accepts its reward.", fixed=True, ge=1, le=MAX_WINDOW_SECONDS
    )
    settle_seconds: int = setting(
        0,
        "For amounts: how long the verdict waits for a decision's refunds.",
        fixed=True,
        since=2,
        ge=0,
        le=MAX_WINDOW_SECONDS,
        phrase="settled after {:,} s",
    )
    context: dict[str, Any] | None = setting(  # noqa: RUF009
        None, "The features that a choose may describe its visitor by.", since=2
    )
    positions: int | None = setting(
        None,
        "For a ranking: the most arms in a list.",
        fixed=True,
        since=2,
        ge=2,
        le=MOST_POSITIONS,
        phrase="ranks {} positions",
    )
    seed: int | None = setting(
        None, "Makes the choices repeatable.", fixed=True, ge=-(2**63), lt=2**64, phrase="seed {}"
    )
    warm_start: bool | None = setting(
        None, "Issue every arm once, in order, first. Unset, it follows the policy."
    )
    sticky_seconds: int | None = setting(
        None, "How long a unit keeps its decision. Unset, it is the window.", ge=1, le=MAX_SECONDS
    )
    min_share: float = setting(
        0.0, "The least probability that the policy gives an arm.", ge=0, le=1
    )
    holdout: float = setting(0.0, "The share drawn uniformly, or given to the control.", ge=0, le=1)
    pinned: str | None = setting(
        None, "Serve only this arm.", max_length=200, placeholder="ARM", phrase="pinned to {}"
    )
    half_life_seconds: float | None = setting(
        None,
        "How long evidence takes to lose half its weight.",
        ge=1,
        le=MAX_SECONDS,
        phrase="half-life {:,.10g} s",
    )
    goal: Literal["earn", "decide"] = setting(
        "earn",
        "Earn the most, or reach the verdict soonest and finish.",
        since=2,
        group=FINISHING,
        phrase="goal: {}",
    )
    finished: str | None = setting(
        None,
        "Serve only this arm, and count nothing more.",
        since=2,
        max_length=200,
        group=FINISHING,
        placeholder="ARM",
        phrase="finished on {}",
    )
    control: str | None = setting(
        None,
        "The arm that the others are compared with.",
        since=2,
        max_length=200,
        group=FINISHING,
        placeholder="ARM",
        phrase="control {}",
    )
    guardrails: tuple[Guardrail, ...] = setting(
        (), "Harms for which an arm is paused, if it does more than the control.", since=2
    )
    on_shift: Literal["warn", "forget"] = setting(
        "warn",
        "When a rate changes: warn, or also try the others and forget.",
        since=2,
        group=FINISHING,
        phrase="on a shift: {}",
    )
    confidence: float = setting(
        0.95, "Of the verdict and of the lift's interval, as in 0.95.", ge=0.5, lt=1, group=RECORDS
    )
    margin: float = setting(
        0.02, "The relative gap within which arms are equivalent.", ge=0, lt=1, group=RECORDS
    )
    log_size: int = setting(
        100_000, "The decisions that the log keeps.", ge=0, le=10_000_000, group=RECORDS
    )
    log_units: bool = setting(
        False, "The log keeps each decision's unit, and when it was observed.", since=2
    )
    history_size: int = setting(
        120, "The points that the history keeps.", ge=4, le=1_000, group=RECORDS
    )
    public_observe: bool = setting(False, "An observe by decision id needs no key.")
    delete_after_idle_seconds: int | None = setting(
        None,
        "Delete the experiment once it is idle for this long.",
        ge=1,
        le=MAX_SECONDS,
        phrase="deleted after {:,} s idle",
    )

    def check(self) -> None:
        """Raise ValueError if the settings, each within its limits, cannot hold together."""
        priors = [min(arm.prior.alpha, arm.prior.beta) for arm in self.arms if arm.prior]
        if self.seed is not None and min(priors, default=1) < SMALLEST_SEEDED_PRIOR:
            raise ValueError(
                f"prior: with a seed, alpha and beta must be at least {SMALLEST_SEEDED_PRIOR}"
            )
        active = [arm.name for arm in self.arms if arm.active]
        if self.min_share * len(active) > 1 + 1e-12:
            raise ValueError(
                f"min_share: {len(active)} active arms cannot each get {self.min_share}; "
                f"lower it to 1/{len(active)} or less, or pause arms"
            )
        if self.pinned is not None and self.pinned not in active:
            raise ValueError(f"pinned: '{self.pinned}' is not an active arm; pin one, or null")
        try:
            self.policy.check_arms(max(1, len(self.arms)), fractional=self.reads_clock)
        except ValueError as error:
            raise ValueError(f"policy: {error}") from None
        if self.log_units and not self.log_size:
            raise ValueError("log_units: with a log_size of 0 there is no log; turn it off too")
        if self.positions:
            self._check_ranking()
        self._check_finishing(active)
        if self.context is not None:
            self._check_context(self.context)
        if self.reward_type == "amount":
            self._check_amounts()
        elif self.reward_cap or self.settle_seconds:
            name = "reward_cap" if self.reward_cap else "settle_seconds"
            raise ValueError(
                f"{name}: it is for the reward_type 'amount'; set that, or leave it out"
            )

    def _check_finishing(self, active: list[str]) -> None:
        if self.finished is not None and self.finished not in active:
            raise ValueError(
                f"finished: '{self.finished}' is not an active arm; name one, or null to reopen"
            )
        if self.control is not None and self.control not in [arm.name for arm in self.arms]:
            raise ValueError(f"control: there is no arm '{self.control}'; name one, or null")
        if any(arm.expires_at and arm.name == self.control for arm in self.arms):
            raise ValueError(
                f"expires_at: '{self.control}' is the control, which must stay; name another first"
            )
        if self.guardrails and self.control is None:
            raise ValueError("guardrails: they compare with a control; name one, or leave them out")
        if self.on_shift == "forget" and self.policy.name == "optimal":
            raise ValueError("on_shift: optimal plans for rates that stay; use auto, or 'warn'")
        if self.goal != "decide":
            return
        if self.policy.name not in ("auto", "random"):
            raise ValueError(
                f"policy: the goal 'decide' splits evenly, so {self.policy.name} would not be "
                "used; use auto or random"
            )
        for name in ("min_share", "holdout", "half_life_seconds", "on_shift"):
            if getattr(self, name) != getattr(Settings, name):
                raise ValueError(
                    f"{name}: the goal 'decide' splits evenly and keeps all its evidence; "
                    "leave it out, or use the goal 'earn'"
                )

    def _check_context(self, features: dict[str, Any]) -> None:
        try:
            declaration.declared(features)
        except ValueError as error:
            raise ValueError(f"context: {error}") from None
        if not features:
            raise ValueError("context: declare at least one feature, or leave it out")
        if len(self.arms) > declaration.MOST_ARMS:
            raise ValueError(
                f"arms: with context at most {declaration.MOST_ARMS} fit, not {len(self.arms)}"
            )
        if self.policy.name not in declaration.POLICIES:
            raise ValueError(
                f"policy: {self.policy.name} cannot use a context; use auto, thompson or random"
            )
        for name in ("prior", "imported"):
            if any(getattr(arm, name) for arm in self.arms):
                raise ValueError(f"{name}: it says nothing of any one context; leave it out")
        for name in ("goal", "guardrails", "on_shift"):
            if getattr(self, name) != getattr(Settings, name):
                raise ValueError(
                    f"{name}: it compares whole arms, and with context each arm has visitors of "
                    "its own; leave it out"
                )
        for name in ("margin", "settle_seconds"):
            if getattr(self, name) != getattr(Settings, name):
                raise ValueError(
                    f"{name}: it is for the verdict, and with context there is none; leave it out"
                )

    def _check_ranking(self) -> None:
        if self.policy.name not in ("auto", "thompson", "random"):
            raise ValueError(
                f"policy: {self.policy.name} cannot rank; use auto, thompson or random"
            )
        whole = ("goal", "finished", "control", "guardrails", "on_shift", "margin")
        reasons = {
            "a ranking learns from clicks, for all visitors alike": ("reward_type", "context"),
            "a list has several arms, by position": ("warm_start", "min_share", "pinned"),
            "it compares whole arms, and in a list each has a position of its own": whole,
        }
        for reason, names in reasons.items():
            for name in names:
                if (value := getattr(self, name)) is not False and value != getattr(Settings, name):
                    raise ValueError(f"{name}: {reason}; leave it out, or leave out positions")

    def _check_amounts(self) -> None:
        if self.reward_cap is None:
            raise ValueError(
                "reward_cap: amounts need one; give the most that a decision should count for, "
                "such as a total that one buyer in a hundred passes"
            )
        if self.settle_seconds > self.window_seconds:
            raise ValueError(
                f"settle_seconds: no refund is taken after the window of {self.window_seconds} s; "
                "lower it, or raise window_seconds"
            )
        if self.policy.name == "optimal":
            raise ValueError("policy: optimal plans for rewards of 0 or 1, not amounts; use auto")
        if any(arm.imported for arm in self.arms):
            raise ValueError("imported: counts of successes say nothing of amounts; leave it out")

    @property
    def reward_model(self) -> str:
        return "ranked" if self.positions else self.reward_type

    @property
    def warm_starts(self) -> bool:
        return self.policy.warm_start if self.warm_start is None else self.warm_start

    @property
    def sticks_for(self) -> int:
        return self.sticky_seconds or self.window_seconds

    @property
    def only_arm(self) -> str | None:
        """The one that is served whatever the policy thinks."""
        return self.finished or self.pinned

    @property
    def acts(self) -> bool:
        """Whether the agent may change the experiment by itself."""
        asked = self.goal == "decide" or self.guardrails or self.on_shift == "forget"
        return bool(asked and not self.finished)

    @property
    def next_expiry(self) -> int | None:
        """When the first arm expires, in milliseconds."""
        return min(filter(None, (arm.expires_ms for arm in self.arms)), default=None)

    @property
    def reads_clock(self) -> bool:
        """Whether the evidence changes with time alone, and so comes in fractions."""
        return self.feedback == "successes_only" or self.half_life_seconds is not None


class Setting(NamedTuple):
    name: str
    type: Any
    default: Any
    meaning: str
    fixed: bool  # at creation
    since: int  # the oldest storage format that can hold a value other than the default
    limits: dict[str, Any]
    group: str  # its panel in `--help`, unless it is fixed or a switch
    placeholder: str | None  # for its value in `--help`, if the type says too little
    phrase: str | None  # how `banditd show` words a value, if the name reads badly


# All but `name`, `arms` and `policy`, which have a structure of their own.
SETTINGS = tuple(
    Setting(each.name, each.type, each.default, **each.metadata)
    for each in fields(Settings)
    if each.default is not MISSING
)
