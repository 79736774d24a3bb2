"""Ids that are signed or verified together come out as they would one at a time."""

import random

import pytest

from agent.model.decision_id import NOBODY, Signer, UnitSigner

CHANCE = random.Random(1)
TICKETS = [bytes(30), b"\xff" * 30, *(CHANCE.randbytes(30) for _ in range(40))]
UNIT = b"twelve bytes"


@pytest.mark.parametrize("kind", [Signer, UnitSigner])
@pytest.mark.parametrize("count", [1, 2, 42])
def test_a_group_is_signed_as_each_alone(kind, count):
    signer, tickets = kind("a.name", b"secret"), TICKETS[:count]
    units = [UNIT if at == 1 else NOBODY for at in range(count)]
    ids = signer.sign_all(tickets, {1: UNIT})
    assert ids == list(map(signer.sign, tickets, units))
    carried = units if kind is UnitSigner else [NOBODY] * count
    assert list(map(signer.verify, ids)) == list(zip(tickets, carried, strict=True))
    assert signer.verify_all(ids) == (tickets if kind is Signer else [])


@pytest.mark.parametrize("kind", [Signer, UnitSigner])
def test_an_id_with_any_one_character_changed_added_or_gone_is_refused(kind):
    signer = kind("name", b"secret")
    first, true, last = signer.sign_all(TICKETS[2:5], {1: UNIT})
    for at in range(len(true) + 1):
        for new in ("", "A", "_", "+", " ", "."):
            for false in {true[:at] + new + true[at + gone :] for gone in (0, 1)} - {true}:
                assert signer.verify(false) is None
                assert signer.verify_all([first, false, last]) == []
