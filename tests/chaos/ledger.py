"""What the clients were told, and the check of the agent's counts against it."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import pytest

COLUMNS = ("decisions", "successes", "failures", "cancelled")
CAP = 100
HARM = "delay"  # the guardrail
MONEY = ("total", "counted", "capped")
PARTS = ("successes", "failures", "cancelled", "expired", "pending")


@dataclass(slots=True, eq=False)
class Report:
    """What one observe says."""

    decision: "Decision"
    reward: int | Decimal | None  # None cancels
    event_id: str | None = None
    sale: "Report | None" = None  # of a refund
    is_harm: bool = False
    acknowledged: bool = False


@dataclass(slots=True, eq=False)
class Decision:
    experiment: str
    unit: str | None
    id: str
    arm: str
    reports: list[Report] = field(default_factory=list)

    def tally(self):
        """What its acknowledged reports add to its arm."""
        told = [each for each in self.reports if each.acknowledged]
        rewards = [each.reward for each in told if not each.is_harm]
        harm = sum(each.reward for each in told if each.is_harm)
        tally = {"harm harmed": 1, **_money(harm, "harm ")} if harm else {}
        if rewards == [None]:
            tally["cancelled"] = 1
        elif rewards:
            total = sum(rewards)
            tally |= {"successes" if total > 0 else "failures": 1, "rewards": len(rewards)}
            tally |= _money(total)
        return tally


def _money(total, prefix=""):
    figures = (total, min(max(total, 0), CAP), int(total > CAP))
    return {prefix + name: figure for name, figure in zip(MONEY, figures, strict=True)}


class Ledger:
    """Written from the agent's answers alone, by every client."""

    def __init__(self):
        self.counts = Counter()  # by experiment, arm and column
        self.in_doubt = Counter()  # by experiment: chooses that got no answer, and had no unit
        self.rewards = 0
        self.events = Counter()  # how orders, refunds, harms and the like were sent and answered
        self.forgotten = 0
        self.leaving, self.gone = set(), set()  # arms whose removal was asked for, and answered
        self.units = {}  # what the log must show, by decision
        self.setbacks = Counter()  # answers that only a store which lost writes may give
        self.errors = Counter()  # answers that are wrong whatever the store did
        self._lock = threading.Lock()

    def chose(self, decision):
        with self._lock:
            self.counts[decision.experiment, decision.arm, "decisions"] += 1

    def doubt(self, experiment, decisions=1):
        with self._lock:
            self.in_doubt[experiment] += decisions

    def observed(self, report):
        decision = report.decision
        with self._lock:
            if type(report.reward) is int and len(decision.reports) == 1:  # most, so kept quick
                report.acknowledged = True
                column = "successes" if report.reward else "failures"
                self.counts[decision.experiment, decision.arm, column] += 1
                self.rewards += 1
            else:
                self._count_outcome(decision, -1)
                report.acknowledged = True
                self._count_outcome(decision, 1)

    def forget(self, decision):
        """Strike out a decision that the store does not know, so that the rest must still match."""
        with self._lock:
            self.forgotten += 1
            self.counts[decision.experiment, decision.arm, "decisions"] -= 1
            self._count_outcome(decision, -1)

    def event(self, *kind):
        with self._lock:
            self.events[kind] += 1

    def setback(self, what):
        with self._lock:
            self.setbacks[what] += 1

    def error(self, what):
        with self._lock:
            self.errors[what] += 1

    def _count_outcome(self, decision, step):
        tally = decision.tally()
        self.rewards += step * tally.pop("rewards", 0)
        for column, value in tally.items():
            self.counts[decision.experiment, decision.arm, column] += step * value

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
            figures = {column: arm[column] for column in COLUMNS}
            if state["reward_type"] == "amount":
                figures |= {each: arm["amount"][each] for each in MONEY}
            for harms in arm.get("harms") or ():
                figures |= {f"harm {each}": harms[each] for each in (*MONEY, "harmed")}
            if not arm["active"]:
                problems.append(f"{name}/{arm['name']} was paused or dropped")
            for column, counted in figures.items():
                told = self.counts[name, arm["name"], column]
                if column == "decisions" and counted > told:
                    extra += counted - told
                elif counted != told:
                    problems.append(
                        f"{name}/{arm['name']}: {column} is {counted}, and {told} was acknowledged"
                    )
        if extra > self.in_doubt[name]:
            problems.append(
                f"{name}: {extra} decisions unacknowledged, {self.in_doubt[name]} in doubt"
            )
        return problems

    def check_turnover(self, state, decisions, arms):
        """`decisions` is the experiment's total, which keeps those of the removed arms."""
        name, problems = state["name"], []
        if (found := {arm["name"] for arm in state["arms"]}) != arms:
            problems.append(f"{name}: the arms are {sorted(found)}, not {sorted(arms)}")
        told = sum(self.counts[name, arm, "decisions"] for arm in arms | self.gone)
        if not told <= decisions <= told + self.in_doubt[name]:
            problems.append(f"{name}: {decisions} decisions in all, and {told} were acknowledged")
        return problems

    def check_log(self, state, rows):
        """One row for each decision, with the unit that has it now."""
        name, count, right = state["name"], 0, 0
        for row in rows:
            count += 1
            right += self.units.get(row["decision"], False) == row["unit"]
        problems = []
        if count != (decisions := sum(arm["decisions"] for arm in state["arms"])):
            problems.append(f"{name}: {count} rows in the log for {decisions} decisions")
        if right != len(self.units):
            problems.append(f"{name}: {right} of {len(self.units)} rows have their unit")
        return problems


def mislearned(state, models):
    """Each worker's model must have had every reward once, and so be the same."""
    problems = set()
    for segments, beliefs in models:
        if beliefs != pytest.approx(models[0][1], abs=1e-7):
            problems.add(f"{state['name']}: two workers hold different models")
        for index, arm in enumerate(state["arms"]):
            counts = {column: arm[column] for column in COLUMNS[:3]}
            if "amount" in arm:
                counts["counted"] = arm["amount"]["counted"]
            for column, count in counts.items():
                if (taught := sum(each["arms"][index][column] for each in segments)) != count:
                    problems.add(
                        f"{state['name']}/{arm['name']}: {taught} of {count} {column} taught"
                    )
    return sorted(problems)


def inconsistencies(state):
    """What must hold at every moment, whatever was lost. No window closes during a run."""
    return [
        f"{state['name']}/{arm['name']}: the counts do not add up: {parts}"
        for arm in state["arms"]
        for parts in [{part: arm[part] for part in PARTS}]
        if min(parts.values()) < 0 or sum(parts.values()) != arm["decisions"] or arm["expired"]
    ]
