"""What has been concluded about an experiment so far. It is part of the record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from policies.analysis.retrial import Lull, Retrial
from policies.arrays import Bools, Floats
from policies.evidence.counts import Evidence

Gain = tuple[float, float, float]  # relative, low and high


@dataclass(frozen=True, slots=True)
class Final:
    """The verdict as it stood at the finish."""

    status: Literal["running", "winner", "equivalent"]
    arm: str | None
    message: str
    needs_exploration: bool = False
    decisions_needed: int | None = None


@dataclass(frozen=True, slots=True)
class Mark:
    """The sums at one time, with a number for each arm that there was."""

    time: int
    level: float  # the half-lives gone by
    evidence: tuple[tuple[float, ...], ...]  # `Evidence.sums`
    lifetime: tuple[tuple[float, ...], tuple[float, ...]]  # the rewards and the trials

    def since(self, evidence: Evidence, level: float) -> Evidence:
        """What has come in after it."""
        left: float = 2.0 ** min(self.level - level, 0.0)
        return evidence.without(left * _padded(self.evidence, evidence.arms))

    def only_for(self, arms: Bools, earlier: "Mark | None") -> "Mark":
        """The other arms' evidence counts from the earlier mark, or from the start."""
        others: Floats | float = 0.0
        if earlier:
            others = 2.0 ** min(earlier.level - self.level, 0.0) * _padded(
                earlier.evidence, len(arms)
            )
        evidence = np.where(arms, _padded(self.evidence, len(arms)), others)
        rewards, trials = map(tuple, self.lifetime_of(len(arms)).tolist())
        return Mark(self.time, self.level, tuple(map(tuple, evidence.tolist())), (rewards, trials))

    def lifetime_of(self, arms: int) -> Floats:
        return _padded(self.lifetime, arms)

    def among(self, rows: Mapping[int, int]) -> "Mark":
        def kept(numbers: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(number for arm, number in enumerate(numbers) if arm in rows)

        rewards, trials = map(kept, self.lifetime)
        return Mark(self.time, self.level, tuple(map(kept, self.evidence)), (rewards, trials))


@dataclass(frozen=True, slots=True)
class Course:
    """Arms are given by their index."""

    test: int = 0  # how often the verdict has started afresh
    dropped: Mapping[int, int] = field(default_factory=dict)  # each one, and the arm that beat it
    breached: Mapping[int, str] = field(default_factory=dict)  # each paused one, and its guardrail
    frozen: Mapping[int, Gain | None] = field(default_factory=dict)  # gains over the control
    final: Final | None = None
    retrial: tuple[Retrial, Mark] | None = None  # one that is under way, and its start
    explained: Lull | None = None
    forgotten: Mark | None = None  # the policy uses no evidence from before it

    def among(self, rows: Mapping[int, int]) -> "Course":
        """With only these arms, each at its new row. No retrial may involve any other."""

        def victor(arm: int) -> int:
            """The first that stays of those that beat it, and those that beat them."""
            for _ in self.dropped:
                if (arm := self.dropped.get(arm, arm)) in rows:
                    break
            return arm

        retrial = None
        if self.retrial:
            trying, start = self.retrial
            leader, rival, shifted = (
                rows[k] for k in (trying.leader, trying.rival, trying.shifted)
            )
            retrial = (
                replace(trying, leader=leader, rival=rival, shifted=shifted),
                start.among(rows),
            )
        victors = {rows[arm]: victor(arm) for arm in self.dropped if arm in rows}
        return replace(
            self,
            dropped={arm: rows[by] for arm, by in victors.items() if by in rows},
            breached={rows[arm]: name for arm, name in self.breached.items() if arm in rows},
            frozen={rows[arm]: gain for arm, gain in self.frozen.items() if arm in rows},
            retrial=retrial,
            forgotten=self.forgotten and self.forgotten.among(rows),
        )

    def fits(self, arms: int) -> bool:
        named = [*self.dropped, *self.dropped.values(), *self.breached, *self.frozen]
        marks = [self.forgotten] if self.forgotten else []
        if self.retrial:
            named += [self.retrial[0].leader, self.retrial[0].rival, self.retrial[0].shifted]
            marks.append(self.retrial[1])
        lengths = [{len(row) for row in (*each.evidence, *each.lifetime)} for each in marks]
        return all(0 <= arm < arms for arm in named) and all(
            len(each) == 1 and max(each) <= arms for each in lengths
        )


def _padded(rows: tuple[tuple[float, ...], ...], arms: int) -> Floats:
    padded = np.zeros((len(rows), arms))
    padded[:, : len(rows[0])] = rows
    return padded
