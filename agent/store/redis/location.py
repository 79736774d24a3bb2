"""What a --redis-url says: where to knock, and how to connect."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection, parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

Address = tuple[str, int]  # a Unix socket's is its path and 0

FORMS = (
    "redis://[user:password@]host:6379/0, redis+cluster://host:6379,host:6379 or "
    "redis+sentinel://host:26379,host:26379/SERVICE, with rediss for TLS"
)
# `Link` decides when to resend and when to give up.
_OURS: dict[str, Any] = {
    "protocol": 2,
    "retry": Retry(NoBackoff(), 0),
    "socket_timeout": None,
    "driver_info": None,
    "decode_responses": False,
}


@dataclass(frozen=True)
class Location:
    kind: Literal["server", "cluster", "sentinel"]  # a "server" may turn out to be of a cluster
    seeds: list[Address]
    service: str = ""
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    sentinel_options: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises a ValueError that quotes nothing from the URL, which may hold a password."""
        try:
            location = cls._parse(url)
            location.connect(location.seeds[0])  # only builds one, which checks the options
        except (ValueError, TypeError, KeyError):
            raise ValueError(
                f"--redis-url is not understood; write {FORMS}, and percent-encode the password"
            ) from None
        return location

    @classmethod
    def _parse(cls, url: str) -> Self:
        # urlsplit takes no list of IPv6 hosts, so the hosts are cut out first.
        scheme, _, rest = url.partition("://")
        scheme, _, kind = scheme.lower().partition("+")
        rest, _, query = rest.partition("?")
        netloc, _, path = rest.partition("/")
        login, _, hosts = netloc.rpartition("@")
        if scheme == "unix":
            options = dict(parse_url(url))
            return cls("server", [(str(options["path"]), 0)], options=options)
        if "@" in path + query:  # a bare / or ? in the password: its pieces would be shown
            raise ValueError
        service, _, database = path.partition("/") if kind == "sentinel" else ("", "", path)
        options = dict(parse_url(f"{scheme}://{login}@-/{int(database or 0)}?{query}"))
        default_port = 26379 if kind == "sentinel" else 6379
        seeds = [_seed(host, default_port) for host in hosts.split(",")]
        if kind == "sentinel" and service:
            own = {key: options.pop(f"sentinel_{key}", None) for key in ("username", "password")}
            return cls("sentinel", seeds, service, options, options | own | {"db": 0})
        if kind == "cluster":
            return cls("cluster", seeds, options=options)
        if kind or len(seeds) > 1:
            raise ValueError
        return cls("server", seeds, options=options)

    def connect(self, address: Address, *, sentinel: bool = False) -> AbstractConnection:
        options = (self.sentinel_options if sentinel else self.options) | _OURS
        if "path" not in options:
            options["host"], options["port"] = address
        connection: AbstractConnection = ConnectionPool(**options).make_connection()  # type: ignore[no-untyped-call]
        return connection

    def __str__(self) -> str:
        where = ", ".join(f"{host}:{port}" if port else host for host, port in self.seeds)
        return f"'{self.service}' by way of {where}" if self.service else where


def _seed(text: str, default_port: int) -> Address:
    parts = urlsplit(f"//{text.strip()}")
    # Encoding raises for a name such as a..b, as the resolver would, and not with an OSError.
    if not parts.hostname or not parts.hostname.encode("idna") or parts.port == 0:
        raise ValueError
    return parts.hostname, parts.port or default_port
