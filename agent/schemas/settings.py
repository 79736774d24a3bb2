"""An experiment's settings, and how a change is merged into them."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    ValidationError,
    create_model,
    model_validator,
)

from agent.model.errors import ApiError, invalid_request
from agent.schemas.arm import Arm, named
from agent.schemas.fields import ExperimentName, Strict
from policies.arrays import MAX_ARMS
from policies.registry import DEFAULT_POLICY, AnyPolicy, parse_policy

MAX_WINDOW_SECONDS = 90 * 86_400
MAX_SECONDS = 3650 * 86_400
FIXED = ("name", "reward_type", "feedback", "window_seconds", "seed")
SMALLEST_SEEDED_PRIOR = 0.1  # random.betavariate is biased below it


def _unique(arms: list[Arm]) -> list[Arm]:
    for name, times in Counter(arm.name for arm in arms).items():
        if times > 1:
            raise ValueError(f"'{name}' is listed {times} times; give each arm its own name")
    return arms


Arms = Annotated[
    list[Annotated[Arm, BeforeValidator(named, json_schema_input_type=str | Arm)]],
    # Stop at the first bad arm. Field(fail_fast=True) is unhashable, which `Patch` cannot take.
    GetPydanticSchema(lambda source, handler: {**handler(source), "fail_fast": True}),
    Field(min_length=1, max_length=MAX_ARMS),
    AfterValidator(_unique),
]


class Settings(Strict):
    name: ExperimentName
    arms: Arms
    policy: AnyPolicy = parse_policy(DEFAULT_POLICY)
    reward_type: Literal["binary"] = "binary"
    feedback: Literal["explicit", "successes_only"] = "explicit"
    window_seconds: int = Field(default=86_400, ge=1, le=MAX_WINDOW_SECONDS)
    seed: int | None = Field(default=None, ge=-(2**63), lt=2**64)
    warm_start: bool | None = Field(default=None, description="Unset, it follows the policy.")
    sticky_seconds: int | None = Field(
        default=None, ge=1, le=MAX_SECONDS, description="Unset, it is the window."
    )
    min_share: float = Field(default=0.0, ge=0, le=1)
    holdout: float = Field(default=0.0, ge=0, le=1)
    pinned: str | None = Field(default=None, max_length=200)
    half_life_seconds: float | None = Field(default=None, ge=1, le=MAX_SECONDS)
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    margin: float = Field(default=0.02, ge=0, lt=1)
    log_size: int = Field(default=100_000, ge=0, le=10_000_000)
    history_size: int = Field(default=120, ge=4, le=1_000)
    public_observe: bool = False
    delete_after_idle_seconds: int | None = Field(default=None, ge=1, le=MAX_SECONDS)

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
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
            self.policy.check_arms(len(self.arms), fractional=self.reads_clock)
        except ValueError as error:
            raise ValueError(f"policy: {error}") from None
        return self

    @property
    def warm_starts(self) -> bool:
        return self.policy.warm_start if self.warm_start is None else self.warm_start

    @property
    def sticks_for(self) -> int:
        return self.sticky_seconds or self.window_seconds

    @property
    def reads_clock(self) -> bool:
        """Whether the evidence changes with time alone, and so comes in fractions."""
        return self.feedback == "successes_only" or self.half_life_seconds is not None

    def changed_by(self, patch: Strict) -> "Settings":
        """Apply a `Patch`: null restores a default, and arms are added or updated by name."""
        given = _given(patch)
        arms = {arm.name: arm for arm in self.arms}
        for arm in given.pop("arms", None) or []:
            arms[arm.name] = arms.get(arm.name, arm).model_copy(update=_given(arm))
        merged: dict[str, Any] = dict(self) | given | {"arms": list(arms.values())}
        try:
            changed = Settings(**{key: value for key, value in merged.items() if value is not None})
        except ValidationError as error:
            raise invalid_request(error.errors()) from None
        for field in FIXED:
            if getattr(changed, field) != getattr(self, field):
                raise ApiError(
                    "invalid_request", f"{field}: cannot be changed; create a new experiment"
                )
        return changed


def _given(model: Strict) -> dict[str, Any]:
    return {field: getattr(model, field) for field in model.model_fields_set}


_OPTIONAL: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, None) for name, field in Settings.model_fields.items()
}
Patch = create_model("Patch", __base__=Strict, **_OPTIONAL)
