"""A loopback TCP proxy that loses replies after the server has acted, or holds all traffic up."""

import contextlib
import select
import socket
import socketserver
import threading

LONE_DONE = b"\r\n\x01"  # how lone.lua's reply starts when it has written


class Proxy(socketserver.ThreadingTCPServer):
    """`with Proxy(port) as proxy` forwards `proxy.port` to `port`, both on 127.0.0.1.

    A new `target` is for new connections alone, as a new DNS record is. `rewrites` maps bytes to
    others of the same length, in both directions.
    """

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = ("127.0.0.1", port)
        self.port = self.server_address[1]
        self.rewrites = {}
        self.closing = False
        self.dropped = 0
        self.partitioned = False
        self.late = []  # each request that was delivered after its client left, and the reply
        self._cut_at = None
        self._releasing = threading.Event()
        self._lock = threading.Lock()
        self.drop(times=0)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,)).start()
        return self

    def __exit__(self, *_):
        self.closing = True
        self._releasing.set()
        self.shutdown()
        self.server_close()

    def drop(self, request=b"", reply=b"", times=1):
        """Hang up in place of the next `times` replies where both sides hold the bytes given."""
        with self._lock:
            self._request, self._reply, self._times = request, reply, times

    def partition(self, request):
        """From the next request with these bytes, pass nothing on and close nothing."""
        self._releasing.clear()
        self._cut_at = request

    def heal(self):
        """Let traffic through. What was sent by clients that have left waits for `release`."""
        self.partitioned = False

    def release(self):
        self._releasing.set()

    def sees(self, request):
        with self._lock:
            if self._cut_at and self._cut_at in request:
                self.partitioned, self._cut_at = True, None

    def deliver_late(self, request, server):
        self._releasing.wait()
        if not self.closing:
            server.settimeout(10)
            server.sendall(request)
            server.shutdown(socket.SHUT_WR)
            self.late.append((request, b"".join(iter(lambda: server.recv(1 << 16), b""))))

    def loses(self, request, reply):
        with self._lock:
            lost = self._times > 0 and self._request in request and self._reply in reply
            self._times -= lost
            self.dropped += lost
            return lost


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(self.server.target) as server:
            for side in (self.request, server):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(self.request, server)

    def _relay(self, client, server):
        proxy, request, held, answered = self.server, b"", b"", False
        while not proxy.closing:
            if held and not proxy.partitioned:
                server.sendall(held)
                held = b""
            sides = [client] if proxy.partitioned else [client, server]
            for side in select.select(sides, [], [], 0.02)[0]:
                data = side.recv(1 << 16)
                if not data:
                    if held and side is client:
                        proxy.deliver_late(held, server)
                    return
                for old, new in proxy.rewrites.items():
                    data = data.replace(old, new)
                if side is client:
                    request, answered = data if answered else request + data, False
                    held += data
                    proxy.sees(data)
                elif proxy.loses(request, data):
                    return
                else:
                    answered = True
                    client.sendall(data)
