"""Stalled clients and the one-write answer, on real sockets. The sweep is called by hand."""

import asyncio
import contextlib
import json
import signal
import socket
from http.client import parse_headers
from unittest.mock import Mock

import httpx
import pytest
import uvicorn
import uvloop
from uvicorn.server import ServerState

from agent.http.body import MIB, read_body
from agent.http.connection import STALL_SECONDS, sweep
from agent.http.familiar import FamiliarConnection
from agent.http.front import Front
from agent.model.capacity import Capacity
from tests.processes import AgentProcess, wait_until

GET = b"GET / HTTP/1.1\r\n\r\n"
POST = b"POST %s HTTP/1.1\r\ncontent-length: 1000\r\n\r\n"


@contextlib.asynccontextmanager
async def connected():
    """A client's socket and the state of its server, which must end up holding nothing."""
    state, room, loop = ServerState(), Capacity(MIB), asyncio.get_running_loop()

    async def app(scope, receive, send):
        if scope["path"] != "/refused":
            await read_body(receive, None, MIB, room)
        if scope["path"] == "/slow":
            await receive()
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(16 * MIB * ("big" in str(scope)))})

    config = uvicorn.Config(app, log_config=None, ws="none", timeout_keep_alive=600)
    async with await loop.create_server(
        lambda: FamiliarConnection(config, state, {}), "127.0.0.1", 0
    ) as server:
        with socket.create_connection(server.sockets[0].getsockname(), 10) as client:
            await until(lambda: state.connections)
            yield client, state
        await until(lambda: not state.connections and not state.tasks)
    assert room.free == MIB


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.001)


@pytest.mark.parametrize(
    ("opening", "drip", "dropped"),
    [
        pytest.param(b"", b"", True, id="silent"),
        pytest.param(b"GET / HTTP/1.1\r\nx: ", b"a", True, id="trickles headers"),
        pytest.param(GET + b"GET /", b"a", True, id="trickles a second request"),
        pytest.param(GET, b"\r\n", True, id="trickles blank lines"),
        pytest.param(POST % b"/", b"a", True, id="trickles a body"),
        pytest.param(POST % b"/refused", b"a", True, id="trickles a refused body"),
        pytest.param(b"GET /big HTTP/1.1\r\n\r\n", b"", True, id="never reads"),
        pytest.param(GET, b"", False, id="idle"),
        pytest.param(GET, GET, False, id="busy"),
        pytest.param(b"GET /slow HTTP/1.1\r\n\r\n", b"", False, id="waits for the agent"),
    ],
)
def test_only_a_stalled_client_is_dropped(opening, drip, dropped):
    async def seconds_held():
        async with connected() as (client, state):
            client.sendall(opening)
            for second in range(2 * STALL_SECONDS):
                await asyncio.sleep(0.002)
                if not state.connections:
                    return second
                sweep(state)
                with contextlib.suppress(ConnectionError):
                    client.sendall(drip)
        return None

    assert uvloop.run(seconds_held()) == (pytest.approx(STALL_SECONDS, abs=4) if dropped else None)


@pytest.mark.parametrize(
    ("opening", "more"),
    [(b"GET / HTTP/1.1\r\nx: ", b"a" * 10_000), (b"GET /slow HTTP/1.1\r\n\r\n" + GET * 2000, b"")],
    ids=["headers", "pipeline"],
)
def test_endless_headers_and_pipelines_are_cut_off(opening, more):
    async def run():
        async with connected() as (client, state):
            client.sendall(opening)
            with contextlib.suppress(ConnectionError):
                for _ in range(10):
                    await asyncio.sleep(0.002)
                    client.sendall(more)
            await until(lambda: not state.connections)

    uvloop.run(run())


def test_sigterm_finishes_what_was_accepted(redis_url):
    choose = b'{"experiment": "draining"}'
    head = b"POST /choose HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: %d\r\n\r\n"
    with AgentProcess("--redis-url", redis_url, "--key-prefix", "draining") as agent:
        httpx.post(f"{agent.url}/experiments", json={"name": "draining", "arms": ["a"]})
        address = ("127.0.0.1", agent.port)

        def refuses_connections():
            with socket.socket() as probe:
                return probe.connect_ex(address) != 0

        with socket.create_connection(address, 10) as client, client.makefile("rb") as answer:
            client.sendall(head % len(choose))
            assert b" 100 " in client.recv(100)
            agent.process.send_signal(signal.SIGTERM)
            wait_until(refuses_connections)
            client.sendall(choose)
            text = answer.read()
        assert all(part in text for part in (b" 200 ", b"connection: close", b"decision_id"))
        assert agent.process.wait(30) == 0


@pytest.mark.parametrize(
    ("version_and_headers", "meanwhile", "taken"),
    [
        pytest.param(b"1.1", lambda _: None, True, id="plain"),
        pytest.param(b"1.0", lambda _: None, False, id="HTTP/1.0"),
        pytest.param(b"1.1\r\nconnection: close", lambda _: None, False, id="the last"),
        pytest.param(b"1.1", FamiliarConnection.shutdown, False, id="shutting down"),
        pytest.param(b"1.1", FamiliarConnection.pause_writing, False, id="not reading"),
        pytest.param(b"1.1", lambda c: c.connection_lost(None), False, id="gone"),
        pytest.param(
            b"1.1\r\n\r\nGET / HTTP/1.1",
            lambda c: c.connection_lost(None),
            False,
            id="gone from a pipeline",
        ),
    ],
)
def test_only_a_plain_answer_takes_one_write(version_and_headers, meanwhile, taken):
    state, running, results = ServerState(), [], []
    state.default_headers = [(b"date", b"today")]
    transport = Mock(**{"get_extra_info.return_value": None, "is_closing.return_value": False})

    async def app(scope, receive, send):
        (connection,) = running
        is_taken = connection.answer_in_one_write(b"{}")
        results.append((is_taken, [call.args[0] for call in transport.write.call_args_list]))

    async def run():
        connection = FamiliarConnection(uvicorn.Config(app, log_config=None, ws="none"), state, {})
        running.append(connection)
        connection.connection_made(transport)
        connection.data_received(b"GET / HTTP/%b\r\n\r\n" % version_and_headers)
        meanwhile(connection)
        await until(lambda: results)
        connection.resume_writing()
        await until(lambda: not state.tasks)

    uvloop.run(run())
    head = b"HTTP/1.1 200 OK\r\ndate: today\r\ncontent-type: application/json\r\n"
    assert results[0] == (taken, [head + b"content-length: 2\r\n\r\n{}"] if taken else [])


def test_a_connection_that_was_answered_plainly_is_closed_once_it_has_been_idle_long_enough():
    state = ServerState()
    state.default_headers = [(b"date", b"today")]
    transport = Mock(**{"get_extra_info.return_value": None, "is_closing.return_value": False})
    transport.get_write_buffer_size.return_value = 0

    async def app(scope, receive, send):
        (connection,) = state.connections
        assert connection.answer_in_one_write(b"{}")

    async def closes_after(seconds):
        for _ in range(seconds):
            sweep(state)
        return transport.close.called

    async def run():
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_keep_alive=40)
        connection = FamiliarConnection(config, state, {})
        connection.connection_made(transport)
        for _ in range(2):  # each request starts the wait again
            connection.data_received(GET)
            await until(lambda: not state.tasks)
            assert not await closes_after(39)
        assert await closes_after(2)
        assert not transport.abort.called

    uvloop.run(run())


@pytest.fixture(scope="module")
def shop():
    with AgentProcess("--memory", "--allow-origin", "https://shop.example") as agent:
        for name in "ab":
            httpx.post(f"{agent.url}/experiments", json={"name": name, "arms": ["caf\u00e9"]})
        yield agent


@contextlib.contextmanager
def talking_to(agent):
    address = ("127.0.0.1", agent.port)
    with socket.create_connection(address, 10) as client, client.makefile("rb") as answers:
        yield client.sendall, answers


def choosing(name, header=b"", version=b"1.1"):
    body = b'{"experiment": "%b"}' % name
    head = b"POST /choose HTTP/%b\r\n%bcontent-length: %d\r\n\r\n" % (version, header, len(body))
    return head + body


def next_answer(answers):
    status, headers = int(answers.readline().split()[1]), dict(parse_headers(answers))
    return status, headers, json.loads(answers.read(int(headers["content-length"])))


def test_a_pipeline_is_answered_in_order_whichever_way_each_answer_leaves(shop):
    browser = b"origin: https://shop.example\r\n"
    with talking_to(shop) as (send, answers):
        send(choosing(b"a") + choosing(b"c") + choosing(b"b", browser) + choosing(b"b"))
        statuses, headers, bodies = zip(*(next_answer(answers) for _ in range(4)), strict=True)
    assert statuses == (200, 404, 200, 200)
    assert [body.get("experiment") for body in bodies] == ["a", None, "b", "b"]
    assert headers[2]["access-control-allow-origin"] == "https://shop.example"
    assert list(headers[0]) == list(headers[1]) == list(headers[3])


@pytest.mark.parametrize("last", [(b"connection: close\r\n", b"1.1"), (b"", b"1.0")])
def test_the_last_request_is_answered_and_the_connection_closed(shop, last):
    with talking_to(shop) as (send, answers):
        send(choosing(b"a") + choosing(b"b", *last))
        assert "connection" not in next_answer(answers)[1]
        status, headers, body = next_answer(answers)
        assert (status, headers["connection"], body["experiment"]) == (200, "close", "b")
        assert answers.read() == b""


@pytest.mark.parametrize("cut", [-1, -20, -23, 10])
def test_a_request_may_come_in_pieces_and_be_followed_by_any_other(shop, cut):
    invalid = choosing(b"a").replace(b"experiment", b"expariment")
    with talking_to(shop) as (send, answers):
        for request, status in ((choosing(b"a"), 200), (invalid, 422), (choosing(b"c"), 404)):
            send(request[:cut])
            httpx.get(f"{shop.url}/healthz")  # by its answer, the agent has read the first part
            send(request[cut:] + invalid + choosing(b"b"))
            assert [next_answer(answers)[0] for _ in range(3)] == [status, 422, 200]


def test_a_client_that_waits_to_send_its_body_keeps_its_connection(shop):
    head, blank, body = choosing(b"a", b"expect: 100-continue\r\n").partition(b"\r\n\r\n")
    with talking_to(shop) as (send, answers):
        for _ in range(2):
            send(head + blank)
            assert answers.readline() + answers.readline() == b"HTTP/1.1 100 Continue" + blank
            send(body)
            assert next_answer(answers)[2]["arm"] == "caf\u00e9"


def test_a_length_may_have_any_number_of_leading_zeros(shop):
    with talking_to(shop) as (send, answers):
        send(choosing(b"a").replace(b"length: ", b"length: " + b"0" * 5000))
        assert next_answer(answers)[0] == 200


@pytest.mark.parametrize("body_comes_later", [False, True])
def test_an_offer_to_upgrade_is_declined_and_the_request_served(shop, body_comes_later):
    upgrade = b"connection: Upgrade, HTTP2-Settings\r\nupgrade: h2c\r\n"
    requests = choosing(b"a", upgrade) + choosing(b"b", upgrade) + choosing(b"a")
    cut = requests.index(b"{") if body_comes_later else 0
    with talking_to(shop) as (send, answers):
        send(requests[:cut])
        httpx.get(f"{shop.url}/healthz")  # by its answer, the agent has read the first part
        send(requests[cut:])
        served = [next_answer(answers) for _ in range(3)]
    assert [(status, body["experiment"]) for status, _, body in served] == [(200, n) for n in "aba"]


@pytest.mark.parametrize("step", ["parse", "serve", "answer"])
def test_a_bug_on_the_short_way_is_logged_and_answered_with_a_500(step, caplog):
    state = ServerState()
    state.default_headers = [(b"date", b"today")]
    transport = Mock(**{"get_extra_info.return_value": None, "is_closing.return_value": False})

    async def choose(requests):
        return [{}]

    front = Front(Mock(), Mock(choose=choose), Mock(), Mock())
    setattr(front._hot["/choose"], step, Mock(side_effect=KeyError("a bug")))

    async def run():
        config = uvicorn.Config(front, log_config=None, ws="none", proxy_headers=False)
        connection = FamiliarConnection(config, state, {})
        connection.connection_made(transport)
        connection.data_received(choosing(b"a"))
        await until(lambda: transport.write.called and not state.tasks)

    uvloop.run(run())
    written = b"".join(call.args[0] for call in transport.write.call_args_list)
    assert written.startswith(b"HTTP/1.1 500 ")
    assert b"internal_error" in written
    assert "KeyError: 'a bug'" in caplog.text


def test_a_shutdown_waits_for_a_request_on_the_short_way_whose_client_has_left():
    state, transport = ServerState(), Mock(**{"get_extra_info.return_value": None})

    async def run():
        stored = asyncio.get_running_loop().create_future()
        front = Front(Mock(), Mock(choose=lambda _: stored), Mock(), Mock())
        config = uvicorn.Config(front, log_config=None, ws="none", proxy_headers=False)
        connection = FamiliarConnection(config, state, {})
        connection.connection_made(transport)
        connection.data_received(choosing(b"a"))
        connection.connection_lost(None)
        await asyncio.sleep(0)
        assert not state.connections
        assert state.tasks  # these two are all that uvicorn waits for
        stored.set_result([{}])
        await until(lambda: not state.tasks)

    uvloop.run(run())
