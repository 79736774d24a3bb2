"""Where the agent is and how to address it, in httpcore's terms."""

import base64
import contextlib
import ssl
import time
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpcore

from banditd_client.core import Request, Response
from banditd_client.errors import NoAnswer, Unreachable

# Servers commonly hang up on a connection after 5 idle seconds, perhaps as a request leaves.
KEEPALIVE_SECONDS = 4.0
LOOPBACK = ("127.0.0.1", "::1", "localhost")

NETWORK_ERRORS = (
    OSError,
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.TimeoutException,
)


class Endpoint:
    def __init__(self, url: str, key: str | None) -> None:
        parts, host = _split(url)
        self.address = f"{parts.scheme}://{host}"  # no password in messages
        self._base = self.address + quote(parts.path.rstrip("/"), safe="/%")
        self._headers = {
            "Host": host,
            "Content-Type": "application/json",
            "User-Agent": "banditd-client",
        }
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):
                raise ValueError("the key must be printable ASCII")
            self._headers["Authorization"] = f"Bearer {key}"
        if login := _login(parts):  # for a proxy in front, which takes this header
            self._headers["Authorization"] = f"Basic {base64.b64encode(b':'.join(login)).decode()}"
            if key:
                self._headers["X-API-Key"] = key
        self.connection_options: dict[str, Any] = {
            # Loading certificates is slow, so it is done here and not within a deadline.
            "ssl_context": _tls() if parts.scheme == "https" else None,
            "proxy": _proxy(parts),
            "keepalive_expiry": KEEPALIVE_SECONDS,
        }

    def arguments(self, request: Request) -> dict[str, Any]:
        condition = {} if request.if_match is None else {"If-Match": request.if_match}
        return {
            "method": request.method,
            "url": self._base + request.path,
            "headers": self._headers | condition,
            "content": request.content,
        }

    def failure(self, cause: Exception, sent: bool) -> Unreachable | NoAnswer:
        reason = str(cause) or "timed out"
        error = (
            NoAnswer(f"no answer from the agent at {self.address}: {reason}")
            if sent
            else Unreachable(f"cannot reach the agent at {self.address}: {reason}")
        )
        error.__cause__ = cause
        return error


def answer(response: httpcore.Response) -> Response:
    headers = {name.lower(): value for name, value in response.headers}
    wait = headers.get(b"retry-after", b"").decode("latin-1")
    return Response(response.status, _seconds(wait) if wait else None, response.content, headers)


def _seconds(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


def _split(url: str) -> tuple[SplitResult, str]:
    """The URL's parts, and its host and port in ASCII."""
    remedy = "the agent's URL must look like http://127.0.0.1:8000"
    try:
        parts = urlsplit(url.strip())
        name = (parts.hostname or "").encode("idna").decode()
        port = "" if parts.port is None else f":{parts.port}"
    except ValueError as cause:
        raise ValueError(f"{remedy}: {cause}") from cause
    if parts.scheme not in ("http", "https") or not name or not name.isprintable() or " " in name:
        raise ValueError(remedy)
    return parts, (f"[{name}]" if ":" in name else name) + port


def _login(parts: SplitResult) -> tuple[bytes, bytes] | None:
    if parts.username is None:
        return None
    return unquote(parts.username).encode(), unquote(parts.password or "").encode()


def _tls() -> ssl.SSLContext:
    context = httpcore.default_ssl_context()
    context.load_default_certs()  # the system's, and SSL_CERT_FILE, for a private authority
    return context


def _proxy(agent: SplitResult) -> httpcore.Proxy | None:
    url = getproxies().get(agent.scheme)
    # A proxy from the environment cannot reach this machine's loopback.
    if not url or agent.hostname in LOOPBACK or proxy_bypass(agent.netloc.rpartition("@")[2]):
        return None
    url = url if "://" in url else f"http://{url}"
    return httpcore.Proxy(url, auth=_login(urlsplit(url)))
