"""A fake agent on loopback, which fails as outages.toml says."""

import contextlib
import http.client
import json
import socket
import struct
import threading

DECISION = {
    "decision_id": "d.d",
    "experiment": "e",
    "arm": "served",
    "payload": None,
    "propensity": 1.0,
    "expires_at": "2030-01-01T00:00:00Z",
    "repeat": False,
}
RESULTS = {
    "choose": DECISION,
    "rank": {"experiment": "e", "decisions": [DECISION | {"position": 1}]},
    "observe": {"experiment": "e", "arm": "served", "status": "recorded"},
    "experiments": {"name": "e", "arms": []},
}


class FaultyAgent:
    """Gives `answers` in turn, one to a connection, and then repeats the last.

    With none it refuses connections. "STATUS CODE" is an error of the agent's and "STATUS html" a
    proxy's page, and a Retry-After may follow either.
    """

    def __init__(self, answers):
        self.answers, self.requests = answers, 0
        self.listener = socket.socket()
        self.listener.bind(("127.0.0.1", 0))
        self.address = self.listener.getsockname()
        self.url = f"http://127.0.0.1:{self.address[1]}"
        self.peers = contextlib.ExitStack()
        self.threads = [threading.Thread(target=self._accept)]
        if answers:
            self.listener.listen()
        self.threads[0].start()

    def close(self):
        self._leave()
        self.threads[0].join()
        self.peers.close()
        for thread in self.threads:
            thread.join()
        self.listener.close()

    def _leave(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                peer = self.listener.accept()[0]
                self.peers.callback(_hang_up, peer)
                self.threads.append(threading.Thread(target=self._serve, args=[peer]))
                self.threads[-1].start()

    def _serve(self, peer):
        with peer, contextlib.suppress(OSError):
            if not peer.recv(1, socket.MSG_PEEK):  # Node may open one that it never uses
                return
            answer = self.answers[min(self.requests, len(self.answers) - 1)]
            self.requests += 1
            whole = b"" if answer == "reset unread" else _response(answer, *_request(peer))
            if answer == "reset and leave":
                self._leave()
            if answer.startswith("reset"):
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            elif answer != "hang":
                peer.sendall(whole[:-5] if answer in ("truncated", "stall") else whole)
            if answer in ("hang", "stall"):
                peer.recv(1)


def _hang_up(peer):
    with contextlib.suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)


def _request(peer):
    with peer.makefile("rb") as file:
        method, path, _ = file.readline().decode().split()
        return method, path, file.read(int(http.client.parse_headers(file)["Content-Length"] or 0))


def _response(answer, method, path, content):
    status, wait = "200", []
    result = RESULTS[path.split("/")[1]]
    if answer[0].isdigit():
        status, code, *wait = answer.split()
        error = json.dumps({"error": {"code": code, "message": "no"}})
        body = "<html><h1>Sorry</h1></html>" if code == "html" else error
    elif method == "DELETE" and answer == "ok":
        status, body = "204", ""
    elif path.endswith("/batch"):
        body = json.dumps({"results": [result for _ in json.loads(content)["requests"]]})
    else:
        body = json.dumps(result)
    head = [f"HTTP/1.1 {status} -", f"Content-Length: {len(body)}", "Connection: close"]
    head += [f"Location: {path}", 'ETag: "1"', *(f"Retry-After: {each}" for each in wait)]
    return "\r\n".join([*head, "", body]).encode()
