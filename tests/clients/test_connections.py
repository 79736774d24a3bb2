"""TLS, proxies, several addresses and spent connections, for each way of waiting."""

import asyncio
import contextlib
import functools
import json
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import uvloop

from banditd_client import AsyncClient, Client, NoAnswer, Unreachable
from tests.clients.conftest import Awaited
from tests.processes import Certificate, free_port


@pytest.fixture(params=["blocking", "asyncio", "uvloop"])
def connect(request):
    with contextlib.ExitStack() as stack:

        def connect(url, **options):
            options = {"timeout": 10, "retries": 0} | options
            if request.param == "blocking":
                return stack.enter_context(Client(url, **options))
            loop = uvloop.new_event_loop if request.param == "uvloop" else None
            runner = stack.enter_context(asyncio.Runner(loop_factory=loop))
            client = Awaited(AsyncClient(url, **options), runner)
            stack.callback(client.aclose)
            return client

        yield connect


class Echo(BaseHTTPRequestHandler):
    """Gives an observe's id back as its arm, and is a proxy to itself."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        self.server.peers.append(self.request)
        super().setup()

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"experiment": "e", "arm": asked["decision_id"], "status": "recorded"})
        self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        self.server.after_answer(self.request)

    def do_CONNECT(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with self.server.tls.wrap_socket(self.request, server_side=True) as tunnel:
            Echo(tunnel, self.client_address, self.server)
        self.close_connection = True


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def serve(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", certificate.file)
    with contextlib.ExitStack() as stack:

        def serve(scheme):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Echo))
            server.peers, server.url = [], f"{scheme}://127.0.0.1:{server.server_port}"
            server.after_answer = lambda _: None
            server.handle_error = lambda *_: None  # clients hang up on purpose
            server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.tls.load_cert_chain(certificate.file, certificate.key)
            if scheme == "https":
                server.socket = server.tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.005]).start()
            stack.callback(server.shutdown)
            return server

        yield serve


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_small_and_large_messages_share_one_connection(connect, serve, scheme):
    server = serve(scheme)
    client = connect(server.url)
    for text in ("a", "b" * 3_000_000, "c"):
        assert client.observe(text, 1).arm == text
    assert len(server.peers) == 1


def test_an_untrusted_certificate_or_another_name_is_refused(connect, serve, monkeypatch):
    url = serve("https").url
    with pytest.raises(Unreachable, match="Hostname mismatch"):
        connect(url.replace("127.0.0.1", "localhost")).observe("a", 1)
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Unreachable, match=r"self.signed"):
        connect(url).observe("a", 1)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_through_a_proxy(connect, serve, monkeypatch, scheme):
    monkeypatch.setattr("banditd_client.endpoint.LOOPBACK", ())
    monkeypatch.setenv(f"{scheme}_proxy", serve("http").url)
    monkeypatch.setenv("no_proxy", "")
    assert connect(f"{scheme}://127.0.0.1:{free_port()}").observe("a", 1).arm == "a"


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("farewell", [b"", b"HTTP/1.1 408 Timeout\r\n\r\n"], ids=["end", "408"])
@pytest.mark.parametrize("loop_runs", [False, True])
def test_a_spent_connection_is_not_used(connect, serve, scheme, farewell, loop_runs):
    server, step = serve(scheme), threading.Barrier(2, timeout=10)

    def leave(peer):
        server.after_answer = lambda _: None
        step.wait()
        if farewell:
            peer.sendall(farewell)
        else:
            socket.socket.shutdown(peer, socket.SHUT_WR)
        step.wait()

    server.after_answer = leave
    client = connect(server.url)
    client.observe("a", 1)
    step.wait()
    step.wait()
    if loop_runs and isinstance(client, Awaited):
        client.runner.run(asyncio.sleep(0.01))
    assert client.observe("b", 1).arm == "b"
    assert len(server.peers) == 2


@pytest.mark.parametrize("first", ["refuses", "is silent"])
def test_the_next_address_is_tried(connect, serve, monkeypatch, first):
    port = serve("http").server_port
    found = [(0, 0, 0, "", (address, 0)) for address in ("127.0.0.2", "127.0.0.1")]
    real = socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *args, **options: (
            found if host == "localhost" else real(host, *args, **options)
        ),
    )
    with contextlib.ExitStack() as stack:
        if first == "is silent":
            if sys.platform != "linux":
                pytest.skip("needs a second loopback address")
            full = stack.enter_context(socket.create_server(("127.0.0.2", port), backlog=0))
            stack.enter_context(socket.create_connection(full.getsockname()))
        assert connect(f"http://localhost:{port}", timeout=3).observe("a", 1).arm == "a"


@pytest.mark.parametrize(("scheme", "error"), [("http", NoAnswer), ("https", Unreachable)])
def test_a_call_that_runs_out_of_time_hangs_up(connect, scheme, error):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = connect(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}", timeout=0.3)
        with pytest.raises(error, match="timed out"):
            client.observe("a", 1)
        with listener.accept()[0] as peer:
            peer.settimeout(10)
            assert b"".join(iter(functools.partial(peer.recv, 4096), b""))


def test_a_hang_up_in_the_handshake_is_no_timeout(connect):
    def hang_up():
        with listener.accept()[0] as peer:
            peer.recv(65_536)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up).start()
        with pytest.raises(Unreachable, match=r"closed|EOF"):
            connect(f"https://127.0.0.1:{listener.getsockname()[1]}").observe("a", 1)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
def test_cancelling_at_any_turn_of_the_loop_spoils_no_later_call(serve, scheme, run):
    async def scenario():
        async with AsyncClient(serve(scheme).url, max_connections=1, timeout=10, retries=0) as one:
            for turns in range(30):
                for _ in ("on a used connection", "on a new one"):
                    call = asyncio.create_task(one.observe("cancelled", 1))
                    for _ in range(turns):
                        await asyncio.sleep(0)
                    call.cancel()
                    await asyncio.wait([call])
                assert (await one.observe(str(turns), 1)).arm == str(turns)

    run(scenario())


def test_a_call_searches_for_no_module(connect, serve, monkeypatch):
    client = connect(serve("http").url)
    client.observe("a", 1)
    sought = []
    finder = SimpleNamespace(find_spec=lambda name, *_: sought.append(name))
    monkeypatch.setattr(sys, "meta_path", [finder, *sys.meta_path])
    client.observe("b", 1)
    assert sought == []
