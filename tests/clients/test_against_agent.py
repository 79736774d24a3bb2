import pytest

from banditd_client import (
    Choose,
    Client,
    ConflictingReward,
    Decision,
    ExperimentExists,
    Observe,
    UnknownDecision,
    UnknownExperiment,
)


def test_the_life_of_an_experiment(agent_url):
    name = "client-life"
    with Client(agent_url) as client:
        arms = [{"name": "按鈕/1", "payload": {"text": []}}, "b"]
        client.create_experiment(name, arms, policy="ucb1")
        with pytest.raises(ExperimentExists):
            client.create_experiment(name, arms)

        first = client.choose(name)
        assert (first.arm, first.payload, first.propensity) == ("按鈕/1", {"text": []}, 1)
        assert client.observe(first.decision_id, 1).status == "recorded"
        assert client.observe(first.decision_id, True).status == "duplicate"
        with pytest.raises(ConflictingReward):
            client.observe(first.decision_id, 0)
        client.cancel(client.choose(name).decision_id)

        third, missing = client.choose_batch([Choose(name), Choose("client-missing")])
        assert (type(third), type(missing)) == (Decision, UnknownExperiment)
        forged, seen = client.observe_batch([Observe("forged", 1), Observe(third.decision_id, 0)])
        assert (type(forged), seen.status) == (UnknownDecision, "recorded")

        state = client.update_experiment(name, policy="greedy")
        assert state["policy"] == {"name": "greedy"}
        for count in ["successes", "failures", "cancelled"]:
            assert sum(arm[count] for arm in state["arms"]) == 1
        assert [each["decisions"] for each in client.list_experiments(name)] == [3]
        client.delete_experiment(name)
        with pytest.raises(UnknownExperiment):
            client.get_experiment(name)
