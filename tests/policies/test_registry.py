import json

import pytest
from pydantic import BaseModel, ConfigDict, ValidationError

from policies.registry import DEFAULT_POLICY, POLICIES, AnyPolicy, parse_policy
from policies.rules.epsilon_greedy import EpsilonGreedy


class Settings(BaseModel):
    model_config = ConfigDict(strict=True)
    policy: AnyPolicy


@pytest.mark.parametrize(
    "given",
    [
        "epsilon_greedy",
        "epsilon_0_1",
        {"name": "epsilon_0_1"},
        {"name": "epsilon_greedy", "epsilon": 0.1},
    ],
)
def test_every_form_is_written_as_the_full_object(given):
    for settings in (
        Settings(policy=given),
        Settings.model_validate_json(json.dumps({"policy": given})),
    ):
        assert settings.model_dump() == {"policy": {"name": "epsilon_greedy", "epsilon": 0.1}}
        assert Settings(policy=settings.policy) == settings


@pytest.mark.parametrize(
    "given", ["ucb", "", "\ud800", None, 3, [], {}, {"name": []}, {"name": "x"}]
)
def test_an_unknown_policy_is_told_the_names(given):
    with pytest.raises(ValidationError) as caught:
        Settings(policy=given)
    (error,) = caught.value.errors()
    assert error["msg"].endswith(", ".join(POLICIES))


@pytest.mark.parametrize("epsilon", [-0.1, 1.1, float("nan"), float("inf"), "0.1", True, None])
def test_a_bad_parameter_is_refused(epsilon):
    with pytest.raises(ValidationError, match="epsilon"):
        Settings(policy={"name": "epsilon_greedy", "epsilon": epsilon})


def test_the_input_schema_has_names_and_objects():
    schema = Settings.model_json_schema()
    names, *objects = schema["properties"]["policy"]["anyOf"]
    assert set(names["enum"]) >= {*POLICIES, DEFAULT_POLICY, "epsilon_0_1", "thompson_beta"}
    assert len(objects) == len(POLICIES)
    epsilon_greedy = schema["$defs"]["EpsilonGreedy"]
    assert epsilon_greedy["required"] == ["name"]
    assert epsilon_greedy["properties"]["name"]["enum"] == ["epsilon_greedy", "epsilon_0_1"]
    assert epsilon_greedy["additionalProperties"] is False


def test_the_output_schema_has_only_full_objects():
    schema = Settings.model_json_schema(mode="serialization")
    assert set(schema["properties"]["policy"]["discriminator"]["mapping"]) == set(POLICIES)
    assert schema["$defs"]["EpsilonGreedy"]["required"] == ["name", "epsilon"]


@pytest.mark.parametrize(
    "text",
    [
        "epsilon_greedy:epsilon=0.2",
        " epsilon_0_1: epsilon = .2 ",
        ' {"name": "epsilon_greedy", "epsilon": 0.2}',
    ],
)
def test_command_line_forms(text):
    assert parse_policy(text) == EpsilonGreedy(epsilon=0.2)
    assert parse_policy(text).label == "epsilon_greedy:epsilon=0.2"


def test_labels_at_the_defaults():
    labels = [policy().label for policy in list(POLICIES.values())[:5]]
    assert labels == ["random", "greedy", "epsilon_0_1", "ucb1", "thompson_beta"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("thomson", "unknown policy 'thomson'; the policies are random, "),
        ("a\n\x1b[2Jb", "unknown policy"),
        ("greedy:epsilon=1", "no parameter 'epsilon'; it takes none"),
        ("epsilon_greedy:e\nps=1", "it takes epsilon"),
        ("epsilon_greedy:0.2", "key=value"),
        ("epsilon_greedy:epsilon=2", "less than or equal to 1"),
        ("epsilon_greedy:epsilon=nan", "finite"),
        ("epsilon_greedy:epsilon=10%", "valid number"),
        ("epsilon_greedy:epsilon=0,epsilon=1", "twice"),
        ('{"name": ', "Invalid JSON"),
        ('{"epsilon": 0.2}', 'with a "name"'),
    ],
)
def test_command_line_mistakes_get_one_plain_line(text, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        parse_policy(text)
    assert str(caught.value).isprintable()
