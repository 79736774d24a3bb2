"""Signed decision ids: `experiment.token.signature`.

A token is a version byte and then a ticket in that version's layout. Every version is signed in
the same way, so an agent can tell an id that is too new for it from one that is made up.
"""

import hashlib
import hmac
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Mapping
from functools import lru_cache

from agent.model.errors import ApiError
from agent.model.settings import NAME_PATTERN

VERSION = b"\x01"  # of the ids that this agent gives out
# For each version that was ever given out, how to get today's ticket from it.
_READERS: dict[bytes, Callable[[bytes], bytes]] = {b"\x01": bytes}

DIGEST_SIZE = 12
NOBODY = bytes(DIGEST_SIZE)  # in the place of a digest

LONGEST = 160
_TOKEN, _ROUNDED_TOKEN = 42, 44  # today's length, the shortest, and with two zero bytes
_SIGNATURE = 33  # with its dot
_NAME = re.compile(NAME_PATTERN.strip("^$"))
_BASE64_ENDING = re.compile(r"\.[A-Za-z0-9_-]{32}")
_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")


def unsigned(experiment: str, ticket: bytes) -> str:
    token = b2a_base64(VERSION + ticket).translate(_TO_URL, b"=\n")
    return f"{experiment}.{token.decode()}"


def experiment_of(decision_id: str) -> str | None:
    """The experiment that an id claims to be from, or None if it does not look like an id."""
    if len(decision_id) > LONGEST or not decision_id.isascii():
        return None
    name, _, token = decision_id[:-_SIGNATURE].rpartition(".")
    return _checked_name(name) if len(token) >= _TOKEN else None


@lru_cache(maxsize=16_384)
def _checked_name(name: str) -> str | None:
    return name if _NAME.fullmatch(name) else None


class Signer:
    """Signs under one experiment's secret, with keyed BLAKE2b, a MAC in a single pass."""

    __slots__ = ("_event_mac", "_experiment", "_mac", "_unit_mac")

    def __init__(self, experiment: str, secret: bytes) -> None:
        self._experiment = experiment
        self._mac = hashlib.blake2b(key=secret, digest_size=16, person=b"decision")
        self._unit_mac = hashlib.blake2b(key=secret, digest_size=DIGEST_SIZE, person=b"unit")
        self._event_mac = hashlib.blake2b(key=secret, digest_size=DIGEST_SIZE, person=b"event")

    def sign(self, ticket: bytes, unit: bytes = NOBODY) -> str:
        """`unit` is the digest of the decision's unit."""
        text = unsigned(self._experiment, ticket)
        return f"{text}.{self._signature(text, unit)}"

    def sign_all(self, tickets: list[bytes], units: Mapping[int, bytes]) -> list[str]:
        """As `sign`, but quicker. `units` has digests by a ticket's index."""
        # Two zero bytes round a token up to whole groups of base64, so one call encodes them all.
        packed = VERSION + (b"\0\0" + VERSION).join(tickets) + b"\0\0"
        tokens, ids = b2a_base64(packed, newline=False).translate(_TO_URL).decode(), []
        start, new_mac = self._experiment + ".", self._mac.copy
        for at in range(0, len(tickets) * _ROUNDED_TOKEN, _ROUNDED_TOKEN):
            text, mac = start + tokens[at : at + _TOKEN], new_mac()
            mac.update(text.encode())
            ids.append(f"{text}.{mac.hexdigest()}")
        return ids

    def verify_all(self, ids: list[str]) -> list[bytes]:
        """Their tickets, if all are sound, of today's version and signed in hex. Or else none."""
        start, new_mac, tokens, signed = len(self._experiment) + 1, self._mac.copy, [], []
        for decision_id in ids:
            text, mac = decision_id[: start + _TOKEN], new_mac()
            mac.update(text.encode())
            signed.append(f"{text}.{mac.hexdigest()}")
            tokens.append(text[start:])
        if not hmac.compare_digest(" ".join(signed), " ".join(ids)):
            return []
        rounded = "AA".join(tokens) + "AA"  # the zero bytes of `sign_all`
        packed = a2b_base64(rounded.encode().translate(_FROM_URL))
        size = len(packed) // len(ids)
        if packed[::size] != VERSION * len(ids):
            return []
        return [packed[at + 1 : at + size - 2] for at in range(0, len(packed), size)]

    def verify(self, decision_id: str) -> tuple[bytes, bytes] | ApiError | None:
        """The ticket and unit of an id that `experiment_of` accepts. None if no agent signed it."""
        text = decision_id[:-_SIGNATURE]
        if (unit := self._signed_for(text, decision_id[-_SIGNATURE:])) is None:
            return None
        token = a2b_base64(text[len(self._experiment) + 1 :].encode().translate(_FROM_URL) + b"==")
        if read := _READERS.get(token[:1]):
            return read(token[1:]), unit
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

    def _signed_for(self, text: str, ending: str) -> bytes | None:
        """The digest that a true signature carries. `ending` is a dot and the signature."""
        return NOBODY if hmac.compare_digest("." + self._signature(text), ending) else None


class UnitSigner(Signer):
    """Its signatures also carry the unit's digest, masked so that a unit's ids look unrelated.

    An event that is sent by an id belongs to the unit, and this way Redis need not keep whose each
    decision is.
    """

    def sign_all(self, tickets: list[bytes], units: Mapping[int, bytes]) -> list[str]:
        return [self.sign(each, units.get(index, NOBODY)) for index, each in enumerate(tickets)]

    def _signature(self, text: str, unit: bytes = NOBODY) -> str:
        tag = self._tag(b"id", unit + text.encode())
        return b2a_base64(self._masked(unit, tag) + tag).translate(_TO_URL, b"\n").decode()

    def _signed_for(self, text: str, ending: str) -> bytes | None:
        if not _BASE64_ENDING.fullmatch(ending):
            return None
        both = a2b_base64(ending[1:].encode().translate(_FROM_URL))
        unit = self._masked(both[:DIGEST_SIZE], tag := both[DIGEST_SIZE:])
        return unit if hmac.compare_digest(self._tag(b"id", unit + text.encode()), tag) else None

    def _masked(self, digest: bytes, tag: bytes) -> bytes:
        mask = self._tag(b"mask", tag)
        return (int.from_bytes(digest) ^ int.from_bytes(mask)).to_bytes(DIGEST_SIZE)

    def _tag(self, purpose: bytes, content: bytes) -> bytes:
        mac = self._mac.copy()
        mac.update(purpose + content)
        return mac.digest()[:DIGEST_SIZE]
