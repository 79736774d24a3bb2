"""An experiment's events, and the watcher that writes most of them."""

import hashlib

from agent.store.keys import shard_key, shard_of
from agent.watching.duties import look_at
from agent.watching.watcher import LEASE, Watcher
from tests.agent.rig import NAME, body, refusal
from tests.agent.watching.traffic import Visitors, types

EVENTS = f"/experiments/{NAME}/events"
CLEAR = {"a": 0.05, "b": 0.6}


def test_a_change_has_its_old_and_new_values(rig):
    rig.create()
    rig.update(holdout=0.1, confidence=0.95, arms=[{"name": "a", "active": False}, "c"])
    rig.update(holdout=0.1)
    created, changed = rig.events()
    assert set(created) == {"id", "time", "type", "actor", "text", "detail"}
    assert created["text"] == "test: Created, with 'a' and 'b'."
    assert changed["text"] == "test: Changed: paused 'a'; added 'c'; holdout from 0 to 0.1."
    assert changed["detail"] == {
        "arms": {
            "old": [{"name": "a", "active": True}],
            "new": [{"name": "a", "active": False}, {"name": "c"}],
        },
        "holdout": {"old": 0, "new": 0.1},
    }


def test_the_actor_is_a_fingerprint_of_the_key(rig):
    rig.create()
    keyed = rig.worker(admin_key=["secret"])
    body(keyed.patch(f"/experiments/{NAME}", {"margin": 0}, headers={"X-API-Key": "secret"}))
    actors = [event["actor"] for event in rig.events()]
    assert actors == ["anonymous", hashlib.sha256(b"secret").hexdigest()[:8]]


def test_events_are_capped_and_paged(redis_rig):
    rig = redis_rig
    first = rig.create() and rig.events()[0]["id"]
    for size in range(1, 506):
        rig.update(log_size=size)
    sizes, cursor = [], first
    while cursor:
        page = body(rig.get(EVENTS, params={"limit": 100, "cursor": cursor}))
        sizes += [event["detail"]["log_size"]["new"] for event in page["events"]]
        cursor = page["next_cursor"]
    assert sizes == list(range(6, 506))
    assert refusal(rig.get("/experiments/other/events")) == (404, "unknown_experiment")


def test_an_event_stays_small_and_calls_nobody(redis_rig):
    redis_rig.create(arms=["<!channel> @everyone [x](http://y)"])
    redis_rig.update(arms=[{"name": f"{n:0200}", "payload": "é" * 4000} for n in range(100)])
    created, changed = redis_rig.events()
    assert not any(each in created["text"] for each in ("<!", "@everyone", "]("))
    assert created["detail"]["arms"] == ["<!channel> @everyone [x](http://y)"]
    assert len(str(changed)) < 4000


def test_a_verdict_is_announced_once(rig):
    rig.create(policy="random")
    visitors = Visitors(rig)
    for worker in rig, rig.worker():
        visitors.come(300, CLEAR)
        worker.watch()
    [event] = rig.events(NAME, "verdict")
    assert event["text"] == "test: 'b' is the best arm, with 95% confidence."


def test_workers_that_look_at_once_act_once(rig):
    rig.create(goal="decide")
    Visitors(rig).come(300, CLEAR)
    rig.together([look_at(rig.worker().store.visit(NAME)) for _ in range(4)])
    rig.watch()
    assert types(rig) == ["created", "arm_dropped", "verdict", "finished"]


def test_a_dead_workers_look_is_taken_over_when_its_lease_ends(rig):
    rig.create(goal="decide")
    Visitors(rig).come(300, CLEAR)
    assert rig.run(rig.store.queues.claim("urgent", shard_of(NAME), LEASE * 30, 8)).members
    rig.choose()
    other = Watcher(rig.worker().store)
    rig.run(other.look_at_due("urgent", shard_of(NAME)))
    assert not rig.state()["finished"]
    rig.advance(LEASE * 30)
    rig.run(other.look_at_due("urgent", shard_of(NAME)))
    assert rig.state()["finished"] == "b"


def test_a_warning_is_announced_again_only_after_a_long_absence(rig):
    rig.create(arms="a")
    for pause in 60, 4000, 0:
        for is_active in False, True:
            rig.update(arms=[{"name": "a", "active": is_active}])
            rig.watch()
        rig.advance(pause)
    assert [each["detail"] for each in rig.events(NAME, "warning")] == [
        {"code": "nothing_served"}
    ] * 2


def test_an_idle_experiment_is_on_no_agenda(rig):
    rig.create()
    due = shard_key(rig.prefix, shard_of(NAME), "due")
    assert not rig.redis.exists(due)
    rig.choose()
    assert rig.redis.exists(due)
    rig.watch()
    rig.state()
    assert not rig.redis.exists(due)


def test_a_new_experiment_has_none_of_an_old_ones_events(rig):
    rig.create(policy="random")
    Visitors(rig).come(300, CLEAR)
    rig.watch()
    left = {key: value for key, value in rig.dump().items() if key.endswith(("journal", "watch"))}
    rig.delete(f"/experiments/{NAME}")
    rig.create(policy="random")
    rig.restore(rig.dump() | left)  # as an older agent's delete and create would leave them
    Visitors(rig).come(300, CLEAR)
    rig.watch()
    assert types(rig) == ["verdict"]
