import json
from base64 import urlsafe_b64encode

import pytest

from agent.model.record import LONGEST_PLAIN_LOG
from agent.model.settings import SETTINGS
from agent.store.formats import NEWEST_FORMAT
from tests.agent.rig import NAME, body, refusal, report

LONG = LONGEST_PLAIN_LOG + 1
# All that format 1's agents accept.
FORMAT_1_SETTINGS = {
    *("name", "arms", "policy", "reward_type", "feedback", "window_seconds", "seed", "warm_start"),
    *("sticky_seconds", "min_share", "holdout", "pinned", "half_life_seconds", "confidence"),
    *("margin", "log_size", "history_size", "public_observe", "delete_after_idle_seconds"),
}


def stored_format(rig):
    return int(rig.redis.hget(rig.store.state_key(NAME), "format"))


def record_key(rig):
    return rig.store.state_key(NAME).removesuffix("state") + "record"


def stored_record(rig):
    return json.loads(rig.redis.get(record_key(rig)))


def rewrite_record(rig, record):
    rig.redis.set(record_key(rig), json.dumps(record))
    rig.redis.hset(rig.store.state_key(NAME), "revision", "another")


def test_a_newer_stored_format_is_refused_and_left_alone(rig):
    rig.create()
    decision = rig.choose()
    key = rig.store.state_key(NAME)
    rig.redis.hset(key, "format", NEWEST_FORMAT + 1)
    before = rig.dump()
    for worker in (rig, rig.worker()):
        for response in (
            worker.post("/choose", {"experiment": NAME}),
            worker.post("/observe", report(decision)),
            worker.post("/experiments", {"name": NAME, "arms": ["a"]}),
            worker.get(f"/experiments/{NAME}"),
            worker.patch(f"/experiments/{NAME}", {"arms": ["c"]}),
            worker.delete(f"/experiments/{NAME}"),
        ):
            assert refusal(response) == (503, "store_unavailable")
            assert "upgrade" in response.text
    assert rig.dump() == before
    rig.redis.hset(key, "format", 1)
    assert rig.observe(decision)["status"] == "recorded"


def test_format_1_holds_nothing_that_its_agents_would_refuse(rig):
    rig.create(log_size=LONGEST_PLAIN_LOG, arms=[{"name": "a", "prior": {"alpha": 1, "beta": 2}}])
    record = stored_record(rig)
    assert stored_format(rig) == 1
    assert set(record) == {"settings", "created_at", "incarnation", "secret", "imported_levels"}
    assert set(record["settings"]) == FORMAT_1_SETTINGS
    assert set(record["settings"]["arms"][0]) == {"name", "prior", "imported", "payload", "active"}


def test_only_a_change_that_needs_it_raises_the_format(rig):
    rig.create()
    decisions = rig.choose_many(3)
    rig.update(log_size=LONG)
    assert stored_format(rig) == 2
    rig.update(holdout=0.1)
    assert stored_format(rig) == 2
    rig.update(log_size=None)
    assert stored_format(rig) == 1
    assert rig.observe_many(decisions) == ["recorded"] * 3


def test_a_long_log_of_format_1_stays_so_until_its_size_is_changed(rig):
    rig.create()
    record = stored_record(rig)
    record["settings"]["log_size"] = LONG
    rewrite_record(rig, record)
    rig.observe(rig.choose())
    assert rig.update(holdout=0.1, log_size=LONG)["log_size"] == LONG
    assert stored_format(rig) == 1
    rig.update(log_size=LONG + 1)
    assert stored_format(rig) == 2


def test_a_later_setting_is_stored_only_where_it_is_used(rig, monkeypatch):
    later = [each._replace(since=2) if each.name == "margin" else each for each in SETTINGS]
    monkeypatch.setattr("agent.store.formats.SETTINGS", later)
    rig.create()
    assert (stored_format(rig), "margin" in stored_record(rig)["settings"]) == (1, False)
    rig.update(margin=0.1)
    assert (stored_format(rig), stored_record(rig)["settings"]["margin"]) == (2, 0.1)
    assert rig.update(margin=None)["margin"] == 0.02
    assert (stored_format(rig), "margin" in stored_record(rig)["settings"]) == (1, False)


def test_a_setting_that_this_agent_does_not_know_is_ignored_and_kept(rig):
    rig.create(log_size=LONG)
    record = stored_record(rig)
    record["settings"]["colour"] = record["settings"]["arms"][0]["colour"] = "green"
    rewrite_record(rig, record)
    rig.observe(rig.choose())
    assert body(rig.get("/experiments"))["unreadable"] == []
    assert "colour" not in rig.update(holdout=0.1)
    assert stored_record(rig)["settings"]["colour"] == "green"
    rig.update(log_size=None)
    assert stored_format(rig) == 2  # format 1's agents would refuse it


@pytest.mark.parametrize("size", [30, 42])
def test_an_id_of_a_newer_version_is_to_be_retried_and_a_made_up_one_is_not(rig, size):
    rig.create()
    signer = rig.store.experiment(NAME).view.experiment.signer
    text = f"{NAME}.{urlsafe_b64encode(bytes([2]) + bytes(size)).decode().rstrip('=')}"
    newer, made_up = f"{text}.{signer._signature(text)}", f"{text}.{'0' * 32}"
    answer = rig.post("/observe", report(newer))
    assert refusal(answer) == (503, "store_unavailable")
    assert "newer banditd" in body(answer, 503)["error"]["message"]
    found = rig.observe_many([newer, made_up, rig.choose()])
    assert found == ["store_unavailable", "unknown_decision", "recorded"]
