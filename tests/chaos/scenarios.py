"""Which faults meet which store, and one run from start to verdict."""

import contextlib
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import product

from tests.chaos import faults
from tests.chaos.clients import Answers
from tests.chaos.experiments import LOGGED, TURNOVER
from tests.chaos.ledger import Ledger, mislearned
from tests.chaos.stage import Stage


@dataclass(frozen=True)
class Scenario:
    store: str
    faults: tuple
    lossy: bool = False
    workers: int = 2  # of the first agent


SCENARIOS = {
    "server": Scenario("server", (*faults.ANYWHERE, *faults.BY_PROXY)),
    "address": Scenario(
        "address", (*faults.ANYWHERE, *faults.BY_PROXY, faults.fail_over_behind_address)
    ),
    "sentinel": Scenario("sentinel", (*faults.ANYWHERE, faults.fail_over)),
    "cluster": Scenario("cluster", (*faults.ANYWHERE, faults.fail_over, faults.move_slot)),
    "lossy": Scenario("sentinel", (faults.fail_over_and_lose,), lossy=True),
}
# A run proves nothing about these unless they were sent, and sent again, by both routes.
EVENTS = [
    *product(
        ["order", "refund", "harm", "ranked"], ["by id", "by unit"], ["recorded", "duplicate"]
    ),
    ("refund", "by unit", "unknown_decision"),  # it came before its sale
    ("handed over",),
]


@dataclass
class Outcome:
    ledger: Ledger
    answers: Answers
    problems: list = field(default_factory=list)
    seconds: float = 0.0

    def __str__(self):
        ledger, answers = self.ledger, self.answers
        sent = Counter(kind[0] for kind in ledger.events.elements())
        return (
            f"{ledger.rewards:,} rewards in {self.seconds:.0f} s; "
            f"{sent['order'] + sent['refund']:,} orders and refunds, {sent['harm']:,} harms "
            f"and {sent['ranked']:,} outcomes of rankings sent; "
            f"{ledger.forgotten:,} decisions lost; {answers.requests:,} requests, "
            f"{answers.refused():,} refused, {answers.broken:,} cut off; "
            f"slowest {answers.slowest:.2f} s, {answers.late} late"
        )


def run(scenario, seed, rewards, batch, env=None, say=print):
    """Do each fault once, in an order set by the seed, spread over at least `rewards` rewards."""
    began = time.monotonic()
    with Stage(scenario.store, seed, batch, scenario.lossy, env) as stage:
        stage.start(scenario.workers)
        outcome = Outcome(stage.ledger, stage.answers)
        order = stage.random.sample(scenario.faults, len(scenario.faults))
        for number, fault in enumerate(order, 1):
            stage.advance_to(rewards * number // (len(order) + 1))
            workers, start, late = stage.workers(), time.monotonic(), stage.answers.late
            with contextlib.nullcontext() if scenario.lossy else stage.turning():
                effect = fault(stage)
            stage.store.wait_until_replicated()
            stage.wait_for_service()
            if fault not in faults.ON_WORKERS and stage.workers() != workers:
                outcome.problems.append(f"a worker did not survive {fault.__name__}")
            late = f", {stage.answers.late - late} late" if stage.answers.late > late else ""
            say(f"  {fault.__name__}: {effect} ({time.monotonic() - start:.1f} s{late})")
        stage.advance_to(rewards)
        with contextlib.suppress(AssertionError):  # reported below, beside what may explain it
            stage.wait(lambda: all(stage.ledger.events[kind] for kind in EVENTS), "every event")
        states = stage.finish()
        if not scenario.lossy:
            outcome.problems += _check_log_and_turnover(stage, states)
        for state in filter(lambda each: each["context"], states):
            outcome.problems += mislearned(state, stage.models(state["name"]))
    outcome.problems += stage.ledger.check(states, scenario.lossy)
    if scenario.lossy and not stage.ledger.forgotten:
        outcome.problems.append("the failover that was meant to lose writes lost none")
    outcome.problems += [f"never seen: {kind}" for kind in EVENTS if not stage.ledger.events[kind]]
    outcome.seconds = time.monotonic() - began
    return outcome


def _check_log_and_turnover(stage, states):
    ledger, named = stage.ledger, {state["name"]: state for state in states}
    problems = ledger.check_log(named[LOGGED], stage.log(LOGGED))
    arms = stage.arms_after_turns()
    problems += ledger.check_turnover(named[TURNOVER], stage.decisions(TURNOVER), arms)
    if ledger.gone and not ledger.events["ignored",]:
        problems.append("never seen: a reward for a removed arm")
    return problems
