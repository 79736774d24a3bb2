"""An experiment's events."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from agent.model.events import Type


class Event(BaseModel):
    id: str
    time: datetime
    type: Type
    actor: str
    text: str
    detail: dict[str, Any]


class Events(BaseModel):
    events: list[Event]
    next_cursor: str | None
