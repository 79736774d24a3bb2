"""What `explain` and `segments` take and answer."""

from typing import Annotated

from pydantic import BaseModel

from agent.schemas.context import Context
from agent.schemas.decisions import Eligible
from agent.schemas.fields import IF_ANY, Strict
from agent.schemas.state import Belief


class Explain(Strict):
    context: Context = None
    eligible: Eligible = None


class ExplainedArm(BaseModel):
    name: str
    share: float
    belief: Belief


class Explanation(BaseModel):
    arms: list[ExplainedArm]


class SegmentArm(BaseModel):
    name: str
    decisions: int
    successes: int
    failures: int
    counted: Annotated[float | None, IF_ANY] = None


class Segment(BaseModel):
    value: str | bool | int | None
    other: Annotated[bool | None, IF_ANY] = None
    low: Annotated[float | None, IF_ANY] = None
    high: Annotated[float | None, IF_ANY] = None
    decisions: int
    arms: list[SegmentArm]


class Segments(BaseModel):
    segments: list[Segment]
