"""Signed decision ids: `experiment.token.signature`.

A token is a version byte and then a ticket in that version's layout. Every version is signed in
the same way, so an agent can tell an id that is too new for it from one that is made up.
"""

import hashlib
import hmac
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from functools import lru_cache

from agent.model.errors import ApiError
from agent.model.settings import NAME_PATTERN

VERSION = b"\x01"  # of the ids that this agent gives out
# For each version that was ever given out, how to get today's ticket from it.
_READERS: dict[bytes, Callable[[bytes], bytes]] = {b"\x01": bytes}

LONGEST = 160
_SHORTEST_TOKEN = 42
_SIGNATURE = 33  # with its dot
_NAME = re.compile(NAME_PATTERN.strip("^$"))
_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")


def unsigned(experiment: str, ticket: bytes) -> str:
    token = b2a_base64(VERSION + ticket).translate(_TO_URL, b"=\n")
    return f"{experiment}.{token.decode()}"


def experiment_of(decision_id: str) -> str | None:
    """The experiment that an id claims to be from, or None if it does not look like an id."""
    if len(decision_id) > LONGEST or not decision_id.isascii():
        return None
    name, _, token = decision_id[:-_SIGNATURE].rpartition(".")
    return _checked_name(name) if len(token) >= _SHORTEST_TOKEN else None


@lru_cache(maxsize=1024)
def _checked_name(name: str) -> str | None:
    return name if _NAME.fullmatch(name) else None


class Signer:
    """Signs under one experiment's secret, with keyed BLAKE2b, a MAC in a single pass."""

    def __init__(self, experiment: str, secret: bytes) -> None:
        self._experiment = experiment
        self._mac = hashlib.blake2b(key=secret, digest_size=16, person=b"decision")
        self._unit_mac = hashlib.blake2b(key=secret, digest_size=12, person=b"unit")
        self._event_mac = hashlib.blake2b(key=secret, digest_size=12, person=b"event")

    def sign(self, ticket: bytes) -> str:
        text = unsigned(self._experiment, ticket)
        return f"{text}.{self._signature(text)}"

    def verify(self, decision_id: str) -> bytes | ApiError | None:
        """The ticket in an id that `experiment_of` accepts, or None if no agent signed it."""
        text = decision_id[:-_SIGNATURE]
        if not hmac.compare_digest("." + self._signature(text), decision_id[-_SIGNATURE:]):
            return None
        token = a2b_base64(text[len(self._experiment) + 1 :].encode().translate(_FROM_URL) + b"==")
        if read := _READERS.get(token[:1]):
            return read(token[1:])
        # Not a 404, after which the caller would drop the reward. A retry may reach a newer agent.
        return ApiError(
            "store_unavailable", "decision_id: a newer banditd gave it out; upgrade this one"
        )

    def digest(self, unit: str) -> bytes:
        """What stands for a unit in the store. It differs from one experiment to the next."""
        mac = self._unit_mac.copy()
        mac.update(unit.encode())
        return mac.digest()

    def event_digest(self, event_id: str) -> bytes:
        mac = self._event_mac.copy()
        mac.update(event_id.encode())
        return mac.digest()

    def _signature(self, text: str) -> str:
        mac = self._mac.copy()
        mac.update(text.encode())
        return mac.hexdigest()
