import json

import pytest

from tests.agent.rig import body, outcome, refusal, report

SHOP = "https://shop.example"
UNAUTHORIZED = (401, "unauthorized")
INVALID = (422, "invalid_request")


@pytest.fixture
def rig(redis_rig):
    redis_rig.create(public_observe=True)
    redis_rig.create("private")
    return redis_rig


@pytest.fixture
def guarded(rig):
    return rig.worker(admin_key="admin", app_key="app", read_key="read", allow_origin=SHOP)


@pytest.mark.parametrize("content_type", ["text/plain;charset=UTF-8", "application/json"])
def test_a_page_reports_its_click_as_send_beacon_does(rig, guarded, content_type):
    asking = {"origin": SHOP, "access-control-request-headers": "content-type"}
    preflight = guarded.request("OPTIONS", "/observe", headers=asking)
    assert "content-type" in preflight.headers["access-control-allow-headers"]
    headers = {"origin": SHOP, "content-type": content_type}
    response = guarded.post("/observe", content=json.dumps(report(rig.choose())), headers=headers)
    assert body(response)["status"] == "recorded"
    for answer in (preflight, response):
        assert answer.headers["access-control-allow-origin"] == SHOP
        assert answer.headers["access-control-allow-credentials"] == "true"
    assert rig.totals() == {"decisions": 1, "successes": 1}


def test_nothing_else_is_opened(rig, guarded):
    public, private = rig.choose(unit="u"), rig.choose("private")
    elsewhere = public["decision_id"].replace("test", "nope", 1)
    before = rig.dump()
    for request in [
        report(private),
        report(elsewhere),
        report("made up"),
        {"experiment": "test", "unit": "u", "reward": 1},
        {"decision_id": 7, "reward": 1},
        {},
        [],
    ]:
        for path, document in [("/observe", request), ("/observe/batch", {"requests": [request]})]:
            response = guarded.post(path, document)
            assert refusal(response) == UNAUTHORIZED
            assert response.headers["www-authenticate"] == "Bearer"
    for content in (b"", b"{", b'{"requests": []}', b'{"requests": 1}'):
        for path in ("/observe", "/observe/batch"):
            assert refusal(guarded.post(path, content=content)) == UNAUTHORIZED
    assert refusal(guarded.post("/choose", {"experiment": "test"})) == UNAUTHORIZED
    assert refusal(guarded.get("/observe")) == UNAUTHORIZED
    for headers, expected in [
        ({"x-api-key": "wrong"}, UNAUTHORIZED),
        ({"x-api-key": "read"}, (403, "forbidden")),
        ({"origin": "https://other.example"}, (403, "forbidden")),
    ]:
        assert refusal(guarded.post("/observe", report(public), headers=headers)) == expected
    assert rig.dump() == before


def test_a_mistake_beside_an_id_is_explained(rig, guarded):
    decision = rig.choose()
    response = guarded.post("/observe", report(decision, 0.5))
    assert refusal(response) == INVALID
    assert response.json()["error"]["message"].startswith("reward")
    too_many = {"requests": [report(decision)] * 1001}
    assert refusal(guarded.post("/observe/batch", too_many)) == INVALID


def test_a_batch_is_judged_item_by_item(rig, guarded):
    requests = [report(rig.choose("private")), report(rig.choose()), 7, report(rig.choose(), 2)]
    results = body(guarded.post("/observe/batch", {"requests": requests}))["results"]
    assert list(map(outcome, results)) == ["unauthorized", "recorded", "unauthorized", INVALID[1]]
    assert rig.totals("private") == {"decisions": 1, "pending": 1}


def test_every_worker_follows_the_setting_at_once(rig, guarded):
    first, second = rig.choose_many(2)
    guarded.observe(first)
    rig.update(public_observe=False)
    assert refusal(guarded.post("/observe", report(second))) == UNAUTHORIZED
    rig.update(public_observe=True)
    assert guarded.observe(second)["status"] == "recorded"
