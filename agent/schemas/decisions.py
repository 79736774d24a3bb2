"""Choose and observe, and their batch forms."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NotRequired, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import CoreSchema, core_schema
from typing_extensions import TypeAliasType, TypedDict

from agent.model.errors import STATUS
from agent.schemas.context import Context
from agent.schemas.fields import MAX_BATCH, ExperimentName, Moment, Strict
from policies.arrays import MAX_ARMS
from policies.ranking.limits import MOST_POSITIONS


def _as_text(unit: object) -> object:
    return str(unit) if type(unit) is int else unit


Unit = Annotated[
    str,
    Field(min_length=1, max_length=256),
    BeforeValidator(_as_text, json_schema_input_type=str | int),
]


EventId = Annotated[
    str,
    Field(min_length=1, max_length=128),
    BeforeValidator(_as_text, json_schema_input_type=str | int),
]


def _one_complaint(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """About a bad reward, rather than one for each way to write a good one."""
    message = "must be 0 or 1, or for amounts a finite number"
    return core_schema.custom_error_schema(handler(source), "reward", custom_error_message=message)


Reward = Annotated[float | bool, GetPydanticSchema(_one_complaint)]


Eligible = Annotated[list[str] | None, Field(min_length=1, max_length=MAX_ARMS, fail_fast=True)]


class Choose(Strict):
    lenient: ClassVar[bool] = False
    wants_list: ClassVar[bool] = False

    experiment: ExperimentName
    unit: Unit | None = Field(default=None, description="A visitor or request id.")
    eligible: Eligible = None
    context: Context = None
    previous_unit: Unit | None = Field(
        default=None, description="If the unit has no decision, it gets this one's."
    )

    @field_validator("previous_unit")
    @classmethod
    def _has_a_unit(cls, previous: str | None, info: ValidationInfo) -> str | None:
        if previous is not None and info.data.get("unit", "invalid") is None:
            raise ValueError("it needs a unit to hand its decision to; send that too")
        return previous


class LenientChoose(Choose):
    """Its context may hold more than the experiment's features, and the rest is ignored."""

    lenient: ClassVar[bool] = True


class Rank(Choose):
    wants_list: ClassVar[bool] = True

    count: int | None = Field(
        default=None,
        ge=1,
        le=MOST_POSITIONS,
        description="Unset, it is the experiment's positions.",
    )


class Observe(Strict):
    keyless: ClassVar[bool] = False

    decision_id: str | None = None
    experiment: ExperimentName | None = None
    unit: Unit | None = None
    reward: Reward | None = Field(default=None, description="0 or 1, or an amount.")
    cancel: bool = False
    arm: str | None = Field(default=None, description="Refuse unless this arm was chosen.")
    event_id: EventId | None = Field(
        default=None, description="Such as an order number. Sent again, it counts once."
    )
    occurred_at: Moment | None = Field(default=None, description="When it happened.")
    refund_of: EventId | None = Field(
        default=None, description="For a refund: the event_id of its sale."
    )
    guardrail: str | None = Field(
        default=None, min_length=1, max_length=64, description="The reward is a harm of this kind."
    )

    @model_validator(mode="after")
    def _one_outcome_for_one_decision(self) -> Self:
        if (self.reward is not None) == self.cancel:
            raise ValueError('reward: send a reward, or "cancel": true, and not both')
        by_unit = self.decision_id is None
        if (self.experiment is not None) != by_unit or (self.unit is not None) != by_unit:
            raise ValueError("decision_id: send either it, or both experiment and unit")
        if self.cancel and self.guardrail is not None:
            raise ValueError("guardrail: a harm cannot be cancelled; send its size as the reward")
        if self.refund_of is not None:
            if self.event_id in (None, self.refund_of):
                raise ValueError("event_id: a refund needs one of its own, other than its sale's")
            if self.reward is None or self.reward > 0:
                raise ValueError("reward: a refund's must be negative, as in -19.99")
        return self


class KeylessObserve(Observe):
    """Sent with no key, which only an experiment with `public_observe` accepts."""

    keyless: ClassVar[bool] = True


class Erase(Strict):
    unit: Unit


class Erased(BaseModel):
    experiments: list[str] = Field(description="Those that had something of the unit.")


class ChooseBatch(Strict):
    requests: list[Choose] = Field(max_length=MAX_BATCH)


class RankBatch(Strict):
    requests: list[Rank] = Field(max_length=MAX_BATCH)


class ObserveBatch(Strict):
    requests: list[Observe] = Field(max_length=MAX_BATCH)


class Decision(TypedDict):
    decision_id: str
    experiment: str
    arm: str
    payload: Any
    propensity: float
    expires_at: str
    repeat: bool
    position: NotRequired[int]  # in a ranking, from 1


class Ranked(TypedDict):
    experiment: str
    decisions: list[Decision]


class Observation(TypedDict):
    experiment: str
    arm: str
    status: Literal["recorded", "duplicate", "ignored"]


class Problem(BaseModel):
    code: str
    message: str


if TYPE_CHECKING:
    ErrorCode = str
else:
    ErrorCode = TypeAliasType("ErrorCode", Literal[*STATUS])


class Failure(BaseModel):
    code: ErrorCode = Field(description="Later versions may add codes.")
    message: str


class Refusal(BaseModel):
    error: Failure


class Decisions(BaseModel):
    results: list[Decision | Refusal]


class Rankings(BaseModel):
    results: list[Ranked | Refusal]


class Observations(BaseModel):
    results: list[Observation | Refusal]
