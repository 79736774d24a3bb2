"""Seeded schemathesis over every operation of the OpenAPI schema, against a real agent."""

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.processes import AgentProcess, RedisProcess

EXAMPLES = 15
NAMING_AN_ARM = ("pinned", "finished", "control", "guardrails")  # or needing one that does
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def http():
    with (
        RedisProcess() as store,
        AgentProcess("--redis-url", store.url) as agent,
        httpx.Client(base_url=agent.url, timeout=30) as client,
    ):
        yield client


def make_real(case, http):
    """Point a case at an experiment and a decision that exist, to get it past 404."""
    http.delete("/experiments/real")
    settings = {"name": "real", "arms": ["a", "b"]}
    if "by" in (case.query or {}):
        settings["context"], case.query["by"] = {"country": "category"}, "country"
    if case.path.startswith("/rank"):
        settings["positions"] = 20
    http.post("/experiments", json=settings).raise_for_status()
    decision = http.post("/choose", json={"experiment": "real", "unit": "u"}).json()
    if "name" in (case.path_parameters or {}):
        case.path_parameters["name"] = "real"
    if case.path == "/experiments" and isinstance(case.body, dict):
        for field in (*NAMING_AN_ARM, "positions"):  # a ranking refuses most settings
            case.body.pop(field, None)
        if isinstance(arms := case.body.get("arms"), list):  # a random name is seldom printable
            case.body["arms"] = [
                arm | {"name": str(k)} if isinstance(arm, dict) else str(k)
                for k, arm in enumerate(arms)
            ]
    items = case.body.get("requests", [case.body]) if isinstance(case.body, dict) else []
    for item in items if isinstance(items, list) else []:
        if not isinstance(item, dict):
            continue
        if case.path.startswith("/observe") and not item.get("unit"):
            item.pop("experiment", None)
            item["decision_id"] = decision["decision_id"]
            if not item.get("cancel"):
                item.setdefault("reward", 1)
        for field, value in {"experiment": "real", "unit": "u", "eligible": ["a"]}.items():
            if item.get(field):
                item[field] = value


def fuzz(operation, mode, http):
    statuses = set()

    @seed(1)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode), st.integers(0, 3))
    def run(case, lot):
        if lot < 3:
            make_real(case, http)
        response = case.call()
        statuses.add(response.status_code)
        case.validate_response(response, checks=CHECKS)

    run()
    return statuses


def test_no_answer_is_a_server_error_or_outside_the_schema(http):
    schema = schemathesis.openapi.from_url(str(http.base_url.join("/openapi.json")))
    never_served = []
    for result in schema.get_all_operations():
        operation = result.ok()
        if min(fuzz(operation, GenerationMode.POSITIVE, http)) >= 300:
            never_served.append(operation.label)
        if operation.body or operation.query or operation.path_parameters:
            fuzz(operation, GenerationMode.NEGATIVE, http)
    assert never_served == []
