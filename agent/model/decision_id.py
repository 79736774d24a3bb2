"""Signed decision ids: `experiment.token.signature`.

A token is a version byte and a *ticket*, which says all there is to say about one decision, so
that Redis need only keep a few bits for it. Redis writes the ticket's stamp (the time and the
position among the experiment's decisions); the worker writes its body.
"""

import hashlib
import hmac
import re
import struct
from binascii import a2b_base64, b2a_base64
from functools import lru_cache
from typing import NamedTuple

from agent.schemas.fields import NAME_PATTERN

VERSION = b"\x01"
STAMP = struct.Struct(">6sI")
BODY = struct.Struct(">IHHfd")  # lane, number, arm and flags, weight, propensity
TICKET_SIZE = STAMP.size + BODY.size

ARM_MASK = 0x1FFF
COMPARED = 0x2000  # it could have been the holdout's, so it counts in the lift
HOLDOUT = 0x4000
RESTRICTED = 0x8000

_NAME = re.compile(NAME_PATTERN.strip("^$"))
_TAIL = 76  # a dot, a token of 42 characters, a dot and a signature of 32
_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")


class Pick(NamedTuple):
    """One draw, before it has a number. `weight` is what its success adds to the verdict."""

    arm: int
    flags: int
    weight: float
    propensity: float


def pick_of(ticket: bytes) -> Pick:
    _, _, arm, weight, propensity = BODY.unpack_from(ticket, STAMP.size)
    return Pick(arm & ARM_MASK, arm & ~ARM_MASK, weight, propensity)


def arm_of(ticket: bytes) -> int:
    return (ticket[16] << 8 | ticket[17]) & ARM_MASK


def issued_at(ticket: bytes) -> int:
    """Milliseconds since the epoch, on the store's clock."""
    return int.from_bytes(ticket[:6])


def unsigned(experiment: str, ticket: bytes) -> str:
    return f"{experiment}.{b2a_base64(VERSION + ticket)[:42].translate(_TO_URL).decode()}"


def experiment_of(decision_id: str) -> str | None:
    """The experiment that an id claims to be from, or None if it does not look like an id."""
    if _TAIL < len(decision_id) <= _TAIL + 64 and decision_id.isascii():
        return _checked_name(decision_id[: 1 - _TAIL])
    return None


@lru_cache(maxsize=1024)
def _checked_name(dotted: str) -> str | None:
    return dotted[:-1] if dotted[-1] == "." and _NAME.fullmatch(dotted[:-1]) else None


class Signer:
    """Signs under one experiment's secret, with keyed BLAKE2b, a MAC in a single pass."""

    def __init__(self, experiment: str, secret: bytes) -> None:
        self._experiment = experiment
        self._mac = hashlib.blake2b(key=secret, digest_size=16, person=b"decision")
        self._unit_mac = hashlib.blake2b(key=secret, digest_size=12, person=b"unit")

    def sign(self, ticket: bytes) -> str:
        text = unsigned(self._experiment, ticket)
        return f"{text}.{self._signature(text)}"

    def verify(self, decision_id: str) -> bytes | None:
        """The ticket in an id that `experiment_of` accepts, or None if we did not sign it."""
        text = decision_id[:-33]
        if not hmac.compare_digest("." + self._signature(text), decision_id[-33:]):
            return None
        return a2b_base64(text[-42:].encode().translate(_FROM_URL) + b"==")[1:]

    def digest(self, unit: str) -> bytes:
        """What stands for a unit in the store. It differs from one experiment to the next."""
        mac = self._unit_mac.copy()
        mac.update(unit.encode())
        return mac.digest()

    def _signature(self, text: str) -> str:
        mac = self._mac.copy()
        mac.update(text.encode())
        return mac.hexdigest()
