"""A webhook's receiver on loopback, which checks signatures with the reference library."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests alone").decode()


class Receiver:
    """`answer` gives the status for each event, and may take its time."""

    def __init__(self, answer=lambda event: 204):
        self.answer, self.posts, self.taken = answer, [], {}
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers["content-length"])
                if len(content := self.rfile.read(length)) < length:
                    return  # its sender was killed
                event = Webhook(SECRET).verify(content, dict(self.headers))
                assert self.headers["webhook-id"] == event["id"]
                receiver.posts.append(event)
                status = receiver.answer(event)
                if status < 300:
                    receiver.taken[event["id"]] = event
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hooks/private"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
