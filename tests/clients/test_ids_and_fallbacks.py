"""The ids and times that applications hold, and a fallback for any error, against an agent."""

import enum
import secrets
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy as np
import pytest

from banditd_client import (
    BanditdError,
    Choose,
    Client,
    ConflictingReward,
    InvalidRequest,
    Observe,
    TooLarge,
    UnknownExperiment,
)
from banditd_client.decision_calls import cancel, observe, observe_batch

TEXT = "0b9f6f4e-3c1d-4a57-9a43-7f0c2d8e51aa"
ANY = {"fallback": "control", "fallback_on": "any_error"}


@dataclass(frozen=True)
class RowId:
    digits: str

    def __str__(self):
        return self.digits


@dataclass(frozen=True)
class User:
    id: int

    def __str__(self):
        return "Ada"


@dataclass(frozen=True)
class Anonymous:
    def __str__(self):
        return "AnonymousUser"


class Plan(enum.IntEnum):
    PRO = 7


@pytest.fixture
def client(agent_url, connect):
    return connect(agent_url, timeout=30)


@pytest.fixture
def name(agent_url):
    name = f"ids-{secrets.token_hex(4)}"
    with Client(agent_url) as admin:
        admin.create_experiment(name, ["a", "b"])
        yield name
        admin.delete_experiment(name)


def test_an_id_and_its_text_are_one_on_every_route(client, name):
    for held, text in [
        (UUID(TEXT.upper()), TEXT),
        (UUID(TEXT).int, str(UUID(TEXT).int)),
        (np.int64(0), "0"),
        (np.uint64(2**64 - 1), "18446744073709551615"),
        (np.str_("x"), "x"),
        (Decimal("4.20E+1"), "42"),
        (Plan.PRO, "7"),
        (RowId("65f1c2"), "65f1c2"),
    ]:
        by_unit = {"experiment": name, "unit": held}
        decision = client.choose(name, unit=text)
        again = [client.choose(name, unit=held), *client.choose_batch([Choose(name, unit=held)])]
        assert {each.decision_id for each in again} == {decision.decision_id}
        assert client.cancel(**by_unit, event_id=held).status == "recorded"
        # Only the event's id keeps these from the new decision.
        new = client.choose(name, unit=text)
        [resent] = client.observe_batch([Observe(**by_unit, cancel=True, event_id=held)])
        assert resent.status == client.cancel(new, event_id=text).status == "duplicate"
        with pytest.raises(ConflictingReward):
            client.observe(**by_unit, reward=1, event_id=held)
        assert client.observe(**by_unit, reward=1).status == "recorded"


def test_what_is_no_id_never_becomes_a_unit(client, name):
    numbers = [np.True_, np.float32(1), Decimal("1.5"), Decimal("NaN"), Fraction(1, 2)]
    for value in [object(), User(1), Anonymous(), b"id", len, User, *numbers]:
        with pytest.raises(TypeError, match="unit must be"):
            client.choose(name, unit=value)
        with pytest.raises(TypeError, match="event_id must be"):
            client.observe_batch([Observe("d", 1, event_id=value)])
    for value in [True, 1.0, np.float64(1), (1, 2)]:
        refused, _ = client.choose_batch([Choose(name, unit=value), Choose(name, unit="fine")])
        assert type(refused) is InvalidRequest
    assert not any(client.choose(name, unit=None).repeat for _ in range(2))


def test_a_time_is_sent_as_the_moment_it_means(client, name):
    odd_zone = timezone(timedelta(hours=-7, seconds=-30))
    now, decision = datetime.now(odd_zone), client.choose(name)
    for call in (client.cancel, lambda each, **when: client.observe(each, 1, **when)):
        with pytest.raises(InvalidRequest, match="before the decision"):
            call(decision, occurred_at=now - timedelta(hours=1))
        with pytest.raises(ValueError, match="occurred_at has no time zone"):
            call(decision, occurred_at=now.replace(tzinfo=None))
        with pytest.raises(TypeError, match="occurred_at must be a datetime"):
            call(decision, occurred_at=date(2026, 3, 1))
    assert client.observe_batch([Observe(decision, 1, occurred_at=now)])[0].status == "recorded"


def test_unset_fields_are_left_out():
    assert observe("d", 0).body == {"decision_id": "d", "reward": 0}
    assert cancel("d").body == {"decision_id": "d", "cancel": True}
    moment = datetime(2026, 3, 1, tzinfo=UTC)
    [sent] = observe_batch([Observe("d", 1, event_id=0, occurred_at=moment)]).body["requests"]
    assert (sent["event_id"], sent["occurred_at"]) == (0, "2026-03-01T00:00:00+00:00")


def test_a_page_can_have_its_fallback_whatever_went_wrong(client, name, caplog):
    client.update_experiment(name, arms=[{"name": "b", "active": False}])
    for mistake, cause in [
        ({"eligible": []}, "invalid_request"),
        ({"eligible": ["b"]}, "no_eligible_arm"),
        ({"experiment": "ids-deleted"}, "unknown_experiment"),
        ({"eligible": "ab"}, "not one string"),
        ({"eligible": [object()]}, "not JSON serializable"),
        ({"unit": Anonymous()}, "unit must be"),
        ({"unit": float("nan")}, "float"),
        ({"unit": "\ud800"}, "surrogates"),
    ]:
        arguments = {"experiment": name} | mistake
        with pytest.raises((BanditdError, TypeError)):
            client.choose(**arguments, fallback="control")
        caplog.clear()
        alone = client.choose(**arguments, **ANY)
        [only] = client.choose_batch([Choose(**arguments, **ANY)])
        mixed = client.choose_batch([Choose(name), Choose(**arguments, **ANY), Choose(name)])
        served = [each.arm for each in (alone, only, *mixed)]
        assert served == ["control", "control", "a", "control", "a"]
        assert [cause in record.message for record in caplog.records] == [True] * 3
    assert client.choose(name, timeout=-0.1, **ANY).fallback


def test_each_item_of_a_batch_keeps_its_own_rule(client, name):
    strict, lenient = Choose("ids-deleted", fallback="control"), Choose("ids-deleted", **ANY)
    refused, served = client.choose_batch([strict, lenient])
    assert (type(refused), served.fallback) == (UnknownExperiment, True)
    huge, unusable = Choose(name, unit="x" * 2**20, **ANY), Choose(name, unit=object(), **ANY)
    assert [each.fallback for each in client.choose_batch([unusable, huge])] == [True, True]
    with pytest.raises(TooLarge):
        client.choose_batch([huge, strict])


def test_a_mistake_in_the_fallback_itself_raises(client, name):
    with pytest.raises(ValueError, match="needs a fallback"):
        client.choose(name, fallback_on="any_error")
    with pytest.raises(ValueError, match="'outage' or 'any_error'"):
        client.choose(name, fallback="control", fallback_on="always")
