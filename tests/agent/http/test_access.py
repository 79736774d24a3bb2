import pytest

from tests.agent.rig import refusal, report

KEYS = {"admin_key": "old, admin", "app_key": "app", "read_key": "read"}
SHOP = "https://shop.example"
CHOOSE = {"experiment": "test"}
FORBIDDEN = (403, "forbidden")


@pytest.fixture
def rig(redis_rig):
    redis_rig.create()
    return redis_rig


@pytest.mark.parametrize("header", ["Authorization", "X-API-Key"])
@pytest.mark.parametrize("key", ["old", "admin", "app", "read", "wrong", None])
def test_a_key_does_what_its_role_allows(rig, header, key):
    worker = rig.worker(**KEYS)
    headers = {header: f"Bearer {key}" if header == "Authorization" else key} if key else {}
    for role, method, path, document in [
        ("app", "POST", "/choose", CHOOSE),
        ("app", "POST", "/observe", report(rig.choose())),
        ("app", "POST", "/choose/batch", {"requests": [CHOOSE]}),
        ("app", "POST", "/observe/batch", {"requests": [report(rig.choose())]}),
        ("read", "GET", "/experiments", None),
        ("read", "GET", "/experiments/test", None),
        ("admin", "POST", "/experiments", {"name": "new", "arms": ["a"]}),
        ("admin", "PATCH", "/experiments/test", {"arms": ["c"]}),
        ("admin", "DELETE", "/experiments/test", None),
    ]:
        before = rig.dump()
        response = worker.request(method, path, document, headers=headers)
        if key in (role, "old", "admin"):
            assert response.is_success, response.text
            continue
        assert refusal(response) == (FORBIDDEN if key in ("app", "read") else (401, "unauthorized"))
        assert ("www-authenticate" in response.headers) == (response.status_code == 401)
        assert rig.dump() == before


def test_probes_and_the_schema_need_no_key(rig):
    worker = rig.worker(**KEYS)
    for path in ("/healthz", "/readyz", "/openapi.json", "/docs"):
        assert worker.get(path).status_code == worker.request("HEAD", path).status_code == 200


def test_without_keys_only_a_loopback_host_is_served(rig):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000", "app.localhost"):
        assert rig.post("/choose", CHOOSE, headers={"host": host}).status_code == 200
    for host in ("shop.example", "localhost.shop.example", "127.0.0.1.shop.example", "[", ""):
        assert refusal(rig.post("/choose", CHOOSE, headers={"host": host})) == FORBIDDEN
    assert rig.totals()["decisions"] == 4
    headers = {"host": "shop.example", "x-api-key": "app"}
    assert rig.worker(**KEYS).post("/choose", CHOOSE, headers=headers).status_code == 200


def test_a_foreign_origin_is_refused(rig):
    worker, before = rig.worker(allow_origin=SHOP), rig.dump()
    for origin in ("null", "http://shop.example", f"{SHOP}.other.example", "http://localhost:1"):
        for method in ("POST", "OPTIONS"):
            response = worker.request(method, "/choose", CHOOSE, headers={"origin": origin})
            assert refusal(response) == FORBIDDEN
            assert "access-control-allow-origin" not in response.headers
    assert rig.dump() == before
    assert worker.post("/choose", CHOOSE, headers={"origin": "http://localhost"}).is_success


def test_a_listed_origin_gets_cors_headers_on_every_answer(rig):
    worker = rig.worker(allow_origin=SHOP, **KEYS)
    for status, method, path, key in [
        (204, "OPTIONS", "/choose", ""),
        (200, "POST", "/choose", "app"),
        (401, "POST", "/choose", ""),
        (422, "POST", "/observe", "app"),
        (200, "GET", "/experiments/test", "read"),
        (404, "GET", "/experiments/nope", "read"),
    ]:
        response = worker.request(method, path, CHOOSE, headers={"origin": SHOP, "x-api-key": key})
        assert response.status_code == status
        assert response.headers["access-control-allow-origin"] == SHOP


def warned_of_a_proxy(worker, **headers):
    state = worker.get("/experiments/test", headers=headers).json()
    return [w["message"] for w in state["warnings"] if w["code"] == "no_key_behind_proxy"]


@pytest.mark.parametrize(
    "sign", ["forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "via"]
)
def test_a_sign_of_a_proxy_is_a_lasting_warning_only_without_keys(rig, caplog, sign):
    keyless, keyed, key = rig.worker(), rig.worker(**KEYS), {"x-api-key": "admin"}
    keyless.post("/choose", CHOOSE, headers={"x-request-id": "1"})
    assert warned_of_a_proxy(keyless) == []
    for worker in (keyless, keyless, keyed):
        assert worker.post("/choose", CHOOSE, headers={sign: "1", **key}).is_success
    [message] = warned_of_a_proxy(keyless)
    assert sign in message
    assert caplog.messages == [message]
    assert warned_of_a_proxy(keyed, **key) == []


def test_the_agents_own_warnings_need_a_key_to_read(rig):
    worker = rig.worker(**KEYS)
    assert refusal(worker.get("/warnings")) == (401, "unauthorized")
    assert worker.get("/warnings", headers={"x-api-key": "read"}).is_success


def test_only_the_dashboards_files_are_served_to_a_foreign_origin_and_it_cannot_read_them(rig):
    worker, headers = rig.worker(), {"origin": SHOP}
    script = worker.get("/dashboard/main.js", headers=headers)
    assert script.is_success
    assert "access-control-allow-origin" not in script.headers
    assert refusal(worker.get("/experiments", headers=headers)) == FORBIDDEN
    assert refusal(worker.request("OPTIONS", "/dashboard/main.js", headers=headers)) == FORBIDDEN
