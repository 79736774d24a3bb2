"""All that is stored about an experiment apart from its traffic."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

from pydantic_core import to_json

from agent.model.course import Course
from agent.model.roster import Roster
from agent.model.settings import SETTINGS, Settings
from agent.model.stages import Stage, added

COHORTS_PER_WINDOW = 50
HISTORY_CELLS = 30_000  # points × arms, so that reading a history never stalls Redis
LONGEST_PLAIN_LOG = 1_000_000  # rows: reaching the middle one costs Redis about 5 µs


@dataclass(frozen=True)
class Record:
    settings: Settings
    created_at: datetime
    incarnation: str  # tells it from an earlier experiment of the same name
    secret: str = field(repr=False)
    # The half-lives gone by at each arm's import, if any.
    imported_levels: Mapping[str, float] = field(default_factory=dict)
    segmented_log: bool = False
    logged_units: bool = False  # `log_units` is on, or its labels are yet to be taken out
    faded_before: float = 0.0  # with context, the half-lives gone by under one that was cleared
    # The verdict's earlier stages, and every arm that was in one. An older agent's change of
    # settings drops both, and the verdict then rests on the present stage alone.
    stages: tuple[Stage, ...] = ()
    compared: tuple[int, ...] = ()
    course: Course = field(default_factory=Course)
    roster: Roster = field(default_factory=Roster)
    # In a ranking, what the removed arms showed of the positions' exposure, and at which level.
    links: tuple[tuple[float, ...], ...] = ()
    links_level: float = 0.0
    # A newer agent's settings, which need no newer format. They are kept, and not acted on.
    unknown_settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def new(cls, settings: Settings) -> Self:
        return cls(
            settings,
            datetime.now(UTC).replace(microsecond=0),
            secrets.token_hex(8),
            secrets.token_hex(32),
            segmented_log=settings.log_size > LONGEST_PLAIN_LOG,
            logged_units=settings.log_units,
        )

    def revised(self, settings: Settings, level: float | None) -> Self:
        """With new settings. Counts that are imported now start to fade from this `level`."""
        levels = {}
        if level is not None and settings.half_life_seconds:
            old = {arm.name: arm.imported for arm in self.settings.arms}
            levels = dict(self.imported_levels) | {
                arm.name: level for arm in settings.arms if arm.imported != old.get(arm.name)
            }
        # Segments take a newer format, which a change of some other setting must not bring on.
        segmented = self.segmented_log
        if settings.log_size != self.settings.log_size:
            segmented = settings.log_size > LONGEST_PLAIN_LOG
        faded = self.faded_before
        if level and settings.context and not settings.half_life_seconds:
            faded += level
        return replace(
            self,
            settings=settings,
            imported_levels=levels,
            segmented_log=segmented,
            logged_units=settings.log_units or (self.logged_units and settings.log_size > 0),
            faded_before=faded,
        )

    def after(self, stage: Stage) -> Self:
        """With one more of the verdict's stages behind it."""
        if len(stage.arms) < 2 or not any(map(any, stage.sums)):
            return self
        stages = added(self.stages, stage, len(self.settings.arms))
        return replace(self, stages=stages, compared=tuple(sorted({*self.compared, *stage.arms})))

    @property
    def etag(self) -> str:
        """Of the settings. It leaves defaults out, so that agents of any version agree on it."""
        values = vars(self.settings)
        own = {
            each.name: values[each.name] for each in SETTINGS if values[each.name] != each.default
        }
        text = to_json([self.incarnation, values["arms"], values["policy"], own])
        return f'"{hashlib.sha256(text).hexdigest()[:24]}"'

    @property
    def has_units_to_unlog(self) -> bool:
        return self.logged_units and not self.settings.log_units

    @property
    def span_ms(self) -> int:
        """How long a cohort gathers decisions. Whole seconds, so cohorts close on a second."""
        return 1000 * max(1, self.settings.window_seconds // COHORTS_PER_WINDOW)

    @property
    def history_points(self) -> int:
        return min(self.settings.history_size, HISTORY_CELLS // max(1, len(self.settings.arms)))
