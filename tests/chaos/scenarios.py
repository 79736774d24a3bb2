"""Which faults meet which store, and one run from start to verdict."""

import time
from dataclasses import dataclass, field
from itertools import product

from tests.chaos import faults
from tests.chaos.clients import Answers
from tests.chaos.ledger import Ledger, mislearned
from tests.chaos.stage import Stage


@dataclass(frozen=True)
class Scenario:
    store: str
    faults: tuple
    lossy: bool = False


SCENARIOS = {
    "server": Scenario("server", (*faults.ANYWHERE, faults.drop_replies)),
    "sentinel": Scenario("sentinel", (*faults.ANYWHERE, faults.fail_over)),
    "cluster": Scenario("cluster", (*faults.ANYWHERE, faults.fail_over, faults.move_slot)),
    "lossy": Scenario("sentinel", (faults.fail_over_and_lose,), lossy=True),
}
# A run proves nothing about amounts unless their events were resent, reordered and refunded.
EVENTS = [
    *product(["order", "refund"], ["by id", "by unit"], ["recorded", "duplicate"]),
    ("refund", "by unit", "unknown_decision"),  # it came before its sale
]


@dataclass
class Outcome:
    ledger: Ledger
    answers: Answers
    problems: list = field(default_factory=list)
    seconds: float = 0.0

    def __str__(self):
        ledger, answers = self.ledger, self.answers
        return (
            f"{ledger.rewards:,} rewards in {self.seconds:.0f} s; "
            f"{ledger.events.total():,} orders and refunds sent; "
            f"{ledger.forgotten:,} decisions lost; {answers.requests:,} requests, "
            f"{answers.refused():,} refused, {answers.broken:,} cut off; "
            f"slowest {answers.slowest:.2f} s, {answers.late} late"
        )


def run(scenario, seed, rewards, batch, env=None, say=print):
    """Do each fault once, in an order set by the seed, spread over at least `rewards` rewards."""
    began = time.monotonic()
    with Stage(scenario.store, seed, batch, scenario.lossy, env) as stage:
        stage.start()
        outcome = Outcome(stage.ledger, stage.answers)
        order = stage.random.sample(scenario.faults, len(scenario.faults))
        for number, fault in enumerate(order, 1):
            stage.wait_for_rewards(rewards * number // (len(order) + 1))
            workers, start, late = stage.workers(), time.monotonic(), stage.answers.late
            effect = fault(stage)
            stage.store.wait_until_replicated()
            stage.wait_for_service()
            if fault not in faults.ON_WORKERS and stage.workers() != workers:
                outcome.problems.append(f"a worker did not survive {fault.__name__}")
            late = f", {stage.answers.late - late} late" if stage.answers.late > late else ""
            say(f"  {fault.__name__}: {effect} ({time.monotonic() - start:.1f} s{late})")
        stage.wait_for_rewards(rewards)
        states = stage.finish()
        for state in filter(lambda each: each["context"], states):
            outcome.problems += mislearned(state, stage.models(state["name"]))
    outcome.problems += stage.ledger.check(states, scenario.lossy)
    if scenario.lossy and not stage.ledger.forgotten:
        outcome.problems.append("the failover that was meant to lose writes lost none")
    outcome.problems += [f"never seen: {kind}" for kind in EVENTS if not stage.ledger.events[kind]]
    outcome.seconds = time.monotonic() - began
    return outcome
