"""Three workers, any order of orders and refunds, and books that say what each must answer."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal
from urllib.parse import urlsplit

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.agent.rig import COUNTS, NAME, body, outcome
from tests.agent.shop import by_id, by_unit, open_shop
from tests.agent.store.books import CAP, Books, Decision, Event
from tests.proxy import Proxy

WINDOW = 100_000
STEP = 60_000  # after one step a decision is surely open, and after two surely closed
UNITS = "uvw"
# Among them sums that floats get wrong, the cap, parts of a step, the limit, and beyond it.
SIZES = ["19.99", "19.99", "0.1", "0.2", "80.01", "100", "250.5", "0.00006", "1e8", "100000001"]
AMOUNTS = [None, *map(Decimal, ["0", *SIZES, *SIZES, *(f"-{size}" for size in SIZES)])]

workers = st.integers(0, 1)
dice = st.randoms(use_true_random=True)  # seeded by hypothesis, and even where its own are not
policies = st.sampled_from(["thompson", "ucb1", "random", "auto"])


class Machine(RuleBasedStateMachine):
    def __init__(self, workers, onlooker, proxy, seen):
        super().__init__()
        self.rig, self.workers, self.onlooker, self.proxy = workers[0], workers, onlooker, proxy
        self.seen, self.day, self.sent = seen, 0, []

    def teardown(self):
        self.rig.delete(f"/experiments/{NAME}")
        assert self.rig.keys() == []

    @initialize(
        policy=policies,
        feedback=st.sampled_from(["explicit", "successes_only"]),
        settle=st.sampled_from([0, STEP]),
        rng=dice,
    )
    def create(self, policy, feedback, settle, rng):
        timing = {"window_seconds": WINDOW, "settle_seconds": settle}
        open_shop(self.rig, int(CAP), policy=policy, feedback=feedback, **timing)
        self.books, self.sticky, self.active = Books(feedback), WINDOW, {"a": True, "b": True}
        self.outlive_a_sale()
        self.choose(0, rng)

    @rule(worker=workers, rng=dice)
    def choose(self, worker, rng):
        for unit in (None, *rng.sample(UNITS, 2)):
            self.choose_for(worker, unit, rng.choice([None, [rng.choice(self.servable())]]))

    @rule(worker=workers, rng=dice)
    def observe(self, worker, rng):
        event = self.new_event(rng)
        self.check([event], [self.workers[worker].post("/observe", request(event)).json()])

    @rule(worker=workers, rng=dice)
    def observe_batch(self, worker, rng):
        events = self.mixture(rng)
        self.check(events, send(self.workers[worker], events))

    @rule(rng=dice)
    def lose_a_reply(self, rng):
        """The worker sends the batch again, and the client hears only the second answers."""
        events, dropped = self.mixture(rng), self.proxy.dropped
        script = self.rig.scripts["observe_amounts"].plain
        self.rig.redis.script_load(script.text)
        self.proxy.drop(script.sha, b"\r\nok\r\n", 1)
        answers = send(self.workers[2], events)
        self.proxy.drop(times=0)
        if self.proxy.dropped > dropped:
            self.seen["a lost reply"] += 1
            for event in events:
                self.books.observe(event)
        self.check(events, answers)

    @precondition(lambda machine: machine.sent)
    @rule()
    def let_time_pass(self):
        self.rig.advance(STEP)
        self.day += 1
        self.sent = [event for event in self.sent if self.is_recent(event)]
        for decision in self.books.decisions:
            decision.age += STEP
            decision.is_closed = decision.age > WINDOW

    @rule(worker=workers, policy=policies, rng=dice)
    def patch(self, worker, policy, rng):
        arm, active = rng.choice("bc"), rng.random() < 0.6
        self.active[arm], self.sticky = active, rng.choice([WINDOW, STEP // 2])
        self.workers[worker].update(
            arms=[{"name": arm, "active": active}],
            policy=policy,
            sticky_seconds=self.sticky,
            holdout=rng.choice([0, 0.2, 0.5]),
            half_life_seconds=rng.choice([None, 1000, STEP]),
        )

    @invariant()
    def totals_agree(self):
        # Asked of another worker, so that looking does not bring the rest up to date.
        answer = self.onlooker.get(f"/experiments/{NAME}")
        assert answer.is_success, answer.text
        state = answer.json(parse_float=Decimal)
        assert [arm["name"] for arm in state["arms"]] == list(self.active)
        for arm in state["arms"]:
            own = [each for each in self.books.decisions if each.arm == arm["name"]]
            counts = Counter(map(self.books.count_of, own), decisions=len(own))
            assert Counter({count: arm[count] for count in COUNTS}) == counts
            assert arm["amount"] == self.books.money(arm["name"])

    def servable(self):
        return [arm for arm in self.active if self.active[arm]]

    def choose_for(self, worker, unit, eligible):
        answer = self.workers[worker].choose(unit=unit, eligible=eligible)
        held = self.books.held_by(unit) if unit else []
        sticks = held and held[-1].age < self.sticky and not held[-1].is_cancelled
        if sticks and held[-1].arm in (eligible or self.servable()):
            assert (answer["decision_id"], answer["repeat"]) == (held[-1].id, True)
        else:
            assert not answer["repeat"]
            self.books.decisions.append(Decision(answer["decision_id"], answer["arm"], unit))
            self.seen["a unit's further decision"] += bool(held)

    def outlive_a_sale(self):
        """Chance seldom refunds a sale once its unit has moved on, or its window has closed."""

        def tell(event):
            self.check([event], send(self.rig, [event]))

        self.choose_for(0, "u", ["a"])
        self.let_time_pass()
        tell(Event("u", Decimal("19.99"), "p1"))
        self.choose_for(1, "u", ["b"])
        tell(Event("u", Decimal("-9.99"), "q1", "p1"))
        self.let_time_pass()
        tell(Event("u", Decimal(-10), "r1", "p1"))

    def new_event(self, rng):
        """A name ends in a day, and is used on that day and the next: while it must be known."""
        names = [f"{letter}{self.day - back}" for letter in "pqrst" for back in (0, 1)]
        to = rng.choice([*UNITS, *self.books.decisions[-4:], rng.choice(self.books.decisions)])
        amount = None if rng.random() < 0.1 else rng.choice(AMOUNTS)
        refund_of = rng.choice([None, *names[:4]]) if amount and amount < 0 else None
        name = rng.choice([None, None, None, *names])
        return Event(to, amount, name, refund_of if name not in (None, refund_of) else None)

    def is_recent(self, event):
        return all(int(name[1:]) >= self.day - 1 for name in (event.name, event.refund_of) if name)

    def mixture(self, rng):
        """New events, resends by either route, and full refunds, in any order."""
        events = [self.new_event(rng) for _ in range(rng.randint(2, 6))]
        for old in rng.choices(self.sent[-30:] + events, k=4):
            if not isinstance(old.to, str) and old.to.unit and rng.random() < 0.5:
                old = replace(old, to=old.to.unit)
            if old.name and old.amount and old.amount > 0 and rng.random() < 0.6:
                old = Event(old.to, -old.amount, f"-{old.name[1:]}", old.name)
            events.append(old)
        return rng.sample(events, len(events))

    def check(self, events, answers):
        self.sent += events
        for event, answer in zip(events, answers, strict=True):
            expected, decision = self.books.observe(event)
            assert outcome(answer) == expected, (event, answer)
            assert decision is None or answer["arm"] == decision.arm, (event, answer)
            self.seen[expected, "by unit" if isinstance(event.to, str) else "by id"] += 1
            if expected == "recorded" and event.refund_of and decision.unit:
                self.seen["a refund of an earlier decision"] += (
                    decision is not self.books.held_by(decision.unit)[-1]
                )


def request(event):
    reward = None if event.amount is None else float(event.amount)
    if isinstance(event.to, str):
        return by_unit(reward, event.name, event.to, refund_of=event.refund_of)
    return by_id(event.to.id, reward, event.name, refund_of=event.refund_of)


def send(worker, events):
    return body(worker.post("/observe/batch", {"requests": list(map(request, events))}))["results"]


def test_the_agent_follows_the_books(redis_rig, redis_url):
    seen = Counter()
    with Proxy(urlsplit(redis_url).port) as proxy:
        unlucky = redis_rig.worker(redis_url=f"redis://127.0.0.1:{proxy.port}/0")
        workers, onlooker = [redis_rig, redis_rig.worker(), unlucky], redis_rig.worker()
        run_state_machine_as_test(
            lambda: Machine(workers, onlooker, proxy, seen),
            settings=settings(
                max_examples=6,
                stateful_step_count=30,
                derandomize=True,
                database=None,
                deadline=None,
                phases=[Phase.generate],  # a failure prints its steps, and shrinking takes minutes
                suppress_health_check=list(HealthCheck),
            ),
        )
    answers = ["recorded", "duplicate", "conflicting_reward", "decision_expired", "invalid_request"]
    assert set(+seen) == {
        *((answer, route) for answer in answers for route in ("by id", "by unit")),
        ("unknown_decision", "by unit"),
        "a unit's further decision",
        "a refund of an earlier decision",
        "a lost reply",
    }
