"""A finished experiment serves one arm, and counts nothing more."""

import pytest

from tests.agent.rig import NAME, body, refusal, report
from tests.agent.watching.traffic import Visitors, codes, send, types

KINDS = {
    "clicks": {},
    "amounts": {"reward_type": "amount", "reward_cap": 9},
    "context": {"context": {"x": "number"}},
}


def by_unit(unit, reward=1, **fields):
    return {"experiment": NAME, "unit": unit, "reward": reward, **fields}


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_stored_and_observes_are_ignored(rig, kind):
    rig.create(arms=["a", {"name": "b", "payload": 7}], holdout=0.5, **KINDS[kind])
    rig.choose(unit="earlier")
    rig.update(finished="b")
    before = rig.dump()
    decisions = [*rig.choose_many(5), rig.choose(unit="new"), rig.choose(unit="new")]
    assert {(d["arm"], d["payload"], d["propensity"]) for d in decisions} == {("b", 7, 1)}
    assert len({each["decision_id"] for each in decisions}) == 7
    ignored = {"experiment": NAME, "arm": "b", "status": "ignored"}
    assert rig.observe(decisions[0]) == rig.observe(decisions[1], None) == ignored
    assert body(rig.post("/observe", by_unit("new", event_id="1"))) == ignored | {"arm": ""}
    assert rig.dump() == before


def test_earlier_decisions_still_take_rewards_and_the_verdict_stays(rig):
    rig.create(policy="random")
    earlier, by_visitor = rig.choose_many(300), rig.choose(unit="u")
    verdict = rig.state()["verdict"]
    assert rig.update(finished=by_visitor["arm"])["verdict"] == verdict
    assert rig.choose(unit="u") == by_visitor | {"repeat": True}
    reports = [report(each, int(each["arm"] == "a")) for each in earlier]
    assert set(send(rig, [*reports, by_unit("u")])) == {"recorded"}
    rig.watch()
    assert rig.state()["verdict"] == verdict
    assert types(rig) == ["created", "changed", "finished"]


def test_a_winner_outlasts_the_finish_and_not_the_reopening(rig):
    rig.create(policy="random")
    Visitors(rig).come(300, {"a": 0.05, "b": 0.6})
    assert rig.update(finished="a")["verdict"]["arm"] == "b"
    assert rig.update(finished="b", confidence=0.999999999)["verdict"]["arm"] == "b"
    uncounted = rig.choose()
    assert rig.update(finished=None, confidence=None)["verdict"]["status"] == "running"
    assert rig.observe(uncounted)["status"] == "ignored"
    assert refusal(rig.post("/observe", by_unit("nobody"))) == (404, "unknown_decision")
    assert rig.observe(rig.choose())["status"] == "recorded"


def test_every_worker_follows_a_finish_and_a_reopening_at_once(rig):
    other = rig.worker()
    rig.create(pinned="a")
    other.choose()
    rig.update(finished="b")
    assert other.choose()["arm"] == "b"
    rig.update(finished=None)
    assert other.choose()["arm"] == "a"
    assert rig.totals()["decisions"] == 2


def test_it_is_in_use_while_it_is_served(rig):
    rig.create(finished="a", delete_after_idle_seconds=100)
    for _ in range(3):
        rig.advance(60)
        rig.choose()
    assert "finished" in rig.state()["verdict"]["message"]


def test_unknown_units_and_late_ids_raise_no_warning(rig):
    rig.create(finished="a", window_seconds=10)
    decisions = rig.choose_many(200)
    rig.advance(100)
    reports = [*map(report, decisions), *(by_unit(str(n)) for n in range(200))]
    assert set(send(rig, reports)) == {"ignored"}
    assert codes(rig.state()) == []


def test_requests_are_still_checked(rig):
    rig.create(context={"x": "number"}, finished="a")
    for fields, status in ({"context": {"y": 1}}, 422), ({"eligible": ["b"]}, 409):
        assert refusal(rig.post("/choose", {"experiment": NAME, **fields}))[0] == status


@pytest.mark.parametrize(
    "patch", [{"finished": "z"}, {"arms": [{"name": "a", "active": False}]}, {"pinned": "b"}]
)
def test_it_must_be_the_one_arm_that_is_served(redis_rig, patch):
    redis_rig.create(finished="a")
    assert refusal(redis_rig.patch(f"/experiments/{NAME}", patch)) == (422, "invalid_request")


@pytest.mark.parametrize("kind", ["clicks", "amounts"])
@pytest.mark.parametrize("named", [False, True])
def test_it_says_when_the_final_arms_rewards_may_go_to_another(redis_rig, kind, named):
    redis_rig.create(pinned="a", **KINDS[kind])
    for unit in range(30):
        redis_rig.choose(unit=unit)
    redis_rig.update(pinned=None, finished="b")
    sent = send(redis_rig, [by_unit(unit, arm="b" if named else None) for unit in range(30)])
    assert set(sent) == {"ignored" if named else "recorded"}
    assert ("rewards_after_finish" in codes(redis_rig.state())) != named
