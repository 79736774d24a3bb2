"""What the request models share."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agent.model.settings import NAME_PATTERN

MAX_BATCH = 1_000

# For an answer's fields that only some kinds of experiment have.
IF_ANY = Field(exclude_if=lambda value: value is None)

ExperimentName = Annotated[str, Field(pattern=NAME_PATTERN)]
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)", re.ASCII)


def _moment(text: object) -> datetime:
    if isinstance(text, str) and _RFC_3339.fullmatch(text):
        return datetime.fromisoformat(text.upper())
    if isinstance(text, datetime) and text.tzinfo:  # as it is stored
        return text
    raise ValueError("must be a time with its offset, as in 2026-03-01T12:30:00Z")


Moment = Annotated[datetime, BeforeValidator(_moment)]


class Strict(BaseModel):
    """No unknown field, no NaN, and no string standing in for a number."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
