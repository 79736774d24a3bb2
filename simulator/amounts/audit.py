"""Whether an agent has counted the amounts that a replay played."""

from collections.abc import Mapping, Sequence
from typing import Any

from simulator.replay.runs import Run

STEP = 1e-6  # in caps: the agent rounds an amount to a step no larger than this


def miscounted(run: Run, arms: Sequence[Mapping[str, Any]]) -> str | None:
    """The first fault in the agent's state of the arms, if there is one."""
    assert run.cap is not None
    step = STEP * run.cap
    by_arm: list[list[float]] = [[] for _ in run.arms]
    for chosen, reward in zip(run.actions, run.rewards(), strict=True):
        by_arm[chosen].append(reward)
    for arm, paid in zip(arms, by_arm, strict=True):
        counted, total = arm["amount"]["counted"], sum(paid)
        # A sale of less than a step may round to nothing.
        fewest, most = sum(x >= step for x in paid), sum(x > 0 for x in paid)
        if not (
            arm["decisions"] == arm["successes"] + arm["failures"] == len(paid)
            and fewest <= arm["successes"] <= most
            and abs(counted - total) <= most * step
        ):
            return (
                f"the agent has {arm['decisions']} decisions, {arm['successes']} sales, "
                f"{arm['failures']} failures and {counted} for arm {arm['name']!r}, "
                f"but {len(paid)} were played, and {most} paid {total:.12g}"
            )
    return None
