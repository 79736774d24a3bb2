"""A one-page shop that lets banditd pick its headline. The page reports its own click."""

import contextlib
import html
import logging
import os
import re
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

from banditd_client import BanditdError, Client

AGENT = os.environ.get("BANDITD_URL", "http://127.0.0.1:8000").rstrip("/")
PORT = int(os.environ.get("PORT", "8080"))
PAGE = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
PLAIN_HEADLINE = "Loose-leaf tea"
VISITOR_COOKIE = re.compile(r"(?:^|; *)visitor=([0-9a-f]{32})(?:;|$)")

bandit = Client(AGENT, key=os.environ.get("BANDITD_KEY"), timeout=1.0)


def render(visitor: str) -> str:
    decision = bandit.choose(
        "shop-headline", unit=visitor, fallback="plain", fallback_on="any_error"
    )
    headline, decision_id = PLAIN_HEADLINE, ""
    if isinstance(decision.payload, str) and decision.payload.strip():
        headline, decision_id = decision.payload, decision.decision_id
    elif not decision.fallback:
        # This arm is not shown, so neither a click nor its absence may count for it.
        logging.warning("the arm %r has no headline as its payload", decision.arm)
        with contextlib.suppress(BanditdError):
            bandit.cancel(decision)
    return PAGE.substitute(
        headline=html.escape(headline),
        decision_id=html.escape(decision_id),
        agent=html.escape(AGENT),
    )


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        # A request for the favicon must not count as a visit.
        if self.path.partition("?")[0] != "/":
            self.send_error(404)
            return
        cookie = VISITOR_COOKIE.search(self.headers.get("Cookie", ""))
        visitor = cookie[1] if cookie else secrets.token_hex(16)
        page = render(visitor).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")  # the page holds one visitor's decision
        self.send_header("Set-Cookie", f"visitor={visitor}; HttpOnly; SameSite=Lax")
        self.end_headers()
        self.wfile.write(page)


if __name__ == "__main__":
    with bandit, ThreadingHTTPServer(("127.0.0.1", PORT), Shop) as server:
        print(f"The shop is listening on http://127.0.0.1:{PORT}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()
