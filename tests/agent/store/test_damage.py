"""An experiment that has lost a key, or holds something foreign, affects only itself."""

import pytest

from agent.store.formats import NEWEST_FORMAT
from agent.store.keys import KEYS, key_with
from tests.agent.rig import NAME, OneServer, Rig, body, refusal, report
from tests.agent.shop import by_id, open_shop, tell
from tests.agent.visitors import FEATURES, visit
from tests.processes import RedisProcess
from tests.scrapes import samples

DAMAGED = (503, "experiment_damaged")
PATH = f"/experiments/{NAME}"
EVERY_KEY = {
    "feedback": "successes_only",
    "half_life_seconds": 600,
    "seed": 1,
    "holdout": 0.5,
    "log_size": 2_000_000,
}
OF_AMOUNTS = [key for key in KEYS if isinstance(key.check, dict) and "binary" not in key.check]
OF_CONTEXT = [key for key in KEYS if key.since > 1 and not key.check]
OF_WATCHING = [key for key in KEYS if key.suffix.startswith(("harm", "watch"))]
OF_RANKING = [key for key in KEYS if key.suffix.startswith(("cells", "departed"))]
VITAL = {
    "record lost": lambda redis, base: redis.delete(base + "record"),
    "counts lost": lambda redis, base: redis.delete(base + "counts"),
    "state lost": lambda redis, base: redis.delete(base + "state"),
    "all three lost": lambda redis, base: redis.delete(
        base + "state", base + "record", base + "counts"
    ),
    "record cut short": lambda redis, base: (
        redis.set(base + "record", '{"settings": {'),
        redis.hset(base + "state", "revision", "of a bad write"),
    ),
    "state of another type": lambda redis, base: redis.set(base + "state", "x"),
    "no format": lambda redis, base: redis.hset(base + "state", "format", "one"),
    "a field lost": lambda redis, base: redis.hdel(base + "state", "issued"),
}


@pytest.fixture
def open_decisions(rig, monkeypatch):
    """Of an experiment that has every kind of key, beside a healthy one."""
    monkeypatch.setattr("agent.store.formats.SEGMENT_SIZE", 4)
    rig.create("healthy")
    rig.create(**EVERY_KEY)
    decisions = [rig.choose(unit=unit) for unit in range(10)]
    rig.observe_many(decisions[:6])
    rig.choose(unit="moved", eligible=["a"])
    rig.observe(rig.choose(unit="moved", eligible=["b"]), event_id="order")
    rig.choose()
    rig.redis.hset(base(rig) + "failures", "stage", "of explicit feedback")
    rig.redis.expire(base(rig) + "failures", 1000)
    return decisions[6:]


@pytest.fixture
def sold(rig):
    """A shop's decisions: one with a sale, one with a refund before its sale, and an open one."""
    rig.create("healthy")
    open_shop(rig, policy="random", **EVERY_KEY)
    decisions = [rig.choose(unit=unit) for unit in range(12)]
    sales = [by_id(each, 20, order) for each in decisions[2:] for order in ("first", "second")]
    assert set(tell(rig, *sales, by_id(decisions[1], -20, "refund"))) == {"recorded"}
    return decisions[2], decisions[1], decisions[0]


@pytest.fixture
def personal(rig, monkeypatch):
    """Open decisions with contexts, after a checkpoint and during the next."""
    monkeypatch.setattr("agent.learning.follower.LEAST_SAVED_BYTES", 0)
    rig.create("healthy")
    rig.create(context=FEATURES, **EVERY_KEY)
    visit(rig, 10, silent=True)
    rig.state()
    rig.redis.rpush(base(rig) + "next_model", f"{'0' * 16}{rig.now() * 1000:.0f}")
    rig.redis.expire(base(rig) + "next_model", 1000)
    return rig.choose_many(20)


@pytest.fixture
def guarded(rig):
    """Decisions with harms over their cap, of which the watcher has warned."""
    rig.create("healthy")
    rig.create(control="a", guardrails=[{"name": "refund"}])
    decisions = rig.choose_many(4)
    for each in decisions:
        rig.observe(each, 2, guardrail="refund", event_id="order")
    rig.watch()
    return decisions


@pytest.fixture
def ranked(rig):
    """Open decisions of a ranking that has had an arm removed."""
    rig.create("healthy")
    rig.create(arms=["old"], positions=2, **EVERY_KEY)
    rig.choose()
    rig.update(arms=[{"name": "old", "removed": True}, "a", "b"])
    return rig.choose_many(4)


def base(rig):
    return rig.store.state_key(NAME).removesuffix("state")


def requests(worker, decision):
    return [
        worker.get(PATH),
        worker.get(f"{PATH}/history"),
        worker.post("/choose", {"experiment": NAME}),
        worker.post("/observe", report(decision)),
        worker.patch(PATH, {"arms": ["c"]}),
        worker.request("PUT", f"/backup/{NAME}/copies/{'0' * 32}"),
    ]


def discard_copy(rig):
    rig.delete(f"/backup/{NAME}/copies/{'0' * 32}")


def assert_the_rest_is_served(worker):
    assert worker.observe(worker.choose("healthy"))["status"] == "recorded"
    assert "healthy" in [each["name"] for each in body(worker.get("/experiments"))["experiments"]]
    assert samples(worker.get("/metrics"))["banditd_store_up",] == 1


@pytest.mark.parametrize("damage", VITAL)
def test_it_is_reported_refused_and_deleted(rig, open_decisions, damage):
    VITAL[damage](rig.redis, base(rig))
    for worker in (rig, rig.worker()):  # one that remembers it, and one that has just started
        [unreadable] = body(worker.get("/experiments"))["unreadable"]
        assert (unreadable["name"], unreadable["code"]) == (NAME, "experiment_damaged")
        assert "delete it" in unreadable["message"]
        assert (
            samples(worker.get("/metrics"))["banditd_experiment_unreadable", NAME, "damaged"] == 1
        )
        assert set(map(refusal, requests(worker, open_decisions[0]))) == {DAMAGED}
        assert_the_rest_is_served(worker)
    discard_copy(rig)
    again = {"name": NAME, "arms": ["a", "b"]}
    assert refusal(rig.post("/experiments", again)) == (409, "experiment_exists")

    assert rig.delete(PATH).status_code == 204
    assert rig.keys(f"*:{NAME}:*") == []
    rig.create()
    assert rig.totals() == {}


def stored(rig, key):
    return [k for k in rig.keys(f"*:{NAME}:*") if key_with(k.removeprefix(base(rig))) == key]


@pytest.mark.parametrize("harm", ["lost", "overwritten"])
@pytest.mark.parametrize("key", KEYS, ids=lambda key: key.suffix)
@pytest.mark.parametrize("rig", ["redis"], indirect=True)
def test_harm_to_any_key_gives_no_500_and_leaves_nothing_for_good(request, rig, key, harm):
    kind = "sold" if key in OF_AMOUNTS else "personal" if key in OF_CONTEXT else "open_decisions"
    kind = "guarded" if key in OF_WATCHING else "ranked" if key in OF_RANKING else kind
    open_decisions = request.getfixturevalue(kind)
    victim = stored(rig, key)[0]
    rig.redis.delete(victim)
    if harm == "overwritten":
        rig.redis.sadd(victim, "foreign")
    answers = [rig.post("/observe", report(open_decisions[0], guardrail="refund"))]
    answers += [*requests(rig.worker(), open_decisions[0]), rig.get(f"{PATH}/log")]
    rig.watch()
    for answer in [*answers, rig.get(f"{PATH}/events")]:
        assert answer.status_code < 500 or refusal(answer) == DAMAGED
    assert_the_rest_is_served(rig)
    discard_copy(rig)

    assert rig.delete(PATH).status_code == 204
    left = rig.keys(f"*:{NAME}:*")
    assert [key for key in left if rig.redis.ttl(key) < 0] == []
    for key in left:  # lanes and units that nothing lists any more
        rig.redis.delete(key)


@pytest.mark.parametrize(
    "suffix",
    ["amounts", "lift_amounts", "past_amounts", "moments", "totals:1", "events:1", "events"],
)
@pytest.mark.parametrize("rig", ["redis"], indirect=True)
def test_money_is_never_counted_on_top_of_a_lost_key(rig, sold, suffix):
    sale, refunded, _ = sold
    rig.redis.delete(*stored(rig, key_with(suffix)))
    before = rig.dump()
    if suffix != "past_amounts":  # which no later sum rests on
        for event in (by_id(sale, 20, "first"), by_id(sale, -5, "r"), by_id(refunded, 20, "late")):
            if suffix == "totals:1" and event["event_id"] == "first":
                assert rig.post("/observe", event).json()["status"] == "duplicate"
            else:
                assert refusal(rig.post("/observe", event)) == DAMAGED
    for answer in (rig.get(PATH), rig.request("PUT", f"/backup/{NAME}/copies/{'0' * 32}")):
        assert refusal(answer) == DAMAGED
    assert f"its key '{suffix.removesuffix('1')}" in answer.text
    assert rig.dump() == before
    rig.delete(PATH)
    for key in rig.keys(f"*:{NAME}:events:*"):  # which nothing lists any more
        rig.redis.delete(key)


def test_a_worker_that_remembers_it_stops_at_the_first_sign(rig):
    rig.create(policy="ucb1")
    decisions = rig.choose_many(100)
    rig.redis.delete(base(rig) + "counts")
    assert refusal(rig.post("/observe", report(decisions[0]))) == DAMAGED
    before = rig.dump()
    assert refusal(rig.post("/observe", report(decisions[1]))) == DAMAGED
    assert refusal(rig.post("/choose", {"experiment": NAME})) == DAMAGED
    assert rig.dump() == before


def test_a_new_experiment_inherits_no_stray_key(rig):
    rig.redis.hset(base(rig) + "weights", 0, 1000)
    rig.redis.rpush(base(rig) + "log", bytes(31))
    assert rig.create()["verdict"]["status"] == "running"
    assert len(rig.get(f"{PATH}/log").text.splitlines()) == 1


def test_one_from_a_newer_agent_is_listed_as_such(rig, open_decisions):
    rig.redis.hset(base(rig) + "state", "format", NEWEST_FORMAT + 1)
    assert_the_rest_is_served(rig)
    [unreadable] = body(rig.get("/experiments"))["unreadable"]
    assert (unreadable["name"], unreadable["code"]) == (NAME, "store_unavailable")
    assert samples(rig.get("/metrics"))["banditd_experiment_unreadable", NAME, "newer_format"] == 1
    rig.redis.hset(base(rig) + "state", "format", NEWEST_FORMAT)


@pytest.mark.parametrize("command", ["hgetall", "zrange"])
def test_a_refused_command_is_not_taken_for_damage(command):
    with RedisProcess() as store, Rig(OneServer(store.url)) as rig:
        rig.create()
        rig.choose()
        before = rig.dump()
        rig.redis.execute_command("ACL", "SETUSER", "default", f"-{command}")
        assert refusal(rig.delete(PATH)) == (503, "store_unavailable")
        rig.redis.execute_command("ACL", "SETUSER", "default", f"+{command}")
        assert rig.dump() == before


def test_a_foreign_list_of_names_is_not_blamed_on_an_experiment(rig):
    rig.create()
    fleeting = base(rig).removesuffix(f"{NAME}:") + "fleeting"
    rig.redis.set(fleeting, "foreign")
    assert refusal(rig.patch(PATH, {"margin": 0.1})) == (503, "store_unavailable")
    rig.redis.delete(fleeting)


@pytest.mark.parametrize("key", OF_RANKING, ids=lambda key: key.suffix)
def test_the_log_never_guesses_at_a_rankings_lost_key(rig, ranked, key):
    rig.redis.delete(base(rig) + key.suffix)
    assert refusal(rig.worker().get(f"{PATH}/log")) == DAMAGED
