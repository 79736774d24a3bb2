"""Made-up visitors for a live agent: they ask for arms and answer, some of them late."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from banditd_client import Choose, Client, Decision, Observe

TICK_SECONDS = 0.25
# Where there are prices: the chances of a buyer's second order, and of an order's refund.
REPEAT, REFUND = 0.2, 0.1
FOLLOW_UP_SECONDS = 2.0  # the longest that either takes


@dataclass(frozen=True)
class Audience:
    """One experiment, and the truth about its visitors that the agent has to learn."""

    experiment: str
    story: str
    means: Mapping[str, float]
    settings: Mapping[str, Any]
    visitors_per_tick: int
    mean_delay_seconds: float = 0.0
    reversal_seconds: float | None = None  # this often, the arms take the means in reverse order
    prices: Mapping[str, float] | None = None  # for amounts, where `means` are the conversions
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each drawn evenly
    reversed_for: tuple[str, str] | None = None  # a category and its value that reverses the means
    harms: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by guardrail and arm

    def earnings(self) -> dict[str, float]:
        """Each arm's true mean amount for a visitor, if there are prices."""
        orders_kept = (1 + REPEAT) * (1 - REFUND)
        prices = self.prices or {}
        return {arm: self.means[arm] * orders_kept * price for arm, price in prices.items()}

    def means_for(self, context: Mapping[str, str], seconds: float = 0) -> Mapping[str, float]:
        in_time = bool(self.reversal_seconds and seconds // self.reversal_seconds % 2)
        if in_time != any(item == self.reversed_for for item in context.items()):
            return dict(zip(self.means, reversed(list(self.means.values())), strict=True))
        return self.means


AUDIENCES = (
    Audience(
        "headline",
        "a clear winner, with a minimum share and a holdout",
        {"plain": 0.10, "question": 0.12, "how-to": 0.22},
        {"min_share": 0.1, "holdout": 0.1},
        visitors_per_tick=60,
    ),
    Audience(
        "banner-clicks",
        "rare clicks that come late, and nobody reports a miss",
        {"logo": 0.01, "product": 0.02, "people": 0.03, "discount": 0.05},
        {"feedback": "successes_only", "window_seconds": 15, "min_share": 0.1},
        visitors_per_tick=100,
        mean_delay_seconds=2.0,
    ),
    Audience(
        "button-colour",
        "arms within the margin of each other, so either will do",
        {"blue": 0.300, "green": 0.302},
        {"min_share": 0.4, "margin": 0.2},
        visitors_per_tick=50,
    ),
    Audience(
        "seasonal-offer",
        "the two swap every 45 s, and a half-life lets the agent follow",
        {"ice-cream": 0.25, "hot-soup": 0.10},
        {"half_life_seconds": 8, "min_share": 0.05},
        visitors_per_tick=30,
        reversal_seconds=45,
    ),
    Audience(
        "subscription",
        "the cheapest converts best and another earns most, with repeat orders and refunds",
        {"basic": 0.20, "plus": 0.15, "premium": 0.04},
        {
            "reward_type": "amount",
            "reward_cap": 120,
            "feedback": "successes_only",
            "window_seconds": 20,
            "settle_seconds": 10,
            "min_share": 0.15,
            "holdout": 0.1,
        },
        visitors_per_tick=60,
        mean_delay_seconds=0.5,
        prices={"basic": 9.99, "plus": 29.99, "premium": 59.99},
    ),
    Audience(
        "landing-page",
        "the best page depends on the device, and the browser makes no difference",
        {"long-read": 0.24, "video": 0.14, "short-list": 0.08},
        {"holdout": 0.1},
        visitors_per_tick=40,
        categories={
            "device": ["desktop", "tablet", "phone"],
            "browser": ["chrome", "firefox", "safari"],
        },
        reversed_for=("device", "phone"),
    ),
    Audience(
        "checkout",
        "an A/B test that drops the beaten arms and finishes by itself",
        {"current": 0.20, "one-page": 0.28, "wizard": 0.13},
        {"goal": "decide", "control": "current"},
        visitors_per_tick=40,
    ),
    Audience(
        "upsell",
        "the arm that sells most also brings complaints, so a guardrail pauses it",
        {"current": 0.10, "reviews": 0.16, "countdown": 0.22},
        {"control": "current", "holdout": 0.2, "guardrails": [{"name": "complaint"}]},
        visitors_per_tick=40,
        harms={"complaint": {"current": 0.02, "reviews": 0.02, "countdown": 0.08}},
    ),
)


class Traffic:
    def __init__(
        self, client: Client, audiences: Sequence[Audience] = AUDIENCES, seed: int | None = None
    ) -> None:
        """Creates the experiments."""
        self._client = client
        self._audiences = audiences
        self._random = random.Random(seed)
        self._due: defaultdict[float, list[Observe]] = defaultdict(list)
        for audience in audiences:
            features = dict.fromkeys(audience.categories, "category") or None
            client.create_experiment(
                audience.experiment, list(audience.means), context=features, **audience.settings
            )

    def run(self, seconds: float, *other_ticks: Callable[[float], None]) -> None:
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < seconds:
            for tick in (self.tick, *other_ticks):
                tick(elapsed)
            busy = time.monotonic() - start - elapsed
            # A slow agent gets fewer visitors, so that it is idle at least half of the time.
            time.sleep(max(TICK_SECONDS - busy, busy))

    def tick(self, now: float) -> None:
        """Send one round of visitors, then the rewards that are due, `now` seconds into the run."""
        for audience in self._audiences:
            visitors = [self._visitor(audience) for _ in range(audience.visitors_per_tick)]
            decisions = self._client.choose_batch(visitors)
            for visitor, decision in zip(visitors, decisions, strict=True):
                if isinstance(decision, Decision):  # else it was deleted, or its arms are paused
                    means = audience.means_for(visitor.context or {}, now)
                    self._react(audience, decision, _of_arm(means, decision.arm), now)
                    self._due[now] += self._harms(audience, decision)
        rewards = [each for at in list(self._due) if at <= now for each in self._due.pop(at)]
        if rewards:
            self._client.observe_batch(rewards)

    def _visitor(self, audience: Audience) -> Choose:
        context = {name: self._random.choice(each) for name, each in audience.categories.items()}
        return Choose(audience.experiment, context=context or None)

    def _react(self, audience: Audience, decision: Decision, rate: float, now: float) -> None:
        success = self._random.random() < rate
        if success or audience.settings.get("feedback") != "successes_only":
            at = now + audience.mean_delay_seconds * self._random.expovariate(1)
            if success and audience.prices:
                for due, event in self._orders(
                    decision, _of_arm(audience.prices, decision.arm), at
                ):
                    self._due[due].append(event)
            else:
                self._due[at].append(Observe(decision, int(success)))

    def _harms(self, audience: Audience, decision: Decision) -> Iterator[Observe]:
        for guardrail, rates in audience.harms.items():
            if self._random.random() < _of_arm(rates, decision.arm):
                yield Observe(decision, 1, guardrail=guardrail)

    def _orders(
        self, decision: Decision, price: float, at: float
    ) -> Iterator[tuple[float, Observe]]:
        """A buyer's orders and refunds, each with its time."""
        for number in range(1 + (self._random.random() < REPEAT)):
            order = f"order-{number}"
            yield at, Observe(decision, price, event_id=order)
            if self._random.random() < REFUND:
                refund = Observe(decision, -price, event_id=f"refund-{number}", refund_of=order)
                yield at + self._random.uniform(0, FOLLOW_UP_SECONDS), refund
            at += self._random.uniform(0, FOLLOW_UP_SECONDS)


def _of_arm(figures: Mapping[str, float], arm: str) -> float:
    """An arm that somebody has added gets the average."""
    return figures.get(arm, sum(figures.values()) / len(figures))
