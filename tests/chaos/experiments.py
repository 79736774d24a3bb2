"""The experiments of a run, and what their visitors do."""

import itertools
from decimal import Decimal

from agent.store.keys import state_key
from tests.chaos.ledger import CAP, HARM, Report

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
RANKINGS = {"ids-ranking": {"positions": 2}, "units-ranking": {"positions": 2}}
GUARDED, RACE, LOGGED, TURNOVER = "units-guarded", "ids-race", "units-logged", "ids-turnover"
QUIET = "ids-quiet"  # its requests come one at a time, so they go with no task
_SURE = {"confidence": 0.999999}  # with arms that are alike, so that none is paused or dropped
OTHERS = {
    GUARDED: _SURE
    | {
        "control": "a",
        "min_share": 0.1,
        "guardrails": [{"name": HARM, "cap": CAP, "tolerance": 1}],
    },
    RACE: _SURE | {"goal": "decide", "margin": 0},
    LOGGED: {"log_units": True, "log_size": 10_000_000},
    TURNOVER: {"policy": "random", "arms": ["passing-0", *RATES]},
    QUIET: {},
}
EXPERIMENTS = BINARY | AMOUNTS | PERSONAL | RANKINGS | OTHERS
# Batches are mostly for the cheapest two, so that a run can be long.
WEIGHTS = [{"ids": 60, "ids-clicks": 26, QUIET: 0}.get(name, 1) for name in EXPERIMENTS]


def turn(number):
    """One arm goes, so that the rows after it move. Of the two that come, one stays to the end."""
    gone = f"passing-{number - 1}"
    added = [{"name": f"{kind}-{number}"} for kind in ("passing", "staying")]
    return gone, {"arms": [{"name": gone, "removed": True}, *added]}


def context(experiment, rng):
    if experiment in PERSONAL:
        return {"device": rng.choice(["phone", "desktop", None]), "basket": rng.expovariate(0.1)}
    return None


def reports(decision, rng):
    """All that there is to tell about a decision."""
    draw = rng.random()
    converts = draw < (0.3 if decision.experiment == RACE else RATES.get(decision.arm, 0.3))
    if draw > 0.99:
        return [Report(decision, None)]
    if decision.experiment == GUARDED:
        harms = [
            Report(decision, _money(rng), f"{rng.getrandbits(64):x}", is_harm=True)
            for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        return [Report(decision, int(converts)), *harms]
    if not converts or "reward_cap" not in EXPERIMENTS[decision.experiment]:
        return [Report(decision, int(converts))]
    events = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        events.append(sale := Report(decision, _money(rng), f"{rng.getrandbits(64):x}"))
        if rng.random() < 0.4:
            back = rng.choice([sale.reward, min(sale.reward, _money(rng))])
            events.append(Report(decision, -back, f"{sale.event_id}-refund", sale))
    return events


def _money(rng):
    return Decimal(rng.randint(1, 120 * CAP)) / 100
