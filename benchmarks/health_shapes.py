"""The traffic of `benchmarks.health`: applications that work, and ways in which they break."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

MINUTE, HOUR, DAY = 60, 3600, 86_400
Arrivals = Callable[[Random], Iterator[tuple[float, int]]]  # seconds, and the visitors then
Delay = Callable[[Random], float]


def steady(step: float, visitors: int, steps: int = 60) -> Arrivals:
    return lambda rng: (
        (step * (n + rng.random()), round(visitors * rng.uniform(0.5, 1.5))) for n in range(steps)
    )


def daily(visitors: int, days: int = 3) -> Arrivals:
    """With nobody for half of each day, and starting at any hour."""

    def arrivals(rng: Random) -> Iterator[tuple[float, int]]:
        phase = rng.uniform(0, 24)
        for hour in range(24 * days):
            yield hour * HOUR, max(0, round(visitors * math.sin((hour + phase) * math.pi / 12)))

    return arrivals


def campaigns(rng: Random) -> Iterator[tuple[float, int]]:
    """Three mailings, a day to a week apart."""
    start = 0.0
    for _ in range(3):
        yield from ((start + n * MINUTE, 1000) for n in range(rng.randint(1, 3)))
        yield from ((start + 3 * MINUTE * 1.45**n, 0) for n in range(16))
        start += rng.uniform(1, 7) * DAY


def rush(rng: Random) -> Iterator[tuple[float, int]]:
    """Forty times the usual traffic, for a few minutes."""
    return ((n * MINUTE, 1000 if 30 <= n < 34 else rng.randint(15, 35)) for n in range(60))


def around(median: float, spread: float = 1.0) -> Delay:
    return lambda rng: rng.lognormvariate(math.log(median), spread)


@dataclass(frozen=True)
class Shape:
    arrivals: Arrivals
    feedback: str = "successes_only"
    rate: float = 0.1
    delay: Delay = around(5)  # noqa: RUF009
    failure_delay: Delay | None = None  # if it differs
    window: int = DAY
    reported: float = 1.0  # the share of outcomes that is sent
    lost: bool = False  # no observe arrives, even for an earlier decision
    zeros: bool = True  # under `explicit`
    cancelled: float = 0.0
    upload_every: float | None = None
    occurred_at: bool = False
    # With units, rewards are observed by unit.
    units: int | None = None
    sticky: int | None = None
    event_ids: bool = False
    resent: float = 0.0
    unmatched: float = 0.0
    one_unit: float = 0.0


WEB = Shape(steady(MINUTE, 80))
EXPLICIT = replace(WEB, feedback="explicit")
SLOW = Shape(steady(HOUR / 2, 80), delay=around(3 * HOUR), window=7 * DAY)
NIGHTLY = Shape(
    steady(HOUR, 60, 90),
    delay=around(2 * MINUTE),
    window=3 * DAY,
    upload_every=DAY,
    occurred_at=True,
)
RETURNING = Shape(steady(10 * MINUTE, 60), units=4000, sticky=HOUR, resent=0.1, unmatched=0.1)
SHOP = replace(RETURNING, event_ids=True)
FREQUENT = Shape(
    steady(MINUTE, 20), "explicit", delay=around(1), units=200, sticky=1, event_ids=True
)

HEALTHY = {
    "a rate of 0.2%": Shape(steady(10 * MINUTE, 600, 40), rate=0.002),
    "conversions that take hours": SLOW,
    "a daily cycle with silent nights": Shape(daily(200), delay=around(10 * MINUTE, 1.5)),
    "campaigns": Shape(campaigns, rate=0.05, delay=around(HOUR, 1.5), window=7 * DAY),
    "nightly uploads with `occurred_at`": NIGHTLY,
    "`explicit` at 95%": replace(EXPLICIT, rate=0.95),
    "returning units, 10% resent, 10% unmatched": RETURNING,
    "`explicit`, 80% unreported": replace(EXPLICIT, reported=0.2),
    "`successes_only` at 99%": replace(WEB, rate=0.99, delay=around(20)),
    "`explicit`, 0s sent after 30 minutes": replace(
        EXPLICIT, arrivals=steady(2 * MINUTE, 80), failure_delay=around(30 * MINUTE, 0.01)
    ),
}
# These had no part in setting the thresholds.
HELD_OUT = {
    "`successes_only` at 98%, busy": Shape(steady(2, 80), rate=0.98, delay=around(1)),
    "a fixed delay of 6 hours, silent nights": Shape(daily(200), delay=around(6 * HOUR, 0.01)),
    "a rush, 30% cancelled": Shape(rush, delay=around(MINUTE), cancelled=0.3),
}


@dataclass(frozen=True)
class Fault:
    code: str
    healthy: Shape
    broken: Shape


def _fault(code: str, healthy: Shape, **changes: Any) -> Fault:
    return Fault(code, healthy, replace(healthy, **changes))


FAULTS = {
    "observes stop": _fault("rewards_stopped", WEB, lost=True),
    "observes stop, `explicit`": _fault("rewards_stopped", EXPLICIT, lost=True),
    "2% of observes survive": _fault("rewards_stopped", EXPLICIT, reported=0.02),
    "observes stop, conversions take hours": _fault("rewards_stopped", SLOW, lost=True),
    "the same, but earlier decisions' still come": _fault(
        "rewards_stopped", SLOW, reported=0, arrivals=steady(HOUR / 2, 80, 150)
    ),
    "nightly uploads stop": _fault("rewards_stopped", NIGHTLY, lost=True),
    "a 1 for every decision": _fault("all_successes", WEB, rate=1, delay=around(0.05)),
    "0s stop": _fault("all_successes", replace(EXPLICIT, rate=0.6), zeros=False),
    "frequent visitors, no `event_id`": _fault("ambiguous_observes", FREQUENT, event_ids=False),
    "observes name other units": _fault("unmatched_observes", SHOP, unmatched=0.7),
    "uploads begin, with no `occurred_at`": _fault(
        "batched_rewards", replace(NIGHTLY, upload_every=None, occurred_at=False), upload_every=DAY
    ),
    "80% of visitors have one id": _fault("dominant_unit", SHOP, one_unit=0.8),
}
