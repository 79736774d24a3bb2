"""What callers were told, and whether an experiment's state agrees with it."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

COLUMNS = {1: "successes", 0: "failures", "cancel": "cancelled"}
COUNTS = ("decisions", "successes", "failures", "cancelled", "pending", "expired")


@dataclass
class Entry:
    """One decision, as it was answered. `outcome` is set once an agent has recorded one."""

    decision: dict
    unit: str | None
    chosen_by: str
    outcome: int | str | None = None
    settled_by: str | None = None

    @property
    def experiment(self):
        return self.decision["experiment"]

    @property
    def closes_at(self):
        return datetime.fromisoformat(self.decision["expires_at"]).timestamp()


def miscounts(state, entries):
    """No window may be about to close, since the two sides read the clock at different times."""
    silence = "failures" if state["feedback"] == "successes_only" else "expired"
    told, now = Counter(), time.time()
    for entry in entries:
        if entry.experiment == state["name"]:
            unsettled = "pending" if now < entry.closes_at else silence
            told[entry.decision["arm"], "decisions"] += 1
            told[entry.decision["arm"], COLUMNS.get(entry.outcome, unsettled)] += 1
    counted = Counter(
        {(arm["name"], count): arm[count] for arm in state["arms"] for count in COUNTS}
    )
    problems = [
        f"{arm} has {counted[arm, count]} {count}, and callers were told of {told[arm, count]}"
        for arm, count in sorted({*told, *counted})
        if told[arm, count] != counted[arm, count]
    ]
    problems += [*_posterior_problems(state, now), *_lift_problems(state)]
    return [f"{state['name']}: {problem}" for problem in problems]


def _posterior_problems(state, now):
    """Faded sums are stored apart from the counts, so they could go wrong alone."""
    age = now - datetime.fromisoformat(state["created_at"]).timestamp()
    kept = 0.5 ** (age / state["half_life_seconds"]) if state["half_life_seconds"] else 1
    for arm in state["arms"]:
        learned = arm["posterior"]["alpha"] - 1
        if not kept * arm["successes"] - 1e-6 <= learned <= arm["successes"] + 1e-6:
            yield f"{arm['name']} has learned {learned} from {arm['successes']} successes"


def _lift_problems(state):
    if state["holdout"]:
        grouped = sum(state["lift"][group]["successes"] for group in ("policy", "holdout"))
        successes = sum(arm["successes"] for arm in state["arms"])
        if grouped != successes:
            yield f"the lift has {grouped} of {successes} successes"
