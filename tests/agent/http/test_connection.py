"""Clients that stall, on real sockets. The sweep is called by hand in place of the seconds."""

import asyncio
import contextlib
import signal
import socket

import httpx
import pytest
import uvicorn
import uvloop
from uvicorn.server import ServerState

from agent.allowance import Allowance
from agent.http.body import MIB, read_body
from agent.http.connection import STALL_SECONDS, Connection, sweep
from tests.processes import AgentProcess, wait_until

GET = b"GET / HTTP/1.1\r\n\r\n"
POST = b"POST %s HTTP/1.1\r\ncontent-length: 1000\r\n\r\n"


@contextlib.asynccontextmanager
async def connected():
    """A client's socket and the state of its server, which must end up holding nothing."""
    state, room, loop = ServerState(), Allowance(MIB), asyncio.get_running_loop()

    async def app(scope, receive, send):
        if scope["path"] != "/refused":
            await read_body(receive, None, MIB, room)
        if scope["path"] == "/slow":
            await receive()
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(16 * MIB * ("big" in str(scope)))})

    config = uvicorn.Config(app, log_config=None, ws="none", timeout_keep_alive=600)
    async with await loop.create_server(
        lambda: Connection(config, state, {}), "127.0.0.1", 0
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
