"""What the clients were told, and the check of the agent's counts against it."""

import threading
from collections import Counter
from dataclasses import dataclass

COLUMNS = {1: "successes", 0: "failures", None: "cancelled"}
PARTS = ("successes", "failures", "cancelled", "expired", "pending")


@dataclass(slots=True)
class Decision:
    experiment: str
    unit: str | None
    id: str
    arm: str
    reward: int | None  # None cancels it
    settled: bool = False


class Ledger:
    """Written from the agent's answers alone, by every client."""

    def __init__(self):
        self.counts = Counter()  # by experiment, arm and column
        self.in_doubt = Counter()  # by experiment: chooses that got no answer, and had no unit
        self.rewards = 0
        self.forgotten = 0
        self.setbacks = Counter()  # answers that only a store which lost writes may give
        self.errors = Counter()  # answers that are wrong whatever the store did
        self._lock = threading.Lock()

    def chose(self, decision):
        with self._lock:
            self.counts[decision.experiment, decision.arm, "decisions"] += 1

    def doubt(self, experiment):
        with self._lock:
            self.in_doubt[experiment] += 1

    def observed(self, decision):
        with self._lock:
            decision.settled = True
            self._count_outcome(decision, 1)

    def forget(self, decision):
        """Strike out a decision that the store does not know, so that the rest must still match."""
        with self._lock:
            self.forgotten += 1
            self.counts[decision.experiment, decision.arm, "decisions"] -= 1
            if decision.settled:
                self._count_outcome(decision, -1)

    def setback(self, what):
        with self._lock:
            self.setbacks[what] += 1

    def error(self, what):
        with self._lock:
            self.errors[what] += 1

    def _count_outcome(self, decision, step):
        self.counts[decision.experiment, decision.arm, COLUMNS[decision.reward]] += step
        self.rewards += step * (decision.reward is not None)

    def check(self, states, lossy=False):
        """Every way in which the experiments' final `states` break a promise."""
        wrong = self.errors if lossy else self.errors + self.setbacks
        problems = [f"{what} ({times} times)" for what, times in wrong.items()]
        for state in states:
            problems += inconsistencies(state) + self._differences(state)
        return problems

    def _differences(self, state):
        name, problems, extra = state["name"], [], 0
        for arm in state["arms"]:
            for column in ("decisions", *COLUMNS.values()):
                counted, told = arm[column], self.counts[name, arm["name"], column]
                if column == "decisions" and counted > told:
                    extra += counted - told
                elif counted != told:
                    problems.append(
                        f"{name}/{arm['name']}: {counted} {column} counted, {told} acknowledged"
                    )
        if extra > self.in_doubt[name]:
            problems.append(
                f"{name}: {extra} decisions unacknowledged, {self.in_doubt[name]} in doubt"
            )
        return problems


def inconsistencies(state):
    """What must hold at every moment, whatever was lost. No window closes during a run."""
    return [
        f"{state['name']}/{arm['name']}: the counts do not add up: {parts}"
        for arm in state["arms"]
        for parts in [{part: arm[part] for part in PARTS}]
        if min(parts.values()) < 0 or sum(parts.values()) != arm["decisions"] or arm["expired"]
    ]
