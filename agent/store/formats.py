"""The storage formats, and the record as it is stored.

An experiment is kept in the oldest format that can hold it, so older agents go on serving it.
Format 1's agents refuse a setting that they do not know. Later ones keep it and ignore it.
"""

import hashlib
import json
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator
from pydantic_core import from_json, to_json

from agent.model.context.declaration import declared
from agent.model.context.features import Features
from agent.model.course import Course
from agent.model.guardrails import Measure
from agent.model.record import Record
from agent.model.rewards import REWARD_MODELS
from agent.model.rewards.amount.steps import Steps
from agent.model.roster import Roster
from agent.model.settings import SETTINGS, Arm, Settings
from agent.model.stages import Stage
from agent.store.redis.pipe import Argument
from policies.registry import AnyPolicy

NEWEST_FORMAT = 2
SEGMENT_SIZE = 100_000  # rows


class _Structured(BaseModel):
    """Types only: a request's limits may change, and what was stored must still open."""

    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    arms: list[Arm]
    policy: AnyPolicy


_DECLARED: dict[str, Any] = {each.name: (each.type, each.default) for each in SETTINGS}
_StoredSettings = create_model("_StoredSettings", __base__=_Structured, **_DECLARED)


class _StoredRecord(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    settings: _StoredSettings
    created_at: datetime
    incarnation: str = Field(pattern="^[0-9a-f]{16}$")
    secret: str = Field(pattern="^[0-9a-f]{64}$")
    imported_levels: dict[str, Annotated[float, Field(ge=0, lt=1e14)]] = {}
    segmented_log: bool = False
    faded_before: float = Field(default=0.0, ge=0, lt=1e14)
    stages: tuple[Stage, ...] = ()
    compared: tuple[int, ...] = ()
    course: Course = Course()
    roster: Roster = Roster()
    links: tuple[tuple[Annotated[float, Field(ge=0, lt=1e20)], ...], ...] = ()
    links_level: float = Field(default=0.0, ge=0, lt=1e14)

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        known = set(self.compared) & set(range(len(vars(self.settings)["arms"])))
        for stage in self.stages:
            fits = known.issuperset(stage.arms) and len(stage.arms) == len(stage.sums)
            if not fits or min(map(min, stage.sums), default=0) < 0:
                raise ValueError("stages: one has an unknown arm or an impossible sum")
        if len(known) < len(self.compared):
            raise ValueError("compared: it has an unknown arm")
        if not self.course.fits(len(vars(self.settings)["arms"])):
            raise ValueError("course: it has an unknown arm")
        arms = vars(self.settings)["arms"]
        if not (self.roster.fits(len(arms)) and (arms or self.roster.removed)):
            raise ValueError("roster: it does not fit the arms")
        if self.links and {len(self.links), *map(len, self.links)} != {
            vars(self.settings)["positions"]
        }:
            raise ValueError("links: they do not fit the positions")
        return self


def format_of(record: Record) -> int:
    """The oldest that can hold this record."""
    used = [each.since for each in SETTINGS if getattr(record.settings, each.name) != each.default]
    comes_and_goes = record.roster.removed or record.settings.next_expiry
    if record.segmented_log or record.unknown_settings or comes_and_goes:
        used.append(2)
    return max(used, default=1)


def encode(record: Record) -> str:
    """With nothing in it that is newer than `format_of(record)`."""
    format_ = format_of(record)
    settings = _StoredSettings.model_construct(**vars(record.settings))
    fields: dict[str, Any] = vars(record) | {"settings": settings}
    stored = _StoredRecord.model_construct(**fields)
    newer: dict[str, Any] = {"settings": {each.name for each in SETTINGS if each.since > format_}}
    added = ("segmented_log", "faded_before", "stages", "compared", "links", "links_level")
    unused = {name: True for name in added if not fields[name]}
    if record.course == Course():
        unused["course"] = True
    if not record.roster.removed:
        unused["roster"] = True
    document = stored.model_dump(exclude=newer | unused)
    for arm in document["settings"]["arms"]:
        if arm["expires_at"] is None:
            del arm["expires_at"]
    document["settings"] |= record.unknown_settings
    return to_json(document).decode()


def decode(text: bytes) -> Record:
    """Raises ValueError."""
    document = from_json(text)
    fields = vars(_StoredRecord.model_validate(document))
    known = vars(fields.pop("settings"))
    unknown = {name: value for name, value in document["settings"].items() if name not in known}
    record = Record(Settings(**known), unknown_settings=unknown, **fields)
    if record.settings.context is not None:
        declared(record.settings.context)
    widths = {len(sums) for stage in record.stages for sums in stage.sums}
    if widths and widths != {REWARD_MODELS[record.settings.reward_type](record).stage_width}:
        raise ValueError("stages: their sums are not this kind of reward's")
    return record


def stage_name(record: Record) -> str:
    """The verdict starts a new stage when this changes. A pin moves units, as a pause does."""
    settings = record.settings
    active = [arm.name for arm in settings.arms if arm.active]
    named: list[Any] = [active, settings.pinned] if settings.pinned else active
    if settings.finished or (settings.acts and record.course.test):
        named = [named, settings.finished, record.course.test]
    if record.roster.removed:  # even that of a paused arm moves the others' rows
        named = [named, record.roster.removed]
    return _digest(named)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def rules(record: Record) -> dict[str, Argument]:
    """The fields of the state that follow from the record. An empty one is unset."""
    settings = record.settings
    names, measures = [arm.name for arm in settings.arms], list(map(Measure, settings.guardrails))
    tests = sorted((each.id, each.tolerance) for each in measures)
    return {
        "incarnation": record.incarnation,
        "reward_type": "" if settings.reward_type == "binary" else settings.reward_type,
        "cap": Steps(settings.reward_cap).cap if settings.reward_cap else "",
        "settle": settings.settle_seconds * 1000 or "",
        "context": str(Features(settings.context)) if settings.context else "",
        "positions": settings.positions or "",
        "window": settings.window_seconds * 1000,
        "span": record.span_ms,
        "sticky": settings.sticks_for * 1000,
        "successes_only": 1 if settings.feedback == "successes_only" else "",
        "half_life": (settings.half_life_seconds or 0) * 1000 or "",
        "active_arms": stage_name(record),
        "roster": record.roster.packed() or "",
        "next_expiry": settings.next_expiry or "",
        "holdout": settings.holdout or "",
        "control": names.index(settings.control) if settings.control else "",
        "guardrails": " ".join(each.id for each in measures),
        "harm_tests": _digest([settings.control, tests]) if tests else "",
        "acts": 1 if settings.acts else "",
        "log_size": settings.log_size or "",
        "segment_size": SEGMENT_SIZE if record.segmented_log else "",
        "history_size": record.history_points,
        "idle": (settings.delete_after_idle_seconds or 0) * 1000 or "",
    }
