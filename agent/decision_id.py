"""Signed decision ids: `experiment.token.signature`.

A token is a version byte and a *ticket*, which says all there is to say about one decision, so
that Redis need only keep a few bits for it. Redis writes the ticket's stamp (the time and the
position among the experiment's decisions); the worker writes its body.
"""

import base64
import hashlib
import hmac
import re
import struct
from typing import NamedTuple

VERSION = b"\x01"
STAMP = struct.Struct(">6sI")
BODY = struct.Struct(">IHHfd")  # lane, number, arm and flags, weight, propensity
TICKET_SIZE = STAMP.size + BODY.size

ARM_MASK = 0x1FFF
COMPARED = 0x2000  # it could have been the holdout's, so it counts in the lift
HOLDOUT = 0x4000
RESTRICTED = 0x8000

_ID = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]{0,63})\.[\w-]{42}\.[0-9a-f]{32}", re.ASCII)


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
    return f"{experiment}.{base64.urlsafe_b64encode(VERSION + ticket)[:-2].decode()}"


def experiment_of(decision_id: str) -> str | None:
    """The experiment that an id claims to be from, or None if it does not look like an id."""
    match = _ID.fullmatch(decision_id)
    return match[1] if match else None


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
        if not hmac.compare_digest(self._signature(text), decision_id[-32:]):
            return None
        return base64.urlsafe_b64decode(text[-42:] + "==")[1:]

    def digest(self, unit: str) -> bytes:
        """What stands for a unit in the store. It differs from one experiment to the next."""
        mac = self._unit_mac.copy()
        mac.update(unit.encode())
        return mac.digest()

    def _signature(self, text: str) -> str:
        mac = self._mac.copy()
        mac.update(text.encode())
        return mac.hexdigest()
