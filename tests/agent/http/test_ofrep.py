import httpx
import pytest
from openfeature import api
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext
from openfeature.exception import ErrorCode

from agent.http.body import MIB
from tests.agent.rig import body, refusal
from tests.pages import run_page

FLAG = "/ofrep/v1/evaluate/flags/test"
REQUEST = {"context": {"targetingKey": "u"}}
VISITOR = EvaluationContext("a/b 按鈕", {"plan": "free", "eligible": ["ignored"]})


@pytest.fixture(scope="module")
def http(agent_url):
    with httpx.Client(base_url=agent_url) as http:
        yield http


@pytest.fixture
def flags(agent_url):
    provider = OFREPProvider(agent_url)
    api.set_provider(provider)
    with provider.session:
        yield api.get_client()
    api.clear_providers()


def create(http, name, arms):
    body(http.post("/experiments", json={"name": name, "arms": arms}), 201)


@pytest.mark.parametrize(
    ("kind", "payload", "default"),
    [
        ("string", "", "default"),
        ("boolean", False, True),
        ("integer", 0, 9),
        ("float", 2.0, 9.5),
        ("object", {"text": "é", "sizes": [1, 2]}, {}),
    ],
)
def test_the_provider_gets_each_kind_of_payload(http, flags, kind, payload, default):
    create(http, f"flag-{kind}", [{"name": "only", "payload": payload}])
    details = getattr(flags, f"get_{kind}_details")(f"flag-{kind}", default, VISITOR)
    assert (details.error_code, details.reason, details.variant) == (None, "SPLIT", "only")
    assert (details.value, type(details.value)) == (payload, type(payload))


def test_a_visitor_keeps_one_decision_that_takes_a_reward(http, flags):
    create(http, "flag-loop", ["a", "b"])
    first, again = (flags.get_string_details("flag-loop", "default", VISITOR) for _ in range(2))
    assert first == again
    assert first.value == first.variant
    by_id = {"decision_id": first.flag_metadata["decision_id"]}
    by_unit = {"experiment": "flag-loop", "unit": VISITOR.targeting_key}
    for which, status in [(by_id, "recorded"), (by_unit, "duplicate")]:
        answer = body(http.post("/observe", json={**which, "reward": 1}))
        assert (answer["arm"], answer["status"]) == (first.variant, status)


def test_the_provider_falls_back_and_says_why(http, flags):
    create(http, "flag-paused", [{"name": "a", "active": False}])
    for name, context, code, cause in [
        ("flag-none", VISITOR, ErrorCode.FLAG_NOT_FOUND, "flag-none"),
        ("not a/name", VISITOR, ErrorCode.FLAG_NOT_FOUND, "not a/name"),
        ("flag-paused", None, ErrorCode.TARGETING_KEY_MISSING, "targetingKey"),
        ("flag-paused", EvaluationContext("u" * 257), ErrorCode.INVALID_CONTEXT, "256"),
        ("flag-paused", VISITOR, ErrorCode.GENERAL, "arm"),
    ]:
        details = flags.get_string_details(name, "default", context)
        assert (details.value, details.error_code) == ("default", code)
        assert cause in details.error_message


def test_the_page_runs(http, agent_url):
    page = run_page("docs/openfeature.md", agent_url)
    api.clear_providers()
    page.names["provider"].session.close()
    arms = body(http.get("/experiments/banner-flag"))["arms"]
    assert [arm["name"] for arm in arms if arm["successes"]] == page.outputs[-1].split()


def failure(response, key="test"):
    document = response.json()
    assert document.keys() == {"key", "errorCode", "errorDetails"}
    assert document["key"] == key
    return response.status_code, document["errorCode"]


def test_bad_requests_have_the_protocols_shape_and_change_nothing(redis_rig):
    rig = redis_rig
    rig.create()
    before = rig.dump()
    for content, code in [
        (b"", "PARSE_ERROR"),
        (b'{"context": ', "PARSE_ERROR"),
        (b"[]", "PARSE_ERROR"),
        (b'{"context": []}', "INVALID_CONTEXT"),
        (b'{"context": {"targetingKey": {}}}', "INVALID_CONTEXT"),
        (b"{}", "TARGETING_KEY_MISSING"),
        (b'{"context": {"targetingKey": ""}}', "TARGETING_KEY_MISSING"),
    ]:
        assert failure(rig.post(FLAG, content=content)) == (400, code)
    assert failure(rig.post(FLAG, content=b" " * (MIB + 1))) == (413, "GENERAL")
    assert failure(rig.get(FLAG)) == (405, "GENERAL")
    assert failure(rig.post("/ofrep/v1/configuration", REQUEST), key="") == (404, "GENERAL")
    assert rig.dump() == before


def test_it_takes_an_app_key(redis_rig):
    redis_rig.create()
    worker = redis_rig.worker(admin_key="admin", app_key="app", read_key="read")
    for headers, status in [
        ({}, 401),
        ({"x-api-key": "read"}, 403),
        ({"x-api-key": "app", "origin": "https://other.example"}, 403),
    ]:
        assert failure(worker.post(FLAG, REQUEST, headers=headers)) == (status, "GENERAL")
    assert body(worker.post(FLAG, REQUEST, headers={"x-api-key": "app"}))["key"] == "test"


def test_without_its_store(redis_rig, tmp_path):
    response = redis_rig.worker(redis_url=f"unix://{tmp_path}/none").post(FLAG, REQUEST)
    assert failure(response) == (503, "GENERAL")
    assert response.headers["retry-after"] == "1"


def test_a_bug_is_answered_in_the_shape_of_its_route(redis_rig):
    worker = redis_rig.worker()
    worker.dispatcher.queues = None
    transport = httpx.ASGITransport(worker.app, raise_app_exceptions=False)
    worker.http = httpx.AsyncClient(transport=transport, base_url="http://localhost")
    assert failure(worker.post(FLAG, REQUEST)) == (500, "GENERAL")
    assert refusal(worker.post("/choose", {"experiment": "test"})) == (500, "internal_error")


def bulk(rig, **context):
    return rig.post("/ofrep/v1/evaluate/flags", {"context": {"targetingKey": "u", **context}})


def test_bulk_evaluation_decides_in_the_listed_experiments_and_no_others(rig):
    rig.create("listed", [{"name": "a", "payload": {"size": 2}}])
    rig.create("personal", context={"plan": "category"})
    rig.create("other")
    assert body(bulk(rig)) == {"flags": []}
    names = ["listed", "unknown", "a/b", "personal", "listed"]
    listed, unknown, junk, personal = body(bulk(rig, experiments=names, plan=1.5))["flags"]
    assert listed == body(rig.post("/ofrep/v1/evaluate/flags/listed", REQUEST))
    assert [(each["key"], each["errorCode"]) for each in (unknown, junk, personal)] == [
        ("unknown", "FLAG_NOT_FOUND"),
        ("a/b", "FLAG_NOT_FOUND"),
        ("personal", "INVALID_CONTEXT"),
    ]
    assert [rig.totals(name).get("decisions") for name in ("listed", "other")] == [1, None]


@pytest.mark.parametrize("experiments", ["test", [1], ["test"] * 101])
def test_bulk_evaluation_refuses_what_is_not_a_short_list_of_names(rig, experiments):
    rig.create()
    assert body(bulk(rig, experiments=experiments), 400)["errorCode"] == "INVALID_CONTEXT"
    assert rig.totals() == {}
