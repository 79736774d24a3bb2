"""What the planner is asked, and what it answers."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from policies.arrays import MAX_ARMS
from policies.base import Frozen
from policies.registry import AnyPolicy, with_horizon
from policies.rules.optimal import Optimal

_Count = Annotated[float, Field(ge=1e-3, le=1e12)]
_Reward = Annotated[float, Field(ge=-1e12, le=1e12)]
_Mean = Annotated[float, Field(ge=0, le=1)]


class PlanArm(Frozen):
    """An arm's Beta prior, and what its two outcomes pay."""

    alpha: _Count
    beta: _Count
    reward_success: _Reward = 1.0
    reward_failure: _Reward = 0.0


class PlanRequest(Frozen):
    arms: list[PlanArm] = Field(min_length=1, max_length=MAX_ARMS, fail_fast=True)
    # No upper bound: a horizon that is too long is told the largest that fits.
    horizon: int = Field(ge=1, description="How many decisions.")
    policy: AnyPolicy | None = Field(default=None, description="Unset, the optimal plan.")
    means: Annotated[list[_Mean], Field(max_length=MAX_ARMS, fail_fast=True)] | None = Field(
        default=None, description="True success rates to value under, in place of the priors."
    )
    ties: Literal["first", "even"] = Field(
        default="first", description="How the optimal plan chooses among equally good arms."
    )
    warm_start: bool | None = Field(default=None, description="Unset, it follows the policy.")

    @field_validator("policy", mode="before")
    @classmethod
    def _inherit_horizon(cls, policy: Any, info: ValidationInfo) -> Any:
        # A bad horizon has its own error already.
        return with_horizon(policy, info.data.get("horizon", 1))

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if self.means is not None and len(self.means) != len(self.arms):
            raise ValueError(f"means: give one for each arm, {len(self.arms)} in all")
        if self.ties == "even" and not self.is_optimal:
            raise ValueError("ties: only the optimal plan can split ties evenly; leave it out")
        return self

    @property
    def is_optimal(self) -> bool:
        return self.policy is None or self.policy == Optimal(horizon=self.horizon)


class Move(Frozen):
    """The likeliest arm in one state, and the moves after its two outcomes."""

    arm: int = Field(description="Its index in `arms`.")
    probability: float = Field(description="The chance that the policy chooses it here.")
    mean: float = Field(description="The chance that it succeeds.")
    value: float = Field(description="The reward still to come, from this decision on.")
    success: "Move | None"
    failure: "Move | None"


class Plan(Frozen):
    value: float = Field(description="The expected total reward.")
    regret: float = Field(description="How much more always choosing the best arm would earn.")
    best_index: int = Field(description="The first arm with the highest of `arm_values`.")
    arm_values: list[float] = Field(description="The value if each arm is chosen first.")
    tree: Move
    policy: AnyPolicy
    warm_start: bool
    states: int
