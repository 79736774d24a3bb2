import time

import pytest

from tests.agent.rig import NAME, body, refusal, report

IDLE = 1000
LATE = IDLE + IDLE / 50 + 0.01
EVERY_KEY = {"feedback": "successes_only", "half_life_seconds": 60, "policy": "thompson", "seed": 1}


def exists(rig):
    return rig.get(f"/experiments/{NAME}").status_code == 200


def lives(rig):
    return {key: rig.redis.ttl(key) for key in rig.keys("*")}


def pages(rig, **query):
    page = body(rig.get("/experiments", params=query))
    rest = pages(rig, **query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
    return [[experiment["name"] for experiment in page["experiments"]], *rest]


USES = {
    "choose": lambda rig, decision: rig.choose(),
    "repeat": lambda rig, decision: rig.choose(unit="u"),
    "observe": lambda rig, decision: rig.observe(decision),
    "cancel": lambda rig, decision: rig.observe(decision, None),
    "update": lambda rig, decision: rig.update(holdout=0.1),
}


@pytest.mark.parametrize("use", USES)
def test_use_pushes_the_end_back_and_inspecting_does_not(rig, use):
    rig.create(delete_after_idle_seconds=IDLE)
    decision = rig.choose(unit="u")
    rig.advance(IDLE - 1)
    USES[use](rig, decision)
    rig.advance(IDLE - 1)
    assert exists(rig)
    rig.advance(LATE - IDLE + 1)
    assert refusal(rig.post("/choose", {"experiment": NAME})) == (404, "unknown_experiment")
    assert rig.keys() == []


@pytest.mark.parametrize("pause", [15, 25])
def test_it_is_never_early_whether_or_not_a_use_renews_the_keys(rig, pause):
    rig.create(delete_after_idle_seconds=IDLE)
    rig.advance(pause)
    rig.choose()
    rig.advance(IDLE - 0.5)
    assert exists(rig)


def test_every_key_has_a_ttl_after_every_kind_of_request(rig):
    seen = set()

    def check(answer=None):
        for key, life in lives(rig).items():
            assert 0 < life <= LATE + 1, key
            seen.add(key.split(f":{NAME}:")[-1].split("}:")[-1].split(":")[0])
        return answer

    check(rig.create(delete_after_idle_seconds=IDLE, window_seconds=100, **EVERY_KEY))
    other = rig.worker()
    for pause in (3, 30, 200):
        first = check(rig.choose())
        second = check(other.choose(unit=pause))
        check(rig.choose(unit=pause))
        check(rig.observe(first))
        check(rig.observe(first))
        check(rig.observe(check(rig.choose()), None))
        check(body(rig.post("/observe", {"experiment": NAME, "unit": pause, "reward": 0})))
        check(refusal(rig.post("/observe", report(second, 1))))
        check(rig.update(arms=[str(pause)], half_life_seconds=pause))
        rig.advance(pause)
        check(rig.state())
    assert seen == {
        *("state", "record", "counts", "stream", "cohorts", "cohort", "lane", "units"),
        *("weights", "history", "log", "journal", "due"),
        *("faded", "shown", "buckets", "delays", "fleeting", "fleeting_names"),
    }


def test_redis_frees_everything_with_no_request(redis_rig):
    rig = redis_rig
    rig.create(delete_after_idle_seconds=1, **EVERY_KEY)
    used = time.monotonic()
    rig.observe(rig.choose(unit="u"))
    while rig.keys() and time.monotonic() < used + 10:
        time.sleep(0.05)
    assert time.monotonic() - used >= 1
    assert rig.keys() == []


def test_turning_it_on_and_off(rig):
    rig.create(**EVERY_KEY)
    rig.observe(rig.choose(unit="u"))
    lasting = {key for key, life in lives(rig).items() if life == -1}
    rig.advance(3)
    rig.watch()
    rig.update(delete_after_idle_seconds=IDLE)
    assert all(IDLE - 5 < life <= LATE for life in lives(rig).values())
    rig.update(delete_after_idle_seconds=None)
    rig.watch()
    assert {key for key, life in lives(rig).items() if life == -1} == lasting
    assert all(life == -1 or life > 86_000 for life in lives(rig).values())
    rig.advance(10 * IDLE)
    assert rig.choose(unit="u")["repeat"]


@pytest.mark.parametrize("leave", ["delete", "keep"])
def test_a_list_of_names_does_not_last_for_one_that_has_left_it(rig, leave):
    def shard(name):
        return rig.store.state_key(name).split("}")[0]

    neighbour = next(name for name in map(str, range(10_000)) if shard(name) == shard(NAME))
    rig.create(neighbour, delete_after_idle_seconds=IDLE)
    rig.create(delete_after_idle_seconds=1000 * IDLE)
    if leave == "delete":
        rig.delete(f"/experiments/{NAME}")
    else:
        rig.update(delete_after_idle_seconds=None)
    assert IDLE - 5 < rig.redis.ttl(*rig.keys("*:fleeting")) <= LATE


def test_listing_pages_through_both_kinds(rig):
    for name in ("a", "b1", "b2", "b3", "c"):
        rig.create(name, delete_after_idle_seconds=None if name in ("b1", "b3") else IDLE)
    rig.advance(IDLE - 10)
    assert pages(rig, limit=3) == [["a", "b1", "b2"], ["b3", "c"]]
    assert pages(rig, limit=2, prefix="b") == [["b1", "b2"], ["b3"]]
    rig.advance(LATE - IDLE + 10)
    assert pages(rig) == [["b1", "b3"]]


def test_the_name_can_be_used_again_and_old_ids_are_void(rig):
    rig.create(delete_after_idle_seconds=IDLE, **EVERY_KEY)
    other = rig.worker()
    old = other.choose(unit="u")
    rig.advance(LATE)
    rig.create(arms="xy", delete_after_idle_seconds=IDLE)
    assert refusal(other.post("/observe", report(old))) == (404, "unknown_decision")
    new = other.choose(unit="u")
    assert (new["arm"] in "xy", new["repeat"]) == (True, False)
    assert rig.totals() == {"decisions": 1, "pending": 1}
    assert rig.keys("*:faded") == rig.keys("*:buckets") == []
