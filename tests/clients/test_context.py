import itertools

import numpy as np
import pytest

from banditd_client import Choose, InvalidRequest, models

NUMBERS = itertools.count()
FEATURES = {"plan": "category", "basket": "number", "query": {"type": "vector", "size": 2}}


@pytest.fixture
def client(connect, agent_url):
    return connect(agent_url, timeout=30)


@pytest.fixture
def name(client):
    name = f"client-context-{next(NUMBERS)}"
    client.create_experiment(
        name, ["a", "b"], context=FEATURES, seed=1, reward_type="amount", reward_cap=10
    )
    yield name
    client.delete_experiment(name)


def test_a_data_frames_values_reach_the_log_and_the_segments(client, name):
    query = np.float32([0.5, -2])
    client.choose(name, context={"plan": np.int64(3), "basket": np.float32(1.5), "query": query})
    client.choose(name, context={"plan": np.float64(3), "basket": np.nan})
    client.choose(name, context={"plan": np.nan})
    assert [row["context"] for row in client.read_log(name).rows] == [
        {"plan": 3, "basket": 1.5, "query": [0.5, -2]},
        {"plan": 3},
        {},
    ]
    segments = client.get_segments(name, "plan")
    assert [(each["value"], each["decisions"]) for each in segments] == [(3, 2), (None, 1)]


def test_a_bad_context_is_named_and_spares_the_rest_of_a_batch(client, name):
    bad = [{"plna": None}, {"basket": np.inf}, {"query": np.array([1, np.nan])}, {"plan": 1.5}]
    bad += [{"query": np.zeros((1, 2))}, {"query": np.zeros(768)}]
    *refused, good = client.choose_batch(Choose(name, context=each) for each in [*bad, {}])
    for [feature], error in zip(bad, refused, strict=True):
        assert isinstance(error, InvalidRequest)
        assert feature in error.message
    assert not good.fallback
    assert client.choose(name, context=bad[0], fallback="a", fallback_on="any_error").fallback


def test_an_added_feature_can_be_asked_about_whatever_its_name(client, name):
    odd = "a&by=b #ü/+"
    state = client.update_experiment(name, context=FEATURES | {odd: "category"})
    assert [each["name"] for each in state["features"]] == [*FEATURES, odd]
    client.choose(name, context={odd: "x"})
    assert client.get_segments(name, odd)[0]["value"] == "x"
    arms = client.explain(name, {odd: "x"}, eligible={"b"})
    assert [arm["name"] for arm in arms if arm["share"]] == ["b"]


def test_the_types_name_what_the_agent_answers(client, name):
    client.observe(client.choose(name, context={"basket": 1}), 2)
    state, [segment] = client.get_experiment(name), client.get_segments(name, "basket")
    ranking = f"{name}-ranking"  # has the fields that cannot go with context
    more = {"description": "Text", "tags": ["a"], "log_units": True}
    ranked = client.create_experiment(ranking, ["a"], positions=2, **more)
    client.rank(ranking)
    [ranked_row] = client.read_log(ranking).rows
    summary, ranked_summary = client.list_experiments(name)
    client.delete_experiment(ranking)
    for model, answer in [
        (models.Experiment, state | ranked),
        (models.ExperimentSummary, summary | ranked_summary | {"finished": "a"}),
        (models.Feature, state["features"][0]),
        (models.ExplainedArm, client.explain(name, {})[0]),
        (models.Segment, segment | {"other": True}),
        (models.SegmentArm, segment["arms"][0]),
        (models.LogRow, client.read_log(name).rows[0] | ranked_row),
    ]:
        assert model.__annotations__.keys() == answer.keys()
