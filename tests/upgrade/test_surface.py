"""Nothing that was released is dropped or narrowed, and the checkers notice when it is."""

import copy

import jsonschema_rs
import pytest

from tests.agent.http.test_openapi import OBSERVES
from tests.upgrade import schema_changes, surface
from tests.upgrade.versions import CURRENT, RELEASED, Agent

KEPT = surface.kept()
GONE = object()
# The schema now states a rule that the agent always held. A test below keeps that true.
OBSERVE_RULES = [
    "POST /observe body: has a new allOf",
    "POST /observe/batch body.requests[]: has a new allOf",
]


@pytest.fixture(scope="module")
def released():
    with Agent(RELEASED, "--memory") as agent:
        yield agent


@pytest.fixture(scope="module")
def current():
    with Agent(CURRENT, "--memory") as agent:
        yield agent


def test_the_kept_surface_is_the_releases_own(released):
    assert surface.of(released) == KEPT


def test_nothing_released_is_dropped_or_narrowed(current):
    now = surface.of(current)
    assert schema_changes.breaks(KEPT["openapi"], now["openapi"]) == OBSERVE_RULES
    assert list(surface.breaks(KEPT["commands"], now["commands"])) == []
    assert list(surface.breaks(KEPT["client"], now["client"])) == []


def test_every_observe_that_was_taken_still_is_and_fits_the_schema(released, current):
    def taken(agent):
        return [b for b in OBSERVES if agent.http.post("/observe", json=b).status_code != 422]

    assert taken(current) == taken(released) != []
    components = current.call("GET", "/openapi.json")["components"]
    schema = jsonschema_rs.Draft202012Validator(components["schemas"]["Observe"])
    assert [body for body in taken(released) if not schema.is_valid(body)] == []
    assert not schema.is_valid({})


def mutated(document, path, value):
    """`path` has a space between its steps, and `~` for a space within one."""
    node = document = copy.deepcopy(document)
    *steps, last = (int(s[1:]) if s[0] == "#" else s.replace("~", " ") for s in path.split())
    for step in steps:
        node = node[step]
    if value is GONE:
        del node[last]
    else:
        node[last] = value(node[last]) if callable(value) else value
    return document


def or_null(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def plus(item):
    return lambda items: [*items, item]


def less(item):
    return lambda items: [each for each in items if each != item]


MODELS = "components schemas"
SETTINGS = f"{MODELS} Settings properties"
LIST = "paths /experiments get"
QUERY = {"name": "team", "in": "query", "schema": {"type": "string"}}
NEW_POLICY = {"type": "object", "properties": {"name": {"type": "string", "const": "softmax"}}}


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("paths /plan", GONE, "POST /plan: is gone"),
        ("paths /experiments/{name} patch", GONE, "PATCH /experiments/{name}: is gone"),
        (f"{LIST} operationId", "list", "operation id"),
        (f"{LIST} security #1", GONE, "another key"),
        ("paths /healthz get security", [{"HTTPBearer": []}], "another key"),
        (f"{MODELS} Problem", GONE, "schemas Problem: is gone"),
        (f"{LIST} parameters #0", GONE, "query prefix: is gone"),
        (f"{LIST} parameters #0 required", True, "query prefix: is newly required"),
        (f"{LIST} parameters", plus(QUERY | {"required": True}), "team: is newly required"),
        (f"{LIST} parameters #1 schema maximum", 999, "limit: maximum is now 999"),
        (f"{LIST} parameters #1 schema default", 50, "limit: its default"),
        (f"{SETTINGS} holdout", GONE, "body.holdout: is gone"),
        (f"{SETTINGS} holdout type", "integer", "holdout: no longer takes number"),
        (f"{SETTINGS} holdout exclusiveMinimum", 0, "exclusiveMinimum is now 0"),
        (f"{SETTINGS} holdout default", 0.1, "holdout: its default"),
        (f"{SETTINGS} holdout default", GONE, "holdout: its default"),
        (f"{SETTINGS} seed anyOf #1", GONE, "seed: no longer takes null"),
        (f"{SETTINGS} seed minimum", 0, "seed: minimum is now 0"),
        (f"{SETTINGS} feedback enum", less("explicit"), "feedback: takes only"),
        (f"{SETTINGS} pinned anyOf #0 enum", ["a"], "pinned: takes only"),
        (f"{SETTINGS} name pattern", "^[a-z]+$", "name: has a new pattern"),
        (f"{SETTINGS} arms maxItems", 10, "arms: maxItems is now 10"),
        (f"{SETTINGS} arms items anyOf #0", GONE, "arms[]: no longer takes string"),
        (f"{SETTINGS} policy anyOf #0 enum", less("ucb1"), "policy: takes only"),
        (f"{MODELS} Settings required", plus("seed"), "body.seed: is newly required"),
        (f"{MODELS} Prior properties alpha minimum", 1, "prior.alpha: minimum is now 1"),
        (f"{MODELS} MeanStd-Input properties c maximum", 5, "body.policy"),
        (f"{MODELS} Arm properties payload type", "object", "payload: no longer takes anything"),
        (f"{MODELS} Context additionalProperties", False, "no longer takes other fields"),
        (f"{MODELS} Decision properties repeat", GONE, "repeat: is gone"),
        (f"{MODELS} Decision required", less("arm"), "arm: may now be missing"),
        (f"{MODELS} Decision properties arm", or_null, "arm: may now be null"),
        (f"{MODELS} Decision properties arm type", ["string", "null"], "arm: may now be null"),
        (f"{MODELS} Decision properties arm type", GONE, "arm: may now be anything"),
        (f"{MODELS} State properties verdict", or_null, "verdict: may now be null"),
        (f"{MODELS} ArmState properties pending type", "number", "pending: may now be number"),
        (f"{MODELS} Posterior properties family default", GONE, "family: may now be missing"),
        (f"{MODELS} MeanStd-Output properties c", GONE, "policy.c: is gone"),
        (f"{MODELS} Point properties time format", GONE, "no longer a date-time"),
        (f"{MODELS} Listing properties experiments items", or_null, "[]: may now be null"),
        ("paths /experiments post responses 201", GONE, "201: is gone"),
        ("paths /experiments/{name}/log get responses 200 content text/csv", GONE, "csv: is gone"),
    ],
)
def test_a_narrower_schema_is_noticed(path, value, complaint):
    found = schema_changes.breaks(KEPT["openapi"], mutated(KEPT["openapi"], path, value))
    assert any(complaint in line for line in found), found


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("paths /rank", {"post": {}}),
        (f"{LIST} parameters", plus(QUERY)),
        (f"{LIST} parameters #1 schema maximum", GONE),
        (f"{SETTINGS} goal", {"type": "string"}),
        (f"{SETTINGS} name", or_null),
        (f"{SETTINGS} window_seconds type", "number"),
        (f"{SETTINGS} feedback enum", plus("never")),
        (f"{SETTINGS} holdout description", "Reworded."),
        (f"{MODELS} Settings required", less("arms")),
        (f"{MODELS} Decision properties position", {"type": "integer"}),
        (f"{MODELS} Observation properties status enum", plus("ignored")),
        (f"{MODELS} State properties lift anyOf #1", GONE),
        (f"{MODELS} State properties policy oneOf", plus(NEW_POLICY | {"required": ["name"]})),
    ],
)
def test_a_schema_may_gain_things(path, value):
    assert schema_changes.breaks(KEPT["openapi"], mutated(KEPT["openapi"], path, value)) == []


SERVE, CHOOSE = "commands banditd~serve", "client Client.choose()"


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("commands banditd~plan", GONE, "banditd plan: is gone"),
        (f"{SERVE} --memory", GONE, "--memory: is gone"),
        (f"{SERVE} --memory type", "str", "type was bool"),
        (f"{SERVE} --port default", "9000", "default was 8000"),
        (f"{SERVE} --port variable", None, "variable was BANDITD_PORT"),
        (f"{SERVE} --port minimum", 1, "minimum was 0"),
        (f"{SERVE} --workers maximum", 8, "maximum was 256"),
        (f"{SERVE} --host choices", ["localhost"], "choices was None"),
        (f"{SERVE} --log-format choices", less("json"), "choices was"),
        (f"{SERVE} --allow-origin repeats", None, "repeats was True"),
        (f"{SERVE} --licence", {"required": True}, "--licence: is newly required"),
        (f"{SERVE} --licence", {"required": False}, None),
        (f"{SERVE} --workers maximum", None, None),
        (f"{SERVE} --log-format choices", plus("xml"), None),
        ("client Overloaded", GONE, "Overloaded: is gone"),
        ("client Overloaded is~a~ApiError", GONE, "is a ApiError: is gone"),
        ("client Decision fallback", GONE, "fallback: is gone"),
        ("client Experiment[arms] share always", False, "always was True"),
        ("client AsyncClient choose awaited", False, "awaited was True"),
        (f"{CHOOSE} unit", GONE, "unit: is gone"),
        (f"{CHOOSE} unit required", True, "unit: is newly required"),
        (f"{CHOOSE} experiment position", 2, "position was 1"),
        (f"{CHOOSE} experiment by~name", None, "by name was True"),
        (f"{CHOOSE} unit position", 2, None),
        (f"{CHOOSE} context", {"required": False}, None),
    ],
)
def test_a_narrower_command_or_client_is_noticed_and_a_wider_one_allowed(path, value, complaint):
    part = path.split()[0]
    found = list(surface.breaks(KEPT[part], mutated(KEPT, path, value)[part]))
    assert [complaint in line for line in found] == ([True] if complaint else [])
