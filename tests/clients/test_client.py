"""The client against a scripted server, for answers that a healthy agent never gives."""

import asyncio
import json
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import banditd_client
from banditd_client import ApiError, Choose, Client, NoAnswer, Observe, Unreachable
from banditd_client.errors import BY_CODE
from tests.processes import free_port

DECISION = {
    "decision_id": "d",
    "experiment": "e",
    "arm": "a",
    "payload": None,
    "propensity": 0.5,
    "expires_at": "2027-01-02T10:00:00Z",
    "repeat": False,
}
OBSERVATION = {"experiment": "e", "arm": "a", "status": "recorded"}
HANG_UP = None


def refusal(code):
    return {"error": {"code": code, "message": "why"}}


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, body and json.loads(body), self.headers))
        if (step := self.server.script.pop(0)) is HANG_UP:
            return
        status, document = step
        self.send_response(status)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(document if isinstance(document, bytes) else json.dumps(document).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.script = [], []
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def pauses(monkeypatch):
    pauses = []

    async def pause(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("banditd_client.client.time", SimpleNamespace(sleep=pauses.append))
    loop = SimpleNamespace(**vars(asyncio) | {"sleep": pause})
    monkeypatch.setattr("banditd_client.client.asyncio", loop)
    return pauses


@pytest.fixture
def client(server, pauses, connect):
    return connect(f"http://127.0.0.1:{server.server_port}", key="secret\n", timeout=30)


def test_unknown_fields_and_statuses_are_tolerated(server, client):
    server.script = [(200, DECISION | {"new": 1}), (200, OBSERVATION | {"status": "new", "x": 1})]
    assert client.choose("e").expires_at.timestamp() == 1_798_884_000
    assert client.observe("d", False).status == "new"
    _, body, headers = server.seen[1]
    assert body == {"decision_id": "d", "reward": False}
    assert headers["Authorization"] == "Bearer secret"


def test_each_code_has_its_exception_and_a_new_code_the_base(server, client):
    for code in [*BY_CODE, "brand_new"]:
        server.script = [(409, refusal(code))]
        with pytest.raises(ApiError) as caught:
            client.choose("e")
        error = pickle.loads(pickle.dumps(caught.value))
        assert type(error) is getattr(banditd_client, code.title().replace("_", ""), ApiError)
        assert (error.code, error.message, error.status) == (code, "why", 409)


@pytest.mark.parametrize("fault", [HANG_UP, (503, refusal("overloaded")), (502, b"<html>")])
def test_only_what_is_safe_is_resent(server, client, fault):
    for unsafe in [
        lambda: client.choose("e"),
        lambda: client.choose_batch([Choose("e")]),
        lambda: client.create_experiment("e", ["a"]),
        lambda: client.update_experiment("e", policy="ucb1"),
        lambda: client.delete_experiment("e"),
    ]:
        server.script = [fault, (200, DECISION)]
        with pytest.raises((NoAnswer, ApiError)):
            unsafe()
        assert server.script == [(200, DECISION)]
    server.script = [fault, fault, (200, OBSERVATION)]
    assert client.observe("d", 1).status == "recorded"
    server.script = [fault, fault, (200, DECISION)]
    assert client.choose("e", unit=0).arm == "a"


def test_retries_are_bounded_and_obey_retry_after(server, client, pauses):
    server.script = [(503, refusal("store_unavailable"))] * 4
    with pytest.raises(banditd_client.StoreUnavailable):
        client.observe_batch([Observe("d", 1)])
    assert (len(server.seen), pauses) == (3, [1, 1])


def test_a_choose_that_never_left_is_retried_and_hides_the_password(pauses):
    url = f"http://me:hunter2@127.0.0.1:{free_port()}"
    with Client(url, timeout=30) as client, pytest.raises(Unreachable) as caught:
        client.choose("e")
    assert len(pauses) == 2
    assert "hunter2" not in str(caught.value)


def test_listing_follows_the_cursor(server, client):
    server.script = [
        (200, {"experiments": [{"name": "a"}], "next_cursor": "x&y"}),
        (200, {"experiments": [{"name": "b"}], "next_cursor": None}),
    ]
    assert [each["name"] for each in client.list_experiments("p")] == ["a", "b"]
    assert server.seen[1][0] == "/experiments?prefix=p&cursor=x%26y"


@pytest.mark.parametrize("name", ["", ".", "..", "a/log"])
def test_a_name_cannot_reach_another_route(server, client, name):
    with pytest.raises(banditd_client.UnknownExperiment):
        client.delete_experiment(name)
    assert server.seen == []


def test_a_retry_after_past_the_deadline_ends_the_call(server, client, pauses):
    server.script = [(503, refusal("overloaded"))]
    assert client.choose("e", unit=1, fallback="control", timeout=0.9).fallback
    assert pauses == []


@pytest.mark.parametrize("fault", [HANG_UP, (500, refusal("new")), (502, b"<"), (429, b"")])
def test_an_outage_gives_a_logged_fallback_that_teaches_nothing(server, client, caplog, fault):
    server.script = [fault]
    decision = client.choose("e", fallback="control", fallback_payload=7)
    assert (decision.arm, decision.payload, decision.fallback) == ("control", 7, True)
    assert "fallback 'control' for experiment 'e'" in caplog.text
    stored = decision.decision_id
    answers = [client.observe(decision, 1), client.observe(stored, 1), client.cancel(stored)]
    answers += client.observe_batch([Observe(stored, 1)])
    assert ([each.status for each in answers], len(server.seen)) == (["ignored"] * 4, 1)

    server.script = [(200, {"results": [OBSERVATION]})]
    mixed = client.observe_batch([Observe(stored, 1), Observe("d", 0), Observe(decision, 1)])
    assert [each.status for each in mixed] == ["ignored", "recorded", "ignored"]
    assert server.seen[1][1] == {"requests": [{"decision_id": "d", "reward": 0}]}


def test_a_mistake_raises_despite_a_fallback(server, client):
    server.script = [(404, refusal("unknown_experiment")), (404, b"<html>")]
    for error in [banditd_client.UnknownExperiment, banditd_client.UnexpectedAnswer]:
        with pytest.raises(error):
            client.choose("e", unit=1, fallback="control")
    with pytest.raises(TypeError, match="not one string"):
        client.choose("e", eligible="ab", fallback="control")


def test_a_batch_falls_back_by_item_and_whole(server, client):
    items = [Choose("e", fallback="control")] * 3
    results = [DECISION, refusal("store_unavailable"), refusal("unknown_experiment")]
    server.script = [(200, {"results": results}), HANG_UP, HANG_UP]
    real, fallback, mistake = client.choose_batch(items)
    assert (real.arm, fallback.arm, mistake.code) == ("a", "control", "unknown_experiment")
    assert [each.fallback for each in client.choose_batch(items)] == [True] * 3
    with pytest.raises(NoAnswer):
        client.choose_batch([*items, Choose("e")])
