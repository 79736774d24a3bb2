"""What the request models share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from agent.model.settings import NAME_PATTERN

MAX_BATCH = 1_000

# For an answer's fields that only some kinds of experiment have.
IF_ANY = Field(exclude_if=lambda value: value is None)

ExperimentName = Annotated[str, Field(pattern=NAME_PATTERN)]


class Strict(BaseModel):
    """No unknown field, no NaN, and no string standing in for a number."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
