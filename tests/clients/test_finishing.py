import itertools
from decimal import Decimal

import pytest

from banditd_client import Choose, InvalidRequest, Observe, UnknownExperiment, models
from tests.processes import wait_until

NUMBERS = itertools.count()


@pytest.fixture
def client(connect, agent_url):
    return connect(agent_url, timeout=30)


@pytest.fixture
def name(client):
    name = f"client-finishing-{next(NUMBERS)}"
    guardrails = [{"name": "refund", "cap": Decimal("99.90")}]
    client.create_experiment(name, ["old", "new"], control="old", guardrails=guardrails)
    yield name
    client.delete_experiment(name)


def test_a_harm_goes_by_id_by_unit_and_in_a_batch_and_leaves_the_outcome_open(client, name):
    decision = client.choose(name, unit=7, eligible=["new"])
    by_unit = {"experiment": name, "unit": 7, "guardrail": "refund"}
    assert client.observe(decision, Decimal("1.5"), guardrail="refund").status == "recorded"
    assert client.observe(reward=2, event_id=1, **by_unit).status == "recorded"
    again, new, unknown, outcome = client.observe_batch(
        [
            Observe(reward=2, event_id=1, **by_unit),
            Observe(decision, 4, guardrail="refund", event_id=2),
            Observe(decision, 1, guardrail="typo"),
            Observe(decision, 0),
        ]
    )
    assert [each.status for each in (again, new, outcome)] == ["duplicate", "recorded", "recorded"]
    assert isinstance(unknown, InvalidRequest)
    arm = client.get_experiment(name)["arms"][1]
    assert (arm["harms"][0]["total"], arm["successes"], arm["failures"]) == (7.5, 0, 1)


def test_the_settings_change_and_clear(client, name):
    plain = {"goal": "earn", "finished": None, "control": None, "guardrails": []}
    plain["on_shift"] = "warn"
    guardrails = ({"name": "slow", "cap": Decimal(5000), "tolerance": 0.2},)
    state = client.update_experiment(name, guardrails=guardrails, on_shift="forget", finished="new")
    assert state["guardrails"] == list(guardrails)
    assert (state["on_shift"], state["finished"]) == ("forget", "new")
    state = client.update_experiment(name, **dict.fromkeys(plain))
    assert {setting: state[setting] for setting in plain} == plain
    for mistake in ("refund", ["refund"], [{"name": "refund", "cap": float("nan")}]):
        with pytest.raises(InvalidRequest, match="guardrails"):
            client.update_experiment(name, control="old", guardrails=mistake)


def test_a_race_from_its_estimate_to_its_events(client, name):
    def serve(visitors, converts):
        decisions = client.choose_batch([Choose(name)] * visitors)
        client.observe_batch(Observe(each, converts(n, each)) for n, each in enumerate(decisions))
        return client.get_experiment(name)

    client.update_experiment(name, goal="decide")
    running = serve(200, lambda n, _: n % 4 == 0)
    serve(600, lambda _, decision: decision.arm == "new")
    wait_until(lambda: client.get_experiment(name)["finished"])
    state, events = client.get_experiment(name), client.events(name)
    old, new = state["arms"]
    not_set = {"context", "positions", "description", "tags"}
    for model, answer, absent in [
        (models.Verdict, running["verdict"], set()),
        (models.Guardrail, state["guardrails"][0], set()),
        (models.Arm, old, {"amount"}),
        (models.Harm, old["harms"][0], set()),
        (models.Gain, new["versus_control"], set()),
        (models.ExperimentSummary, client.list_experiments(name)[0], not_set),
        (models.Event, events[0], set()),
    ]:
        assert model.__annotations__.keys() - absent == answer.keys()

    later = [each["type"] for each in client.events(name, cursor=events[1]["id"])]
    assert later == ["arm_dropped", "verdict", "finished"]
    assert client.events(name, cursor=events[-1]["id"]) == []
    with pytest.raises(UnknownExperiment):
        client.events("client-finishing-missing")

    decision = client.choose(name, unit=1)
    assert (decision.arm, client.observe(decision, 1).status) == ("new", "ignored")
    reports = [Observe(decision, 1, guardrail="refund"), Observe(experiment=name, unit=1, reward=1)]
    assert [each.status for each in client.observe_batch(reports)] == ["ignored"] * 2
