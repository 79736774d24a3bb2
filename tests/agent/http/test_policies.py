import asyncio
import random

import pytest

from agent.reports import planning
from policies import warm_start
from policies.evidence.counts import Evidence
from policies.randomness import PythonRng
from policies.registry import POLICIES, parse_policy
from tests.agent.rig import body, refusal

UNIFORM = {"alpha": 1, "beta": 1}


def test_the_catalogue_has_every_policy_and_its_parameters(redis_rig):
    listed = {entry["name"]: entry for entry in body(redis_rig.get("/policies"))["policies"]}
    assert list(listed) == list(POLICIES)
    assert [name for name, entry in listed.items() if entry["default"]] == ["auto"]
    assert listed["mean_std"]["parameters"]["properties"]["c"]["default"] == 2
    assert listed["optimal"]["parameters"]["required"] == ["horizon"]
    assert listed["thompson"]["parameters"]["properties"] == {}


@pytest.mark.parametrize("name", POLICIES)
def test_a_seeded_policy_picks_the_same_arms_in_process_and_through_the_agent(redis_rig, name):
    policy, cells = parse_policy(name, horizon=20), random.Random(1)
    redis_rig.create(arms="012", policy=policy.model_dump(), seed=7)
    rng = PythonRng(random.Random(7))
    successes, failures = [0] * 3, [0] * 3
    for _ in range(40):
        evidence = Evidence.from_counts(successes, failures)
        arm = int(warm_start.draw(policy, evidence, rng, policy.warm_start))
        decision = redis_rig.choose()
        assert int(decision["arm"]) == arm
        expected = warm_start.probabilities(policy, evidence, policy.warm_start)[arm]
        assert decision["propensity"] == pytest.approx(expected, rel=1e-12)
        reward = int(cells.random() < (0.2, 0.5, 0.65)[arm])
        (successes if reward else failures)[arm] += 1
        redis_rig.observe(decision, reward)


def test_an_optimal_policy_past_its_table_is_refused_also_when_arms_are_added(redis_rig):
    redis_rig.create(policy={"name": "optimal", "horizon": 60})
    response = redis_rig.patch("/experiments/test", {"arms": list("cdefg")})
    assert refusal(response) == (422, "invalid_request")
    assert len(redis_rig.state()["arms"]) == 2


def test_a_choose_is_answered_while_a_plan_is_being_solved(redis_rig):
    redis_rig.create()

    async def both():
        problem = {"arms": [UNIFORM] * 2, "horizon": 60}
        plan = asyncio.create_task(redis_rig.send("POST", "/plan", problem))
        for _ in range(5):
            body(await redis_rig.send("POST", "/choose", {"experiment": "test"}))
        assert not plan.done()
        return body(await plan)

    assert redis_rig.run(both())["value"] == pytest.approx(38.562343246636, abs=1e-11)


@pytest.mark.parametrize("horizon", [500, 10**30])
def test_a_plan_past_the_limit_is_refused_with_a_way_out(redis_rig, horizon):
    response = redis_rig.post("/plan", {"arms": [UNIFORM] * 2, "horizon": horizon})
    assert refusal(response) == (422, "problem_too_large")
    assert "simulate" in response.text


def test_a_plan_that_takes_too_long_is_given_up(redis_rig, monkeypatch):
    monkeypatch.setattr(planning, "MOST_SECONDS", 0.01)
    problem = {"arms": [UNIFORM] * 2, "horizon": 50, "policy": "thompson"}
    assert refusal(redis_rig.post("/plan", problem)) == (422, "problem_too_large")


def test_plans_queue_only_so_far(redis_rig, monkeypatch):
    monkeypatch.setattr(planning, "MOST_PLANS", 1)
    problem = {"arms": [UNIFORM] * 2, "horizon": 2}
    first, second = redis_rig.together(redis_rig.send("POST", "/plan", problem) for _ in "12")
    assert body(first)["value"] == pytest.approx(13 / 12)
    assert refusal(second) == (503, "overloaded")
