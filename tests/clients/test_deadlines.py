"""Each stall here lasts until the test ends, so only a deadline lets the call return."""

import asyncio
import contextlib
import socket
import threading

import pytest

from banditd_client import AsyncClient, Client, NoAnswer, Unreachable


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(10)
        yield listener


def url(listener, scheme="http"):
    return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(("scheme", "error"), [("http", NoAnswer), ("https", Unreachable)])
def test_a_frozen_agent(connect, listener, scheme, error):
    client = connect(url(listener, scheme), timeout=0.2, max_connections=1)
    assert client.choose("e", unit=1, fallback="control", timeout=0.05).fallback
    with pytest.raises(error):
        client.choose("e")


@pytest.mark.parametrize("start", [b"X-Slow: ", b"Content-Length: 9999\r\n\r\n"])
def test_a_trickling_answer(connect, listener, start):
    returned, outlasted = threading.Event(), threading.Event()

    def trickle():
        with contextlib.suppress(OSError), listener.accept()[0] as peer:
            peer.sendall(b"HTTP/1.1 200 OK\r\n" + start)
            for _ in range(500):
                if returned.wait(0.01):
                    return
                peer.sendall(b"x")
            outlasted.set()

    thread = threading.Thread(target=trickle)
    thread.start()
    decision = connect(url(listener), timeout=0.2).choose("e", fallback="control")
    returned.set()
    thread.join()
    assert (decision.fallback, outlasted.is_set()) == (True, False)


def test_a_silent_name_server(connect, monkeypatch):
    returned = threading.Event()

    def look_up(*_, **__):
        returned.wait(5)
        raise socket.gaierror("gave up")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with pytest.raises(Unreachable, match="timed out"):
        connect("http://localhost", timeout=0.05).choose("e")
    returned.set()


def test_a_thread_waiting_for_a_connection(listener):
    with Client(url(listener), max_connections=1, timeout=10) as client:
        holder = threading.Thread(target=client.choose, args=["e"], kwargs={"fallback": "a"})
        holder.start()
        with listener.accept()[0], pytest.raises(Unreachable, match="free connection"):
            client.choose("e", timeout=0.05)
        holder.join()


def test_a_task_waits_for_a_connection_and_cancelling_frees_it(listener):
    async def scenario():
        async with AsyncClient(url(listener), max_connections=1, timeout=0.2) as client:
            holder = asyncio.create_task(client.choose("e", timeout=10))
            await asyncio.sleep(0)
            with pytest.raises(Unreachable):
                await client.choose("e")
            holder.cancel()
            with pytest.raises(NoAnswer):
                await client.choose("e")

    asyncio.run(scenario())
