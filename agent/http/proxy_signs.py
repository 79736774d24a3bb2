"""Notices that an agent with no keys is behind a proxy, which opens loopback to other machines."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

FORWARDED = (b"for", b"host", b"port", b"prefix", b"proto", b"scheme", b"server", b"ssl")
HEADERS = frozenset(
    {b"forwarded", b"via", b"x-real-ip", *(b"x-forwarded-" + name for name in FORWARDED)}
)
WARNING = (
    "No access key is set, and a request seems to have come through a proxy ({sign}). Whoever "
    "can reach that proxy can read, change and delete everything. Set BANDITD_ADMIN_KEY."
)

logger = logging.getLogger("banditd")


class ProxySigns:
    """Workers that share a `directory` share the first sign, so that they warn as one."""

    def __init__(self, directory: Path | None = None) -> None:
        self._shared = directory / "proxy-sign" if directory else None
        self._sign: str | None = None

    def look(self, http_version: str, headers: Mapping[bytes, bytes]) -> None:
        # By default nginx adds no header, but it speaks HTTP/1.0, as hardly any client does.
        if self._sign or (http_version != "1.0" and HEADERS.isdisjoint(headers)):
            return
        names = HEADERS.intersection(headers)
        self._sign = f"it had the header {min(names).decode()}" if names else "it was in HTTP/1.0"
        if self._shared:
            try:
                self._shared.symlink_to(self._sign)  # made whole in one step, and only once
            except FileExistsError:
                return
            except OSError as error:
                logger.warning("Cannot tell the other workers of a proxy: %s", error)
        logger.warning(WARNING.format(sign=self._sign))

    async def warnings(self) -> dict[str, str]:
        if self._shared:
            with suppress(OSError):
                self._sign = str(self._shared.readlink())
        return {"no_key_behind_proxy": WARNING.format(sign=self._sign)} if self._sign else {}
