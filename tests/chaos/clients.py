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
from tests.chaos.experiments import EXPERIMENTS, LOGGED, RANKINGS, WEIGHTS
from tests.chaos.ledger import HARM, Decision, inconsistencies

RETRIED = ("store_unavailable", "overloaded")
PROMISED_SECONDS = 2.0
GIVE_UP_SECONDS = 60
MOST_AUDITED = 5000  # decisions for each client
MOST_LOGGED = 50_000  # decisions whose unit is looked up in the log
NAMES = list(EXPERIMENTS)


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
    """With a `size` of 1 it uses the single routes, and otherwise batches of up to that size.

    The audit is of a sample of its decisions, or with `keeps_all` of every one.
    """

    def __init__(self, name, ports, ledger, answers, size, keeps_all):
        self.name, self.ports, self.ledger, self.answers = name, ports, ledger, answers
        self.size, self.keeps_all = size, keeps_all
        self.random = random.Random(name)
        self.kept = []  # for the audit
        self._made = 0
        self._in_doubt = set()  # units, of this round
        self._visitors = itertools.count()
        self._connection = None

    def visit(self, in_bulk):
        """One round: choose, report most outcomes, and say some things twice."""
        rng = self.random
        if self.size == 1:
            names = [rng.choice(NAMES)]
        elif in_bulk:
            names = rng.choices(NAMES, WEIGHTS) * self.size
        else:
            count = rng.randint(self.size // 2, self.size)
            names = NAMES + rng.choices(NAMES, WEIGHTS, k=count - len(NAMES))
        decisions = self._choose("/choose", [name for name in names if name not in RANKINGS])
        decisions += self._choose("/rank", [name for name in names if name in RANKINGS])
        reported = [each for made in decisions for each in made.reports if rng.random() < 0.98]
        rng.shuffle(reported)
        unplaced = self._observe(reported + self._resends(reported, 0.02))
        if rng.random() < 0.5:
            self.hang_up()  # so that the duplicates may reach another worker
        self._observe(unplaced + self._resends(reported, 0.05))
        for each in decisions:
            self._keep(each)
        if rng.random() < 0.02:
            status, state = self.request("GET", f"/experiments/{rng.choice(NAMES)}")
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

    def turn(self, number):
        gone, change = experiments.turn(number)
        self.ledger.leaving.add(gone)
        status, answer = self._patiently("PATCH", f"/experiments/{experiments.TURNOVER}", change)
        assert status == 200, answer
        self.ledger.gone.add(gone)

    def get(self, path):
        status, answer = self._patiently("GET", path)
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
        seconds = time.monotonic() - began
        answer = json.loads(text, parse_float=Decimal if method == "GET" else None)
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

    def _keep(self, decision):
        """A reservoir, so that a decision of any age is as likely to be audited."""
        self._made += 1
        if self.keeps_all or len(self.kept) < MOST_AUDITED:
            self.kept.append(decision)
            return
        if (place := int(self.random.random() * self._made)) < MOST_AUDITED:
            self.kept[place], decision = decision, self.kept[place]
        decision.reports = None  # they refer back to it, and would wait for the collector

    def _choose(self, path, names):
        """Choose or rank for new visitors, some of whom then come again."""
        self._in_doubt.clear()
        items = [self._item(name, self._unit(name)) for name in names]
        decisions, returning = [], []
        for item, entries in zip(items, self._ask_arms(path, items), strict=True):
            name, unit = item["experiment"], item.get("unit")
            made = [self._accept(name, unit, entry) for entry in entries]
            decisions += made
            if unit and made and self.random.random() < (0.5 if name == LOGGED else 0.1):
                returning.append((unit, made))
        others = self._choose_again(path, returning)
        for each in decisions:
            if each.unit in self._in_doubt and each.reports[0].reward is None:
                each.reports[0].reward = 0  # after a cancel, a late choose rightly makes another
            if each.experiment == LOGGED and len(self.ledger.units) < MOST_LOGGED:
                self.ledger.units[each.id.rpartition(".")[0]] = each.unit
        return decisions + others

    def _accept(self, name, unit, answer):
        decision = Decision(name, unit, answer["decision_id"], answer["arm"])
        decision.reports = experiments.reports(decision, self.random)
        self.ledger.chose(decision)
        return decision

    def _choose_again(self, path, visitors):
        """Those of the logged experiment have logged in. Returns any decisions that are new."""
        items, others = [self._item(made[0].experiment, unit) for unit, made in visitors], []
        for item in items:
            if item["experiment"] == LOGGED:
                item |= {"unit": f"{item['unit']}-known", "previous_unit": item["unit"]}
        answers = self._ask_arms(path, items)
        for (unit, made), item, entries in zip(visitors, items, answers, strict=True):
            known = [each.id for each in made]
            is_same = [entry["decision_id"] for entry in entries] == known
            for each in made:
                each.unit = item["unit"] if is_same else None  # else it leads to other decisions
            if unit in self._in_doubt:
                self._in_doubt.add(item["unit"])
            if not is_same:
                self.ledger.setback("a unit got a second decision")
                new = [entry for entry in entries if entry["decision_id"] not in known]
                others += [self._accept(item["experiment"], None, entry) for entry in new]
            elif "previous_unit" in item:
                self.ledger.event("handed over")
        return others

    def _item(self, name, unit):
        item = {"experiment": name, "unit": unit} if unit else {"experiment": name}
        if context := experiments.context(name, self.random):
            item["context"] = context
        return item

    def _ask_arms(self, path, items):
        """The decisions that each item got."""
        lists = []
        for answer in self._insist(path, items, self.size):
            if "error" in answer:
                self.ledger.error(f"{path} got {answer['error']['code']}")
                lists.append([])
            else:
                lists.append(answer.get("decisions") or [answer])
        return lists

    def _observe(self, reports, by_unit=0.7, size=None):
        """Send each report, and return those that the agent could not place."""
        items = [_body(each, self.random.random() < by_unit) for each in reports]
        # A refund by unit must wait for its sale, which may be further on in this very list.
        early = {each for each in reports if each.sale and not each.sale.acknowledged}
        gone = set(self.ledger.gone)
        answers, unknown = self._insist("/observe", items, size or self.size), []
        for report, item, answer in zip(reports, items, answers, strict=True):
            decision, code = report.decision, "error" in answer and answer["error"]["code"]
            if kind := _kind(report):
                route = "by unit" if "unit" in item else "by id"
                self.ledger.event(kind, route, code or answer["status"])
            if code == "unknown_decision":
                if not (report in early and "unit" in item):
                    self.ledger.setback("an acknowledged decision or sale was unknown")
                unknown.append(report)
            elif code:
                self.ledger.error(f"an observe got {code}")
            elif answer["status"] == "ignored":
                self.ledger.event("ignored")
                if decision.arm not in self.ledger.leaving:
                    self.ledger.error("a reward for an arm that is there was ignored")
            elif decision.arm in gone:
                self.ledger.error(f"a reward for a removed arm was {answer['status']}")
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
            served = set()
            for index, result in zip(sent, results, strict=True):
                if result and "error" not in result:
                    answers[index] = result
                    served.add(result["experiment"])
                elif result and result["error"]["code"] not in RETRIED:
                    answers[index] = result
                else:
                    again.append(index)
                    if path != "/observe":
                        self._doubt(items[index])
            self.answers.served.update([(self._connection.port, name) for name in served])
            waiting = again + waiting[size:]
            if again:
                self.hang_up()
                time.sleep(self.random.uniform(0.05, 0.3))
        return answers

    def _doubt(self, item):
        if "unit" in item:
            self._in_doubt.add(item["unit"])
        else:
            name = item["experiment"]
            self.ledger.doubt(name, EXPERIMENTS[name].get("positions", 1))

    def _attempt(self, path, items, batch):
        if not batch:
            return [self.request("POST", path, items[0])[1]]
        status, answer = self.request("POST", f"{path}/batch", {"requests": items})
        return answer["results"] if status == 200 else [answer] * len(items)


def _kind(report):
    """Of those that a run must be seen to have sent."""
    if report.event_id:
        return "harm" if report.is_harm else "refund" if report.sale else "order"
    return "ranked" if report.decision.experiment in RANKINGS else None


def _body(report, by_unit):
    decision = report.decision
    item = {"cancel": True} if report.reward is None else {"reward": float(report.reward)}
    if report.event_id:
        item |= {"event_id": report.event_id, "refund_of": report.sale and report.sale.event_id}
    if report.is_harm:
        item["guardrail"] = HARM
    if by_unit and decision.unit:
        if decision.experiment in RANKINGS:
            item["arm"] = decision.arm
        return item | {"experiment": decision.experiment, "unit": decision.unit}
    return item | {"decision_id": decision.id}
