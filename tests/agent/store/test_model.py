"""Two workers, any order of requests, and a plain model of what each must answer."""

from dataclasses import dataclass

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.agent.rig import COUNTS, NAME, outcome, refusal, report

WINDOW = 100_000
STEP = 60_000  # after one step a decision is surely open, and after two surely closed
COUNT_OF = {1: "successes", 0: "failures", None: "cancelled"}

workers = st.integers(0, 1)
places = st.integers(0, 30)
rewards = st.sampled_from([1, 0, None])
policies = st.sampled_from(["thompson", "ucb1", "greedy", "epsilon_greedy", "random"])
units = st.sampled_from("uv")
seeds = st.sampled_from([None, 1])
has_decisions = precondition(lambda machine: machine.decisions)


@dataclass
class Decision:
    id: str
    arm: str
    unit: str | None = None
    count: str = "pending"
    age: int = 0
    deleted: bool = False

    def settle(self, reward):
        if self.deleted:
            return "unknown_decision"
        if self.age > WINDOW:
            return "decision_expired"
        if self.count == "pending":
            self.count = COUNT_OF[reward]
            return "recorded"
        return "duplicate" if self.count == COUNT_OF[reward] else "conflicting_reward"


class Machine(RuleBasedStateMachine):
    def __init__(self, rig, other, onlooker, seen):
        super().__init__()
        self.rig, self.workers, self.onlooker, self.seen = rig, [rig, other], onlooker, seen
        self.decisions, self.last = [], None

    def teardown(self):
        self.rig.delete(f"/experiments/{NAME}")
        assert self.rig.keys() == []

    @initialize(policy=policies, seed=seeds)
    def create(self, policy, seed):
        self.rig.create(policy=policy, seed=seed, window_seconds=WINDOW)
        self.active = {"a": True, "b": True}

    @rule(worker=workers)
    def choose(self, worker):
        self.issued([self.workers[worker].post("/choose", {"experiment": NAME}).json()])

    @rule(worker=workers, count=st.integers(2, 9))
    def choose_batch(self, worker, count):
        answers = self.workers[worker].choose_many(count)
        assert len(answers) == count
        self.issued(answers)

    @rule(worker=workers, unit=units, eligible=st.sampled_from([None, ["a"], ["b"]]))
    def choose_for_unit(self, worker, unit, eligible):
        request = {"experiment": NAME, "unit": unit, "eligible": eligible}
        answer = self.workers[worker].post("/choose", request).json()
        servable = [arm for arm in eligible or self.active if self.active[arm]]
        held = self.held_by(unit)
        if not servable:
            assert outcome(answer) == "no_eligible_arm"
        elif held and held[-1].arm in servable and held[-1].count != "cancelled":
            assert (answer["decision_id"], answer["repeat"]) == (held[-1].id, True)
            self.seen.add("repeat")
        else:
            assert answer["arm"] in servable
            assert not answer["repeat"]
            self.decisions.append(Decision(answer["decision_id"], answer["arm"], unit))

    @has_decisions
    @rule(worker=workers, unit=units, reward=rewards)
    def observe_by_unit(self, worker, unit, reward):
        request = report("", reward, decision_id=None, experiment=NAME, unit=unit)
        response = self.workers[worker].post("/observe", request)
        if held := self.held_by(unit):
            rewarded = [d for d in held if reward is not None and d.count == COUNT_OF[reward]]
            self.check(response, (rewarded or held)[-1], reward)
            self.seen.add("by unit")
        else:
            assert refusal(response) == (404, "unknown_decision")

    @has_decisions
    @rule(worker=workers, place=places, reward=rewards)
    def observe(self, worker, place, reward):
        self.last = decision, reward = self.recent(place), reward
        self.check(self.workers[worker].post("/observe", report(decision.id, reward)), *self.last)

    @has_decisions
    @rule(worker=workers, items=st.lists(st.tuples(places, rewards), min_size=2, max_size=6))
    def observe_batch(self, worker, items):
        items = [(self.recent(place), reward) for place, reward in items]
        batch = {"requests": [report(decision.id, reward) for decision, reward in items]}
        results = self.workers[worker].post("/observe/batch", batch).json()["results"]
        expected = [decision.settle(reward) for decision, reward in items]
        assert [outcome(result) for result in results] == expected
        self.seen.update(expected)

    @precondition(lambda machine: machine.last)
    @rule(worker=workers)
    def retry(self, worker):
        decision, reward = self.last
        self.check(self.workers[worker].post("/observe", report(decision.id, reward)), *self.last)

    @has_decisions
    @rule(worker=workers, place=places, position=st.integers(0, 79))
    def forge(self, worker, place, position):
        real = self.recent(place).id
        forged = real[:position] + ("1" if real[position] == "0" else "0") + real[position + 1 :]
        response = self.workers[worker].post("/observe", report(forged))
        assert refusal(response) == (404, "unknown_decision")

    @has_decisions
    @rule()
    def let_time_pass(self):
        self.rig.advance(STEP)
        for decision in self.decisions:
            decision.age += STEP
            if decision.age > WINDOW and decision.count == "pending":
                decision.count = "expired"

    @rule(worker=workers, arm=st.sampled_from("abcd"), active=st.booleans(), policy=policies)
    def patch(self, worker, arm, active, policy):
        self.workers[worker].update(arms=[{"name": arm, "active": active}], policy=policy)
        self.active[arm] = active

    @precondition(lambda machine: sum(not d.deleted for d in machine.decisions) > 8)
    @rule(worker=workers, policy=policies, seed=seeds)
    def delete_and_create_again(self, worker, policy, seed):
        assert self.workers[worker].delete(f"/experiments/{NAME}").status_code == 204
        assert self.rig.keys() == []
        for decision in self.decisions:
            decision.deleted = True
        self.create(policy, seed)

    @invariant()
    def counts_agree(self):
        # Asked of a third worker, so that looking does not bring the other two up to date.
        expected = {arm: dict.fromkeys(COUNTS, 0) for arm in self.active}
        for decision in self.decisions:
            if not decision.deleted:
                expected[decision.arm]["decisions"] += 1
                expected[decision.arm][decision.count] += 1
        arms = self.onlooker.state()["arms"]
        assert {arm["name"]: {count: arm[count] for count in COUNTS} for arm in arms} == expected

    def recent(self, place):
        return self.decisions[-1 - place % len(self.decisions)]

    def held_by(self, unit):
        return [d for d in self.decisions if d.unit == unit and d.age < WINDOW and not d.deleted]

    def issued(self, answers):
        for answer in answers:
            if any(self.active.values()):
                assert self.active[answer["arm"]]
                assert 0 < answer["propensity"] <= 1
                self.decisions.append(Decision(answer["decision_id"], answer["arm"]))
            else:
                assert outcome(answer) == "no_eligible_arm"

    def check(self, response, decision, reward):
        expected = decision.settle(reward)
        assert outcome(response.json()) == expected
        assert response.is_error or response.json()["arm"] == decision.arm
        self.seen.add(expected)


def test_the_agent_follows_the_model(rig):
    other, onlooker, seen = rig.worker(), rig.worker(), set()
    run_state_machine_as_test(
        lambda: Machine(rig, other, onlooker, seen),
        settings=settings(
            max_examples=12,
            stateful_step_count=40,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert seen == {
        "repeat",
        "by unit",
        "recorded",
        "duplicate",
        "conflicting_reward",
        "decision_expired",
        "unknown_decision",
    }
