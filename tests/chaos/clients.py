"""Clients that choose and observe as an application should: retrying until they are answered."""

import http.client
import itertools
import json
import random
import threading
import time
from collections import Counter
from decimal import Decimal

from tests.chaos import experiments
from tests.chaos.ledger import Decision, inconsistencies

RETRIED = ("store_unavailable", "overloaded")
PROMISED_SECONDS = 2.0
GIVE_UP_SECONDS = 60


class Answers:
    """How the requests of all clients fared."""

    def __init__(self):
        self.requests = self.late = self.broken = 0
        self.slowest = 0.0
        self.refusals = Counter()  # 503s, by message
        self.served = set()  # port and experiment, since it was last cleared
        self._lock = threading.Lock()

    def note(self, seconds, status, answer):
        with self._lock:
            self.requests += 1
            self.late += seconds > PROMISED_SECONDS
            self.slowest = max(self.slowest, seconds)
            self.broken += status is None
            if status == 503:
                self.refusals[answer["error"]["message"]] += 1

    def refused(self, cause=""):
        with self._lock:
            return sum(times for message, times in self.refusals.items() if cause in message)


class Client:
    """With a `size` of 1 it uses the single routes, and otherwise batches of up to that size."""

    def __init__(self, name, ports, ledger, answers, size, keep):
        self.name, self.ports, self.ledger, self.answers = name, ports, ledger, answers
        self.size, self.keep = size, keep
        self.random = random.Random(name)
        self.kept = []  # for the audit
        self._visitors = itertools.count()
        self._connection = None

    def visit(self):
        """One round: choose, report most outcomes, and say some things twice."""
        rng = self.random
        count = rng.randint((self.size + 1) // 2, self.size)
        names = rng.choices(list(experiments.EXPERIMENTS), experiments.WEIGHTS, k=count)
        decisions = self._choose([(name, self._unit(name)) for name in names])
        self._choose_again([each for each in decisions if each.unit and rng.random() < 0.1])
        reported = [each for made in decisions for each in made.reports if rng.random() < 0.98]
        rng.shuffle(reported)
        unplaced = self._observe(reported + self._resends(reported, 0.02))
        if rng.random() < 0.3:
            self.hang_up()  # so that the duplicates may reach another worker
        self._observe(unplaced + self._resends(reported, 0.05))
        for each in decisions:
            if rng.random() < self.keep or not all(report.acknowledged for report in each.reports):
                self.kept.append(each)
        if rng.random() < 0.05:
            status, state = self.request("GET", f"/experiments/{names[0]}")
            for problem in inconsistencies(state) if status == 200 else ():
                self.ledger.error(problem)

    def audit(self):
        """Once the faults are over: settle what is open, and resend rewards from long before."""
        reports = [report for each in self.kept for report in each.reports]
        for decision in {each.decision for each in self._observe(reports, by_unit=0, size=1000)}:
            self.ledger.forget(decision)
        self.hang_up()

    def create(self, settings):
        status, answer = self._patiently("POST", "/experiments", settings)
        assert status == 201 or answer["error"]["code"] == "experiment_exists", answer

    def state(self, experiment):
        status, answer = self._patiently("GET", f"/experiments/{experiment}")
        assert status == 200, answer
        return answer

    def model(self, experiment):
        """What one worker has learned: the segments, and the beliefs about a visitor."""
        path, asked = f"/experiments/{experiment}", {"context": {"device": "phone", "basket": 5}}
        _, found = self._patiently("GET", f"{path}/segments?by=device")
        _, explained = self._patiently("POST", f"{path}/explain", asked)
        self.hang_up()  # so that the next may reach another
        return found["segments"], [
            float(x) for a in explained["arms"] for x in a["belief"].values()
        ]

    def request(self, method, path, body=None):
        """One attempt. The status is None if the connection broke."""
        if self._connection is None:
            port = self.random.choice(self.ports)
            self._connection = http.client.HTTPConnection(
                "127.0.0.1", port, timeout=GIVE_UP_SECONDS
            )
        content, began = body and json.dumps(body).encode(), time.monotonic()
        try:
            self._connection.request(method, path, content)
            response = self._connection.getresponse()
            status, text = response.status, response.read()
        except (OSError, http.client.HTTPException):
            status, text = None, "null"
            self.hang_up()
        seconds, answer = time.monotonic() - began, json.loads(text, parse_float=Decimal)
        self.answers.note(seconds, status, answer)
        return status, answer

    def hang_up(self):
        if self._connection:
            self._connection.close()
        self._connection = None

    def _patiently(self, *request):
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while (reply := self.request(*request))[0] in (None, 503) and time.monotonic() < deadline:
            time.sleep(0.1)
        return reply

    def _resends(self, reports, share):
        """Orders and refunds are few, so more of them are sent again."""
        return [
            each for each in reports if self.random.random() < (0.2 if each.event_id else share)
        ]

    def _unit(self, experiment):
        return f"{self.name}-{next(self._visitors)}" if experiment.startswith("units") else None

    def _choose(self, visitors):
        decisions = []
        for (name, unit), answer in zip(visitors, self._ask_arms(visitors), strict=True):
            if "error" in answer:
                self.ledger.error(f"a choose got {answer['error']['code']}")
            else:
                decisions.append(self._accept(name, unit, answer))
        return decisions

    def _accept(self, name, unit, answer):
        decision = Decision(name, unit, answer["decision_id"], answer["arm"])
        decision.reports = experiments.reports(decision, self.random)
        self.ledger.chose(decision)
        return decision

    def _choose_again(self, decisions):
        answers = self._ask_arms([(each.experiment, each.unit) for each in decisions])
        for decision, answer in zip(decisions, answers, strict=True):
            if "error" in answer:
                self.ledger.error(f"a repeated choose got {answer['error']['code']}")
            elif answer["decision_id"] != decision.id:
                self.ledger.setback("a unit got a second decision")
                self.kept.append(self._accept(decision.experiment, None, answer))
                decision.unit = None  # which now leads to the other decision

    def _ask_arms(self, visitors):
        items = [
            {"experiment": name, "unit": unit, "context": experiments.context(name, self.random)}
            for name, unit in visitors
        ]
        return self._insist("/choose", items, self.size)

    def _observe(self, reports, by_unit=0.7, size=None):
        """Send each report, and return those that the agent could not place."""
        items = [_body(each, self.random.random() < by_unit) for each in reports]
        # A refund by unit must wait for its sale, which may be further on in this very list.
        early = {each for each in reports if each.sale and not each.sale.acknowledged}
        answers, unknown = self._insist("/observe", items, size or self.size), []
        for report, item, answer in zip(reports, items, answers, strict=True):
            decision, code = report.decision, answer.get("error", {}).get("code")
            if report.event_id:
                kind = "refund" if report.sale else "order"
                route = "by unit" if "unit" in item else "by id"
                self.ledger.event(kind, route, code or answer["status"])
            if code == "unknown_decision":
                if not (report in early and "unit" in item):
                    self.ledger.setback("an acknowledged decision or sale was unknown")
                unknown.append(report)
            elif code:
                self.ledger.error(f"an observe got {code}")
            elif (answer["experiment"], answer["arm"]) != (decision.experiment, decision.arm):
                self.ledger.error("a reward went to another arm")
            elif not report.acknowledged:
                self.ledger.observed(report)  # `duplicate` too: an attempt in doubt had landed
            elif answer["status"] != "duplicate":
                self.ledger.setback("an acknowledged reward was recorded again")
        return unknown

    def _insist(self, path, items, size):
        """Send each item until its answer is final."""
        answers, waiting = [None] * len(items), list(range(len(items)))
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while waiting:
            assert time.monotonic() < deadline, f"{path} was refused for {GIVE_UP_SECONDS} s"
            sent, again = waiting[:size], []
            results = self._attempt(path, [items[index] for index in sent], size > 1)
            for index, result in zip(sent, results, strict=True):
                if result and result.get("error", {}).get("code") not in RETRIED:
                    answers[index] = result
                    if "arm" in result:
                        self.answers.served.add((self._connection.port, result["experiment"]))
                else:
                    again.append(index)
                    if path == "/choose" and items[index]["unit"] is None:
                        self.ledger.doubt(items[index]["experiment"])
            waiting = again + waiting[size:]
            if again:
                self.hang_up()
                time.sleep(self.random.uniform(0.05, 0.3))
        return answers

    def _attempt(self, path, items, batch):
        if not batch:
            return [self.request("POST", path, items[0])[1]]
        status, answer = self.request("POST", f"{path}/batch", {"requests": items})
        return answer["results"] if status == 200 else [answer] * len(items)


def _body(report, by_unit):
    decision = report.decision
    item = {"cancel": True} if report.reward is None else {"reward": float(report.reward)}
    if report.event_id:
        item |= {"event_id": report.event_id, "refund_of": report.sale and report.sale.event_id}
    if by_unit and decision.unit:
        return item | {"experiment": decision.experiment, "unit": decision.unit}
    return item | {"decision_id": decision.id}
