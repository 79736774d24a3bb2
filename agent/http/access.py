"""Who may call what: keys and their roles, and the checks that keep other sites' pages out."""

import hashlib
import ipaddress
import re
from collections.abc import Mapping, Sequence
from enum import Flag, auto
from functools import lru_cache
from urllib.parse import urlsplit

from agent.http import dashboard, docs, log, ofrep
from agent.http.proxy_signs import ProxySigns
from agent.model.errors import ApiError

Headers = list[tuple[bytes, bytes]]

PUBLIC_PATHS = frozenset({"/", "/healthz", "/readyz", "/openapi.json", "/docs", docs.SCHEMA})
OBSERVE_PATHS = frozenset({"/observe", "/observe/batch"})
APP_PATHS = OBSERVE_PATHS | {"/choose", "/choose/batch", "/rank", "/rank/batch"}
_EXPLAIN = re.compile("/experiments/[^/]+/explain")
EXPOSED = ", ".join(["Retry-After", *log.HEADERS]).lower().encode()
PREFLIGHT: Headers = [
    (b"access-control-allow-methods", b"GET, POST, PATCH, DELETE"),
    (b"access-control-allow-headers", b"authorization, content-type, x-api-key"),
    (b"access-control-max-age", b"7200"),
]


class Role(Flag):
    ANYONE = 0
    APP = auto()
    READ = auto()
    ADMIN = auto()


def role_needed(method: str, path: str) -> Role:
    if path in APP_PATHS or path.startswith(ofrep.PREFIX):
        return Role.APP
    if path.startswith("/backup"):  # a backup holds the secrets that sign decision ids
        return Role.ADMIN
    if method in ("GET", "HEAD"):
        public = path in PUBLIC_PATHS or path.startswith(dashboard.PREFIX)
        return Role.ANYONE if public else Role.READ
    only_asks = path == "/plan" or (method == "POST" and _EXPLAIN.fullmatch(path))
    return Role.READ if only_asks else Role.ADMIN


def no_valid_key() -> ApiError:
    return ApiError(
        "unauthorized", "no valid key; send one as 'Authorization: Bearer' or 'X-API-Key'"
    )


class Access:
    def __init__(
        self,
        *,
        admin_keys: Sequence[str],
        app_keys: Sequence[str],
        read_keys: Sequence[str],
        origins: Sequence[str],
        proxy_signs: ProxySigns,
    ) -> None:
        self._proxy_signs = proxy_signs
        self._origins = {origin.rstrip("/").lower().encode() for origin in origins}
        # Looked up by digest, so that the time a lookup takes says nothing about a key.
        self._roles: dict[bytes, Role] = {}
        for keys, role in (
            (app_keys, Role.APP),
            (read_keys, Role.READ),
            (admin_keys, ~Role.ANYONE),
        ):
            for key in keys:
                digest = hashlib.sha256(key.encode()).digest()
                self._roles[digest] = self._roles.get(digest, Role.ANYONE) | role

    def cors(
        self, origin: bytes, method: str, path: str, headers: Mapping[bytes, bytes]
    ) -> Headers:
        """The headers for an answer to a browser at `origin`, if it may have one."""
        if origin in self._origins:
            return [
                (b"access-control-allow-origin", origin),
                (b"access-control-allow-credentials", b"true"),  # sendBeacon always asks for it
                (b"access-control-expose-headers", EXPOSED),
                (b"vary", b"origin"),
            ]
        if origin.partition(b"://")[2] == headers.get(b"host"):
            return []
        # They hold no data, and behind a proxy that rewrites Host they show the refusal below.
        if method == "GET" and path.startswith(dashboard.PREFIX):
            return []
        raise ApiError(
            "forbidden",
            "Origin: not allowed; list it in --allow-origin, or if a proxy serves this page and "
            "the agent at one address, have it pass the Host header on "
            "(nginx: proxy_set_header Host $http_host)",
        )

    def check(self, method: str, path: str, version: str, headers: Mapping[bytes, bytes]) -> bool:
        """Refuse a request or let it in. False for an observe that only its id can vouch for."""
        if not self._roles:
            self._proxy_signs.look(version, headers)
            # A page whose own name resolves to 127.0.0.1 would otherwise count as same-origin.
            if not _is_loopback(headers.get(b"host", b"localhost")):
                raise ApiError(
                    "forbidden",
                    "Host: with no keys only localhost is served; set BANDITD_ADMIN_KEY",
                )
            return True
        needed = role_needed(method, path)
        if not needed:
            return True
        key = _key(headers)
        roles = self._roles.get(hashlib.sha256(key).digest())
        if roles is None:
            if not key and method == "POST" and path in OBSERVE_PATHS:
                return False
            raise no_valid_key()
        if needed not in roles:
            raise ApiError(
                "forbidden", f"this key may not do that; use a BANDITD_{needed.name}_KEY"
            )
        return True

    def actor(self, headers: Mapping[bytes, bytes]) -> str:
        """Who made a request that was let in: the start of their key's SHA-256."""
        return hashlib.sha256(_key(headers)).hexdigest()[:8] if self._roles else "anonymous"


def _key(headers: Mapping[bytes, bytes]) -> bytes:
    scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
    return bearer.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")


@lru_cache(maxsize=16)
def _is_loopback(host: bytes) -> bool:
    try:
        name = urlsplit("//" + host.decode()).hostname or ""
        return name.rpartition(".")[2] == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
