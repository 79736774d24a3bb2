"""Seeded rewards and harms for an experiment of the rig."""

import random

from tests.agent.rig import NAME, body, outcome, report


def send(rig, reports):
    results = []
    for first in range(0, len(reports), 1000):
        batch = {"requests": reports[first : first + 1000]}
        results += body(rig.post("/observe/batch", batch))["results"]
    return list(map(outcome, results))


class Visitors:
    """Each arm gets its rate exactly, so that a test's luck is only in the split."""

    def __init__(self, rig):
        self._rig, self._owed = rig, {}
        self._random = random.Random(1)

    def come(self, count, rates, harms=None, size=1, zeros=True):
        decisions = self._rig.choose_many(count)
        reports = []
        for decision in decisions:
            arm = decision["arm"]
            if self._happens("reward", arm, rates[arm]):
                reports.append(report(decision, size))
            elif zeros:
                reports.append(report(decision, 0))
            if harms and self._happens("harm", arm, harms[arm]):
                reports.append(report(decision, 1, guardrail="refund"))
        assert set(send(self._rig, reports)) <= {"recorded", "ignored"}
        return decisions

    def until(self, is_done, *arguments, count=200, rounds=40, seconds=0, **options):
        """The rounds that it took, with the watcher looking after each."""
        for done in range(1, rounds + 1):
            self.come(count, *arguments, **options)
            self._rig.advance(seconds)
            self._rig.watch()
            if is_done(self._rig.state()):
                return done
        return None

    def _happens(self, what, arm, rate):
        owed = self._owed.get((what, arm), self._random.random()) + rate
        self._owed[what, arm] = owed % 1
        return owed >= 1


def by_name(state, field):
    return {arm["name"]: arm.get(field) for arm in state["arms"]}


def active(state):
    return [arm["name"] for arm in state["arms"] if arm["active"]]


def codes(state):
    return [warning["code"] for warning in state["warnings"] if warning["code"] != "not_durable"]


def types(rig):
    return [event["type"] for event in rig.events(NAME)]
