"""The client against a scripted server, for answers that a healthy agent never gives."""

import asyncio
import json
import pickle
import threading
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import MappingProxyType, SimpleNamespace
from uuid import UUID

import numpy as np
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


def test_events_follow_the_cursor_and_a_page_that_is_asked_again_counts_once(server, client):
    server.script = [
        (200, {"events": [{"id": "2"}], "next_cursor": "2"}),
        HANG_UP,
        (200, {"events": [{"id": "3"}], "next_cursor": None}),
    ]
    assert client.events("e", cursor="1&") == [{"id": "2"}, {"id": "3"}]
    assert [path for path, *_ in server.seen] == [
        f"/experiments/e/events?cursor={cursor}" for cursor in ("1%26", 2, 2)
    ]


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


class NAType:
    """As pandas's, it is neither equal nor unequal to anything."""

    def __bool__(self):
        raise TypeError("ambiguous")


def test_a_context_is_sent_as_plain_json(server, client):
    cases = [
        *[(each, each) for each in ["DE", "", "nan", 0, 2**70, False, 42.5, 1e300, None]],
        (np.str_("DE"), "DE"),
        (np.True_, True),
        (np.uint8(3), 3),
        (np.float32(0.1), 0.1),
        (Decimal("19.99"), 19.99),
        (np.float64(3.0), 3),
        (np.array(7), 7),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        *[(each, None) for each in [float("nan"), np.float32("nan"), Decimal("NaN"), NAType()]],
        (float("-inf"), "-inf"),
        ((0.5, 2), [0.5, 2]),
        (np.array([0.5, -1], dtype=np.float16), [0.5, -1.0]),
        (list(np.float32([0.5, 0.25])), [0.5, 0.25]),
        (np.array([0.5, np.nan, np.inf]), [0.5, None, "inf"]),
    ]
    given, sent = ({f"f{n}": case[side] for n, case in enumerate(cases)} for side in (0, 1))
    server.script = [(200, DECISION), (200, {"results": [DECISION]}), (200, {"arms": []})]
    client.choose("e", context=given)
    client.choose_batch([Choose("e", context=MappingProxyType(given))])
    client.explain("e", given)
    single, batch, explained = (body for _, body, _ in server.seen)
    for body in (single, batch["requests"][0], explained):
        assert json.dumps(body["context"]) == json.dumps(sent)  # to Python, 1 == 1.0 == True


def test_without_a_context_the_request_suits_an_older_agent(server, client):
    server.script = [(200, DECISION)]
    client.choose("e")
    assert server.seen[0][1] == {"experiment": "e"}


def test_an_unusable_context_is_named_and_falls_back_only_on_any_error(server, client):
    times = [datetime.now(UTC), np.datetime64(1, "ns"), np.timedelta64(1, "s")]
    for value in [*times, b"DE", {1}, [object()]]:
        with pytest.raises(TypeError, match=r"context\.when must be a string, a number"):
            client.choose("e", context={"when": value}, fallback="control")
    with pytest.raises(TypeError, match=r"context must be a dict .* not ndarray"):
        client.choose("e", context=np.zeros(3))
    server.script = [(200, {"results": [DECISION]}), HANG_UP]
    lenient = Choose("e", context={"x": object()}, fallback="control", fallback_on="any_error")
    answers = client.choose_batch([lenient, Choose("e", context={"x": 1})])
    assert [each.arm for each in answers] == ["control", "a"]
    assert client.choose("e", context={"x": np.zeros(2)}, fallback="control").fallback
