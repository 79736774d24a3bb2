"""Events: what has happened to an experiment, for people and for their webhooks."""

import re
import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

AGENT = "agent"
MOST_LISTED = 20  # arms or changes, in one event
LONGEST_VALUE = 1500  # bytes of JSON

Type = Literal[
    "created",
    "changed",
    "verdict",
    "arm_dropped",
    "guardrail_breached",
    "rate_shifted",
    "warning",
    "finished",
]
# What makes Slack, Discord or Mattermost call people or hide a link. An arm's name may hold it.
_MARKUP = re.compile(r"<(?=[!@#]|\w+:)|@(?=\w)|\](?=\()")
_ID = re.compile("evt_[0-9a-f]{24}")


def _new_id() -> str:
    return f"evt_{time.time_ns() // 1_000_000:012x}{secrets.token_hex(6)}"


def place_after(cursor: str, ids: Sequence[str]) -> int:
    """Where the events after this one start. If it has been pushed out, its id says when it was."""
    if cursor in ids:
        return ids.index(cursor) + 1
    since = cursor[:16] if _ID.fullmatch(cursor) else ""
    return next((place for place, each in enumerate(ids) if each >= since), len(ids))


@dataclass(frozen=True, slots=True)
class Event:
    type: Type
    text: str
    detail: dict[str, Any]
    actor: str = AGENT
    is_turnover: bool = False  # arms came or went, as they do all the time. Few such are kept
    id: str = field(default_factory=_new_id)


class Entry(NamedTuple):
    """An event as lib/journal.lua keeps it."""

    owner: str  # the experiment's incarnation in the journal, and its name in the outbox
    time: datetime
    event: Event

    @classmethod
    def parse(cls, line: bytes) -> "Entry":
        """Raises ValueError."""
        written, _, owner, text = line.split(b" ", 3)
        moment = datetime.fromtimestamp(int(written[:14]) / 1000, UTC)
        return cls(
            owner.decode(), moment, _EVENT.validate_python(from_json(text, allow_inf_nan=False))
        )

    def fields(self) -> dict[str, Any]:
        event = self.event
        said = {"type": event.type, "actor": event.actor, "text": event.text}
        return {"id": event.id, "time": self.time, **said, "detail": event.detail}


_EVENT = TypeAdapter(Event)


def packed(experiment: str, events: Iterable[Event]) -> bytes:
    """A line for each. The text names the experiment, since a chat channel shows nothing else."""
    lines = []
    for event in events:
        fields = _EVENT.dump_python(event, exclude={"is_turnover"})
        fields["text"] = _MARKUP.sub("\\g<0>\u200b", f"{experiment}: {event.text}")
        lines.append(b"~" * event.is_turnover + to_json(fields))
    return b"\n".join(lines)


def shortened(value: Any) -> Any:
    """For an event's detail: a value as it is, or if it is long the start of its JSON."""
    text = to_json(value)
    if len(text) <= LONGEST_VALUE:
        return from_json(text)
    return text[:200].decode(errors="ignore") + "…"


def listed(names: list[str], most: int = 5) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=2)
    ("'a', 'b' and 'c'", "'a', 'b' and 1 more")
    """
    words = [f"'{name}'" for name in names[:most]]
    if len(names) > most:
        words.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
