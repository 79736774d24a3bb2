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

DIGEST_SIZE = 12
NOBODY = bytes(DIGEST_SIZE)  # in the place of a digest

LONGEST = 160
_SHORTEST_TOKEN = 42
_SIGNATURE = 33  # with its dot
_NAME = re.compile(NAME_PATTERN.strip("^$"))
_BASE64 = re.compile("[A-Za-z0-9_-]*")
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


@lru_cache(maxsize=16_384)
def _checked_name(name: str) -> str | None:
    return name if _NAME.fullmatch(name) else None


class Signer:
    """Signs under one experiment's secret, with keyed BLAKE2b, a MAC in a single pass."""

    def __init__(self, experiment: str, secret: bytes) -> None:
        self._experiment = experiment
        self._mac = hashlib.blake2b(key=secret, digest_size=16, person=b"decision")
        self._unit_mac = hashlib.blake2b(key=secret, digest_size=DIGEST_SIZE, person=b"unit")
        self._event_mac = hashlib.blake2b(key=secret, digest_size=DIGEST_SIZE, person=b"event")

    def sign(self, ticket: bytes, unit: bytes = NOBODY) -> str:
        """`unit` is the digest of the decision's unit."""
        text = unsigned(self._experiment, ticket)
        return f"{text}.{self._signature(text, unit)}"

    def unit_of(self, decision_id: str) -> bytes:
        """The digest that an id carries, if it does."""
        return NOBODY

    def verify(self, decision_id: str) -> bytes | ApiError | None:
        """The ticket in an id that `experiment_of` accepts, or None if no agent signed it."""
        text = decision_id[:-_SIGNATURE]
        signature = self._signature(text, self.unit_of(decision_id))
        if not hmac.compare_digest("." + signature, decision_id[-_SIGNATURE:]):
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

    def _signature(self, text: str, unit: bytes = NOBODY) -> str:
        mac = self._mac.copy()
        mac.update(text.encode())
        return mac.hexdigest()


class UnitSigner(Signer):
    """Its signatures also carry the unit's digest, masked so that a unit's ids look unrelated.

    An event that is sent by an id belongs to the unit, and this way Redis need not keep whose each
    decision is.
    """

    def unit_of(self, decision_id: str) -> bytes:
        signature = decision_id[1 - _SIGNATURE :]
        if not _BASE64.fullmatch(signature):
            return NOBODY
        both = a2b_base64(signature.encode().translate(_FROM_URL))
        return self._masked(both[:DIGEST_SIZE], tag=both[DIGEST_SIZE:])

    def _signature(self, text: str, unit: bytes = NOBODY) -> str:
        tag = self._tag(b"id", unit + text.encode())
        return b2a_base64(self._masked(unit, tag) + tag).translate(_TO_URL, b"\n").decode()

    def _masked(self, digest: bytes, tag: bytes) -> bytes:
        mask = self._tag(b"mask", tag)
        return (int.from_bytes(digest) ^ int.from_bytes(mask)).to_bytes(DIGEST_SIZE)

    def _tag(self, purpose: bytes, content: bytes) -> bytes:
        mac = self._mac.copy()
        mac.update(purpose + content)
        return mac.digest()[:DIGEST_SIZE]
