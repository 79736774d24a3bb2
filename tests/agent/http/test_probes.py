import re

from tests.agent.rig import body, refusal


def test_probes_name_the_store(rig):
    assert body(rig.get("/healthz")) == {"status": "ok"}
    durable = bool(rig.backend.url) and rig.redis.config_get("append*").items() >= {
        ("appendonly", "yes"),
        ("appendfsync", "always"),
    }
    store = "redis" if rig.backend.url else "memory"
    ready = body(rig.get("/readyz"))
    codes = [warning["code"] for warning in ready.pop("warnings")]
    assert codes == ([] if rig.backend.url else ["not_durable"])
    assert ready == {"status": "ok", "store": store, "durable": durable}


def test_without_its_store_the_agent_is_up_and_not_ready(redis_rig, tmp_path):
    worker, choose = redis_rig.worker(redis_url=f"unix://{tmp_path}/none"), {"experiment": "test"}
    assert worker.get("/healthz").status_code == 200
    for response in redis_rig.together(
        [
            worker.send("GET", "/readyz"),
            worker.send("GET", "/experiments/test"),
            worker.send("POST", "/choose", choose),
            worker.send("POST", "/choose/batch", {"requests": [choose]}),
        ]
    ):
        assert refusal(response) == (503, "store_unavailable")
        assert response.headers["retry-after"] == "1"


def test_the_schema_describes_every_route_with_its_errors_and_keys(redis_rig):
    response = redis_rig.get("/openapi.json")
    schema = body(response)
    assert {path: set(methods) for path, methods in schema["paths"].items()} == {
        "/choose": {"post"},
        "/observe": {"post"},
        "/choose/batch": {"post"},
        "/observe/batch": {"post"},
        "/rank": {"post"},
        "/rank/batch": {"post"},
        "/experiments": {"get", "post"},
        "/experiments/{name}": {"get", "patch", "delete"},
        "/experiments/{name}/log": {"get"},
        "/experiments/{name}/history": {"get"},
        "/experiments/{name}/events": {"get"},
        "/experiments/{name}/explain": {"post"},
        "/experiments/{name}/segments": {"get"},
        "/policies": {"get"},
        "/plan": {"post"},
        "/ofrep/v1/evaluate/flags/{name}": {"post"},
        "/healthz": {"get"},
        "/readyz": {"get"},
        "/metrics": {"get"},
    }
    for path, methods in schema["paths"].items():
        for operation in methods.values():
            error = operation["responses"]["4XX"]["content"]["application/json"]["schema"]
            assert error["$ref"].endswith("/EvaluationFailure" if "ofrep" in path else "/Refusal")
            assert ("security" in operation) == (path not in ("/healthz", "/readyz"))
    named = set(re.findall(r"#/components/schemas/([\w-]+)", response.text))
    assert named == set(schema["components"]["schemas"])
    assert "HTTPValidationError" not in named
