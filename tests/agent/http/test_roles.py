"""Every route that the app has, against every role."""

from fastapi.routing import iter_route_contexts

KEYS = {"admin_key": "admin", "app_key": "app", "read_key": "read"}
ROLES = {
    "anyone": [
        *(
            f"{method} {path}"
            for method in ("GET", "HEAD")
            for path in ("/", "/dashboard/{name}", "/healthz", "/readyz", "/openapi.json", "/docs")
        ),
        "GET /docs/openapi.json",
        "HEAD /docs/openapi.json",
    ],
    "app": [
        "POST /choose",
        "POST /choose/batch",
        "POST /rank",
        "POST /rank/batch",
        "POST /observe",
        "POST /observe/batch",
        "POST /ofrep/v1/evaluate/flags/{name}",
    ],
    "read": [
        "GET /experiments",
        "GET /experiments/{name}",
        "GET /experiments/{name}/history",
        "GET /experiments/{name}/log",
        "GET /experiments/{name}/events",
        "GET /experiments/{name}/segments",
        "POST /experiments/{name}/explain",
        "GET /metrics",
        "GET /policies",
        "GET /role",
        "GET /warnings",
        "POST /plan",
    ],
    "admin": [
        "POST /experiments",
        "PATCH /experiments/{name}",
        "DELETE /experiments/{name}",
        "GET /backup",
        *(f"{method} /backup/{{name}}/copies/{{token}}" for method in ("PUT", "GET", "DELETE")),
        *(f"{method} /backup/{{name}}/stages/{{token}}" for method in ("PUT", "POST", "DELETE")),
        "POST /backup/{name}/stages/{token}/publish",
    ],
}


def routes(app):
    return {f"{method} {r.path}" for r in iter_route_contexts(app.routes) for method in r.methods}


def test_every_route_admits_its_role_and_the_admin_and_no_one_else(redis_rig):
    worker = redis_rig.worker(**KEYS)
    needs = {route: role for role in ROLES for route in ROLES[role]}
    assert routes(worker.app._rest) == set(needs)
    for route, role in needs.items():
        method, path = route.format(name="absent", token="0" * 32).split()
        for key in ("admin", "app", "read", "wrong", None):
            status = worker.request(
                method, path, {}, headers={"X-API-Key": key} if key else {}
            ).status_code
            if role == "anyone" or key in (role, "admin"):
                assert status in (200, 204, 400, 404, 422), (route, key)
            else:
                assert status == (403 if key in KEYS.values() else 401), (route, key)


def test_an_allowed_page_may_read_the_headers_of_a_log(redis_rig):
    redis_rig.create()
    origin = "https://shop.example"
    worker = redis_rig.worker(allow_origin=origin)
    headers = worker.get("/experiments/test/log", headers={"Origin": origin}).headers
    sent = {name for name in headers if name.startswith("log-")}
    assert sent
    assert set(headers["access-control-expose-headers"].split(", ")) == sent | {"retry-after"}
