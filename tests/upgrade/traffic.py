"""Callers behind a load balancer, who check every answer and keep the ledger."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.processes import wait_until
from tests.upgrade.ledger import COLUMNS, Entry

CALLERS = 4
BATCH = 20
MOST_STEPS = 200_000  # for each caller
ROUTES = ("id", "unit")
REPEATED = ("decision_id", "experiment", "arm", "payload", "propensity", "expires_at")


class Traffic:
    """`seen` counts (act, experiment, route, the version that acted before, the one acting now).

    A caller rests for `pause` seconds between requests, except during `wait_for`. Then it mostly
    turns to the experiments that are waited for.
    """

    def __init__(self, seed, pause):
        self.experiments, self.agents, self.pause = [], [], pause
        self.seen, self.requests = Counter(), 0
        self.awaited = []  # what `wait_for` has yet to see
        self.callers = [Caller(self, f"{seed}-{number}") for number in range(CALLERS)]
        self._under_way, self._lock, self._jobs = Counter(), threading.Lock(), []

    @property
    def entries(self):
        return [entry for caller in self.callers for entry in caller.open + caller.closed]

    @contextmanager
    def flowing(self):
        stop = threading.Event()
        with ThreadPoolExecutor(CALLERS) as pool:
            self._jobs = [pool.submit(caller.run, stop) for caller in self.callers]
            try:
                yield
            finally:
                stop.set()
        self._raise_failures()

    def drain(self, agent):
        """Send it nothing more, and wait for its answers, as a load balancer does."""
        with self._lock:
            self.agents.remove(agent)
        wait_until(lambda: not self._under_way[agent])

    def wait_for(self, wanted, times):
        """Until each of these has been seen that many more times."""
        before = {key: self.seen[key] for key in wanted}
        deadline = time.monotonic() + 60 + times
        while missing := [key for key in before if self.seen[key] < before[key] + times]:
            self.awaited = missing
            self._raise_failures()
            assert time.monotonic() < deadline, f"the traffic never had enough of {missing}"
            time.sleep(0.05)
        self.awaited = []

    def saw(self, *key):
        with self._lock:
            self.seen[key] += 1

    def send(self, rng, path, items):
        """Gives the version that answered, and an answer for each item."""
        with self._lock:
            agent = rng.choice(self.agents)
            self._under_way[agent] += 1
            self.requests += 1
        try:
            if len(items) == 1:
                return agent.version, [agent.http.post(path, json=items[0]).json()]
            answer = agent.call("POST", f"{path}/batch", {"requests": items})
            return agent.version, answer["results"]
        finally:
            with self._lock:
                self._under_way[agent] -= 1

    def _raise_failures(self):
        for job in self._jobs:
            if job.done():
                job.result()


class Caller:
    """It settles fewer decisions than it makes, so every agent leaves some open for the next."""

    def __init__(self, traffic, name):
        self.traffic, self.name, self.rng = traffic, name, random.Random(name)
        self.open, self.closed, self.units = [], [], 0

    def run(self, stop):
        acts = [self.choose] * 4 + [self.settle] * 2 + [self.resend, self.resend, self.repeat]
        for _ in range(MOST_STEPS):
            if stop.wait(0 if self.traffic.awaited else self.traffic.pause):
                return
            self.rng.choice(acts)(self.rng.choice([1, 1, BATCH]))

    def choose(self, count):
        names = self._names()
        items = [{"experiment": self.rng.choice(names)} for _ in range(count)]
        for item in items:
            if self.rng.random() < 0.7:
                self.units += 1
                item["unit"] = f"{self.name}-{self.units}"
        version, answers = self.traffic.send(self.rng, "/choose", items)
        for item, answer in zip(items, answers, strict=True):
            assert answer.get("repeat") is False, f"the {version} agent: {item} got {answer}"
            self.open.append(Entry(answer, item.get("unit"), version))

    def repeat(self, count):
        if entries := [entry for entry in self._some(self.open, count) if entry.unit]:
            items = [{"experiment": entry.experiment, "unit": entry.unit} for entry in entries]
            version, answers = self.traffic.send(self.rng, "/choose", items)
            for entry, answer in zip(entries, answers, strict=True):
                due = {field: entry.decision[field] for field in REPEATED} | {"repeat": True}
                assert answer.items() >= due.items(), f"the {version} agent: {entry} got {answer}"
                self.traffic.saw("repeat", entry.experiment, "unit", entry.chosen_by, version)

    def settle(self, count):
        entries = self._some(self.open, count)
        outcomes = self.rng.choices(list(COLUMNS), [5, 4, 1], k=len(entries))
        for entry, outcome, route, version in self._observe(entries, outcomes):
            entry.outcome, entry.settled_by = outcome, version
            self.traffic.saw("settle", entry.experiment, route, entry.chosen_by, version)
        self.closed += entries
        taken = set(map(id, entries))
        self.open = [entry for entry in self.open if id(entry) not in taken]

    def resend(self, count):
        entries = [entry for entry in self._some(self.closed, count) if entry.settled_by]
        # One in five contradicts the outcome that was recorded.
        outcomes = [e.outcome if self.rng.random() < 0.8 else int(not e.outcome) for e in entries]
        for entry, _, route, version in self._observe(entries, outcomes):
            self.traffic.saw("resend", entry.experiment, route, entry.settled_by, version)

    def _names(self):
        awaited = sorted({key[1] for key in self.traffic.awaited})
        return awaited if awaited and self.rng.random() < 0.8 else self.traffic.experiments

    def _some(self, entries, count):
        names = set(self._names())
        entries = [entry for entry in entries if entry.experiment in names]
        return self.rng.sample(entries, min(count, len(entries)))

    def _observe(self, entries, outcomes):
        """Yields those that were not too late."""
        if not entries:
            return
        routes = [self.rng.choice(ROUTES) if entry.unit else "id" for entry in entries]
        items = list(map(_observation, entries, outcomes, routes))
        version, answers = self.traffic.send(self.rng, "/observe", items)
        for entry, outcome, route, answer in zip(entries, outcomes, routes, answers, strict=True):
            got = answer["error"]["code"] if "error" in answer else answer["status"]
            if got == "decision_expired" and time.time() > entry.closes_at - 1:  # it is rounded up
                continue
            due = _due(entry, outcome)
            assert got == due, f"the {version} agent: {entry} by {route}: {answer}, not {due}"
            yield entry, outcome, route, version


def _observation(entry, outcome, route):
    by_unit = {"experiment": entry.experiment, "unit": entry.unit}
    target = by_unit if route == "unit" else {"decision_id": entry.decision["decision_id"]}
    result = {"cancel": True} if outcome == "cancel" else {"reward": outcome}
    return target | result | {"arm": entry.decision["arm"]}


def _due(entry, outcome):
    if entry.outcome is None:
        return "recorded"
    return "duplicate" if outcome == entry.outcome else "conflicting_reward"
