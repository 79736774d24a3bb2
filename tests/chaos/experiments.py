"""The experiments of a run, and what their visitors do."""

import itertools
from decimal import Decimal

from agent.store.keys import state_key
from tests.chaos.ledger import CAP, Report

RATES = {"a": 0.2, "b": 0.3, "c": 0.35}
# With units a retried choose is never in doubt, so those experiments' decisions must match exactly.
# A seed sends every choose through compare-and-set.
BINARY = {
    "ids": {"policy": "thompson", "min_share": 0.1},
    "ids-clicks": {"feedback": "successes_only", "holdout": 0.2, "half_life_seconds": 60},
    "units": {"min_share": 0.1},
    "units-seeded": {"policy": "thompson", "min_share": 0.1, "seed": 1},
}


def _twin(name):
    """A name in the same slot, so that on a cluster too each fault meets both kinds of reward."""
    names = (f"{name}-amounts-{number}" for number in itertools.count())
    return next(each for each in names if _shard(each) == _shard(name))


def _shard(name):
    return state_key("", name).split(":")[1]


_MONEY = {"reward_type": "amount", "reward_cap": CAP}
AMOUNTS = {_twin(name): own | _MONEY | {"settle_seconds": 5} for name, own in BINARY.items()}
_FEATURES = {"context": {"device": "category", "basket": "number"}, "min_share": 0.1}
PERSONAL = {"ids-context": _FEATURES, "units-context": _FEATURES | _MONEY}
EXPERIMENTS = BINARY | AMOUNTS | PERSONAL
WEIGHTS = (12, 4, 2, 2, 2, 1, 2, 1, 4, 1)


def context(experiment, rng):
    if experiment in PERSONAL:
        return {"device": rng.choice(["phone", "desktop", None]), "basket": rng.expovariate(0.1)}
    return None


def reports(decision, rng):
    """All that there is to tell about a decision."""
    draw = rng.random()
    converts = draw < RATES[decision.arm]
    if draw > 0.99:
        return [Report(decision, None)]
    if not converts or "reward_cap" not in EXPERIMENTS[decision.experiment]:
        return [Report(decision, int(converts))]
    events = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        cents, name = rng.randint(1, 120 * CAP), f"{rng.getrandbits(64):x}"
        events.append(sale := Report(decision, Decimal(cents) / 100, name))
        if rng.random() < 0.4:
            back = rng.choice([cents, rng.randint(1, cents)])
            events.append(Report(decision, Decimal(-back) / 100, f"{name}-refund", sale))
    return events
