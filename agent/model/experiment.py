"""An experiment at one revision: its record, and what follows from that alone."""

import time
from collections.abc import Sequence
from functools import lru_cache

from agent.model.context.features import Features
from agent.model.errors import ApiError
from agent.model.guardrails import Measure
from agent.model.record import Record
from agent.model.rewards import REWARD_MODELS, binary
from agent.model.roster import Seating
from agent.model.ticket import seat_of
from policies.rules.random import Random
from policies.steering import Steering

FEW_ARMS = 32


class Experiment:
    __slots__ = (
        "active",
        "acts",
        "arm_of",
        "arms",
        "control",
        "features",
        "glance",
        "guardrails",
        "index",
        "name",
        "next_expiry",
        "positions",
        "record",
        "rewards",
        "seating",
        "served",
        "settings",
        "signer",
        "span_ms",
        "steering",
        "sticky_ms",
        "weighing_class",
        "window_seconds",
    )

    def __init__(self, record: Record) -> None:
        self.record = record
        self.settings = settings = record.settings
        self.name = settings.name
        self.span_ms = record.span_ms
        self.arms = arms = settings.arms
        self.active = tuple(index for index, arm in enumerate(arms) if arm.active)
        self.index = {arm.name: index for index, arm in enumerate(arms)}
        self.served = (self.index[settings.only_arm],) if settings.only_arm else self.active
        self.control = self.index[settings.control] if settings.control else None
        self.seating = Seating(record.roster) if record.roster.removed else None
        self.arm_of = self.seating.arm_of if self.seating else seat_of  # a ticket's row, or REMOVED
        self.next_expiry = settings.next_expiry
        self.window_seconds, self.positions = settings.window_seconds, settings.positions
        self.acts = settings.acts
        self.sticky_ms = settings.sticks_for * 1000
        self.steering = self._steering()
        self.guardrails = {each.name: Measure(each) for each in settings.guardrails}
        self.features = Features(settings.context) if settings.context else None
        self.rewards = REWARD_MODELS[settings.reward_model](record)
        self.signer = self.rewards.signer(self.name, bytes.fromhex(record.secret))
        self.weighing_class = self._weighing_class()
        self.glance = binary.glance if self.weighing_class else None

    def _steering(self) -> Steering:
        settings, retrial = self.settings, self.record.course.retrial
        policy = Random() if settings.goal == "decide" else settings.policy
        if settings.only_arm:
            return Steering(policy, settings.warm_starts)
        return Steering(
            policy,
            settings.warm_starts,
            settings.min_share,
            settings.holdout,
            self.control,
            retrial[0] if retrial and not isinstance(policy, Random) else None,
        )

    def _weighing_class(self) -> int | None:
        """The number of its arms, if it can be weighed along with others that have as many."""
        settings, steering, arms = self.settings, self.steering, self.arms
        is_plain = (
            settings.reward_model == "binary"
            # Most other policies take as long side by side, or are quick.
            and steering.policy.name == "auto"
            and settings.seed is None
            and 1 < len(self.served) == len(arms) <= FEW_ARMS
            and not (settings.reads_clock or settings.context or settings.acts)
            and not (steering.warm_start or any(arm.prior or arm.imported for arm in arms))
        )
        return len(arms) if is_plain else None

    def is_overdue(self, now: int) -> bool:
        """Whether an arm has expired, and is yet to be removed."""
        return self.next_expiry is not None and self.next_expiry <= now

    @property
    def confidence(self) -> float:
        """For the verdict's tests. Each removed rival has spent a share of the chance of error."""
        record, confidence = self.record, self.settings.confidence
        if not record.roster.rivals:
            return confidence
        present = max(1, len({*record.compared, *self.active}) - 1)
        return 1 - (1 - confidence) * present / (present + record.roster.rivals)

    def servable(self, eligible: list[str] | None) -> tuple[int, ...] | ApiError:
        """The arms that are active, are pinned or finished on if any is, and are eligible."""
        arms = self.served
        if eligible is not None:
            unknown = [name for name in eligible if name not in self.index]
            if unknown and not self.seating:  # or else it may have just been removed
                return ApiError(
                    "invalid_request",
                    f"eligible: there is no arm '{unknown[0][:200]}'; add it first",
                )
            wanted = set(map(self.index.get, eligible))
            arms = tuple(arm for arm in arms if arm in wanted)
        if arms:
            return arms
        if self.settings.only_arm:
            which = "arm that it finished on" if self.settings.finished else "pinned arm"
            return ApiError("no_eligible_arm", f"eligible: it leaves out the {which}; include that")
        if self.seating:
            message = "arms: every eligible one is paused or removed; add one, or make one active"
            return ApiError("no_eligible_arm", message)
        return ApiError("no_eligible_arm", "arms: every eligible one is paused; make one active")

    def restricts(self, arms: Sequence[int]) -> bool:
        """Whether a choice among these arms is less than a free one among the active arms."""
        return len(arms) < len(self.active) or self.settings.only_arm is not None

    def expires_at(self, issued_ms: int) -> str:
        """The end of a decision's window, rounded up. Its cohort closes no sooner."""
        return _timestamp(-(-issued_ms // 1000) + self.window_seconds)


@lru_cache(maxsize=64)
def _timestamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
