"""A unit keeps its decision, and a reward can find that decision by the unit alone."""

import json
from urllib.parse import urlsplit

import pytest

from agent.decisions.choose import TRUSTED_RUN
from agent.store.experiment import ExperimentStore
from agent.store.scripts import SCRIPTS
from tests.agent.rig import NAME, body, outcome, refusal
from tests.proxy import Proxy


def asking(unit, **fields):
    return {"experiment": NAME, "unit": unit, **fields}


def telling(unit, reward=1, **fields):
    return asking(unit, **({"cancel": True} if reward is None else {"reward": reward}), **fields)


def batch(worker, route, requests):
    return body(worker.post(f"/{route}/batch", {"requests": requests}))["results"]


def choose_for(worker, units):
    return batch(worker, "choose", [asking(unit) for unit in units])


def tell(worker, unit, reward=1, **fields):
    return outcome(worker.post("/observe", telling(unit, reward, **fields)).json())


def again(decision):
    return decision | {"repeat": True}


def test_a_repeat_is_the_same_decision_whatever_was_learned_since(rig):
    rig.create(arms=[{"name": arm, "payload": [arm]} for arm in "ab"], policy="thompson")
    first = rig.choose(unit="u")
    assert not first["repeat"]
    rig.observe_many([each for each in rig.choose_many(30) if each["arm"] == "a"])
    rig.advance(3600)
    assert rig.worker().choose(unit="u") == again(first)
    rig.observe(first)
    assert rig.choose(unit="u") == again(first)
    assert rig.totals()["decisions"] == 31


def test_an_integer_is_its_decimal_string(rig):
    rig.create()
    for number in (0, -7, 10**30):
        first = rig.choose(unit=number)
        assert rig.choose(unit=str(number)) == again(first)
        assert tell(rig, number) == "recorded"
    assert not rig.choose(unit="00")["repeat"]


def test_any_text_is_a_unit_of_its_own(rig):
    units = ["a/b", "{x}", "按鈕", " ", "a", "A", "a ", "a\0", "\r\n", "é", "e\u0301", "🎰" * 256]
    rig.create()
    first = choose_for(rig, units)
    assert choose_for(rig, units) == [again(each) for each in first]
    assert [tell(rig, unit) for unit in units] == ["recorded"] * len(units)


def test_a_bad_unit_is_refused(redis_rig):
    redis_rig.create()
    for unit in ("", "x" * 257, 10**256, True, 1.5, ["u"], "\ud800"):
        for route, request in (("/choose", asking(unit)), ("/observe", telling(unit))):
            response = redis_rig.post(route, content=json.dumps(request))
            assert refusal(response) == (422, "invalid_request")
    assert redis_rig.totals() == {}


def test_one_unit_many_times_in_a_batch_gets_one_decision(rig):
    rig.create()
    u, v, *rest = choose_for(rig, ["u", "v"] * 50)
    assert (u["repeat"], v["repeat"]) == (False, False)
    assert rest == [again(u), again(v)] * 49
    results = batch(rig, "observe", [telling("u")] * 3 + [telling("u", 0)])
    assert list(map(outcome, results)) == ["recorded", *["duplicate"] * 2, "conflicting_reward"]
    assert rig.totals() == {"decisions": 2, "successes": 1, "pending": 1}


@pytest.mark.parametrize("settings", [{"policy": "thompson"}, {"seed": 1}], ids=str)
def test_racing_workers_give_a_unit_one_decision_and_one_reward(rig, settings):
    rig.create(**settings)
    workers = [rig, rig.worker()]

    def race(route, request):
        sends = (workers[i % 2].send("POST", route, request(i // 2 % 5)) for i in range(40))
        return [body(response) for response in rig.together(sends)]

    decisions = race("/choose", asking)
    assert len({each["decision_id"] for each in decisions}) == 5
    assert sum(not each["repeat"] for each in decisions) == 5
    assert [outcome(each) for each in race("/observe", telling)].count("recorded") == 5
    assert rig.totals() == {"decisions": 5, "successes": 5}


def test_full_batches_of_units_can_arrive_at_once(redis_rig):
    redis_rig.store.link.patience = 60  # a busy machine must not shed them
    redis_rig.create()
    batches = [[asking(f"{n}:{i}") for i in range(1000)] for n in range(9)]
    sends = (redis_rig.send("POST", "/choose/batch", {"requests": each}) for each in batches)
    last = body(redis_rig.together(sends)[-1])["results"]
    assert batch(redis_rig, "choose", batches[-1]) == [again(each) for each in last]
    assert redis_rig.totals()["decisions"] == 9000


def test_past_the_window_a_unit_keeps_its_arm_and_teaches_nothing(rig):
    rig.create(window_seconds=100, sticky_seconds=1000)
    first = rig.choose(unit="u")
    rig.advance(990)
    assert rig.choose(unit="u") == again(first)
    assert tell(rig, "u") == "decision_expired"
    assert rig.totals() == {"decisions": 1, "expired": 1}
    rig.advance(11)  # the repeat did not extend it
    assert not rig.choose(unit="u")["repeat"]
    assert tell(rig, "u") == "recorded"


def test_past_stickiness_a_unit_can_still_be_rewarded(rig):
    rig.create(window_seconds=1000, sticky_seconds=10)
    rig.choose(unit="u")
    rig.advance(990)
    assert tell(rig, "u") == "recorded"
    assert not rig.choose(unit="u")["repeat"]


def test_memory_is_freed_when_stickiness_ends(rig):
    rig.create(window_seconds=100, sticky_seconds=400)
    for step in range(20):
        choose_for(rig, range(10 * step, 10 * step + 10))
        rig.advance(60)
    generations = rig.keys("*:units:*")
    assert 60 <= sum(map(rig.redis.hlen, generations)) <= 90
    assert all(rig.redis.pttl(key) > 0 for key in generations)
    rig.advance(400)
    assert tell(rig, 199) == "unknown_decision"
    kept = [key.rsplit(":")[-1] for key in rig.keys(f"*:{NAME}:*")]
    assert kept == ["counts", "history", "journal", "log", "recent", "record", "state"]


def test_a_change_of_sticky_seconds_reaches_units_already_held(rig):
    rig.create(window_seconds=100)
    first, other = rig.choose(unit="u"), rig.worker()
    other.update(sticky_seconds=10_000)
    assert rig.redis.ttl(rig.keys("*:units:*")[0]) > 9000
    rig.advance(5000)
    assert rig.choose(unit="u") == again(first)
    other.update(sticky_seconds=None)
    assert rig.keys("*:units*") == []
    assert not rig.choose(unit="u")["repeat"]


def test_the_store_holds_only_a_hash_that_differs_between_experiments(rig):
    for name in (NAME, "other"):
        rig.create(name)
        assert not rig.choose(name, unit="visitor-4711")["repeat"]
    tell(rig, "visitor-4711")
    assert "visitor" not in repr(rig.dump())
    one, other = map(rig.redis.hkeys, rig.keys("*:units:*"))
    assert one != other


def test_pausing_an_arm_moves_only_its_units(rig):
    rig.create(arms="abc", policy="random", seed=1)
    before = choose_for(rig, range(30))
    held = [each for each in before if each["arm"] == "c"]
    assert {each["arm"] for each in before} == set("abc")
    rig.worker().update(arms=[{"name": "c", "active": False}])
    after = choose_for(rig, range(30))
    for old, new in zip(before, after, strict=True):
        assert (new["arm"] != "c" and not new["repeat"]) if old in held else new == again(old)
    assert {rig.observe(each)["arm"] for each in held} == {"c"}
    assert [arm["successes"] for arm in rig.state()["arms"]] == [0, 0, len(held)]
    rig.update(arms=[{"name": "c", "active": True}])
    assert choose_for(rig, range(30)) == [again(each) for each in after]


def test_observe_by_unit_refuses_what_observe_by_id_does(rig):
    assert tell(rig, "u") == "unknown_experiment"
    rig.create()
    assert tell(rig, "u") == "unknown_decision"
    decision = rig.choose(unit="u", eligible=["a"])
    assert tell(rig, "u", arm="b") == "arm_mismatch"
    assert tell(rig, "u", 0, arm="a") == "recorded"
    assert rig.observe_many([decision], 0) == ["duplicate"]
    assert [tell(rig, "u", 1), tell(rig, "u", None)] == ["conflicting_reward"] * 2
    assert rig.totals() == {"decisions": 1, "failures": 1}


@pytest.mark.parametrize("gap", [0, 500], ids=["one generation", "two generations"])
def test_a_resent_reward_is_a_duplicate_while_its_decision_is_in_its_window(rig, gap):
    rig.create(window_seconds=1000)
    rig.choose(unit="u", eligible=["a"])
    assert tell(rig, "u") == "recorded"
    rig.advance(gap)
    rig.choose(unit="u", eligible=["b"])
    resent = body(rig.post("/observe", telling("u")))
    assert (resent["arm"], resent["status"]) == ("a", "duplicate")
    rig.advance(gap * 1.1)
    assert tell(rig, "u", 1 if gap else 0) == "recorded"
    assert rig.state()["arms"][1]["successes" if gap else "failures"] == 1


def test_the_duplicate_rule_holds_within_a_batch(rig):
    rig.create()
    old, _ = batch(rig, "choose", [asking("u", eligible=[arm]) for arm in "ab"])
    reports = [telling("nobody"), {"decision_id": old["decision_id"], "reward": 1}, telling("u")]
    results = batch(rig, "observe", reports)
    assert list(map(outcome, results)) == ["unknown_decision", "recorded", "duplicate"]


def test_a_cancelled_decision_gives_way_to_a_new_one(rig):
    rig.create()
    rig.choose(unit="u")
    assert [tell(rig, "u", None), tell(rig, "u", None)] == ["recorded", "duplicate"]
    second = rig.choose(unit="u")
    assert not second["repeat"]
    rig.observe(second, None)
    assert not rig.choose(unit="u")["repeat"]
    assert tell(rig, "u", None) == "recorded"
    assert rig.totals() == {"decisions": 3, "cancelled": 3}


def test_a_unit_with_many_decisions_stays_small_and_remembers_its_reward(rig):
    rig.create()
    rig.choose(unit="u", eligible=["b"])
    tell(rig, "u")
    decisions = batch(rig, "choose", [asking("u", eligible=[arm]) for arm in "ab" * 40])
    (held,) = rig.redis.hvals(*rig.keys("*:units:*"))
    assert len(held) < 1000
    assert rig.choose(unit="u") == again(decisions[-1])
    assert [tell(rig, "u", 1), tell(rig, "u", 0)] == ["duplicate", "recorded"]
    assert rig.observe_many(decisions, 0) == ["recorded"] * 79 + ["duplicate"]


@pytest.mark.parametrize("losses", [2, 1000], ids=["the worker resends", "the caller does"])
def test_a_lost_reply_counts_once(redis_rig, redis_url, losses):
    redis_rig.create()
    with Proxy(urlsplit(redis_url).port) as proxy:
        unlucky = redis_rig.worker(redis_url=f"redis://127.0.0.1:{proxy.port}/0")
        for script, route, request in (
            (SCRIPTS["choose"], "/choose", asking("u")),
            (SCRIPTS["observe"], "/observe", telling("u")),
        ):
            redis_rig.redis.script_load(script.plain.text)
            proxy.drop(script.plain.sha, b"\r\nok\r\n", losses)
            assert unlucky.post(route, request).status_code == (200 if losses == 2 else 503)
        assert proxy.dropped >= 4
    assert redis_rig.choose(unit="u")["repeat"]
    assert tell(redis_rig, "u") == "duplicate"
    assert redis_rig.totals() == {"decisions": 1, "successes": 1}


@pytest.fixture
def lookups(monkeypatch):
    calls, recall = [], ExperimentStore.recall
    monkeypatch.setattr(ExperimentStore, "recall", lambda *call: calls.append(1) or recall(*call))
    return calls


@pytest.mark.parametrize("settings", [{}, {"seed": 1}, {"positions": 2}], ids=str)
def test_after_a_run_of_new_units_none_is_looked_up_until_one_comes_back(rig, lookups, settings):
    rig.create(**settings)
    elsewhere = rig.worker().choose(unit="old")
    for number in range(TRUSTED_RUN):
        rig.choose(unit=number)
    lookups.clear()
    first, repeated = choose_for(rig, ["new", "new"])
    assert (repeated, lookups) == (again(first), [])

    newer, old = choose_for(rig, ["newer", "old"])
    assert (old, newer["repeat"], len(lookups)) == (again(elsewhere), False, 1)
    assert rig.choose(unit="new") == again(first)
    assert rig.totals()["decisions"] == TRUSTED_RUN + 3


def test_after_a_run_of_new_units_a_decision_is_still_handed_over(rig):
    rig.create()
    first, *_ = [rig.choose(unit=f"u{number}") for number in range(TRUSTED_RUN + 1)]
    assert rig.choose(unit="member", previous_unit="u0") == again(first)


@pytest.mark.parametrize(
    "settings", [{"seed": 1}, {"policy": "ucb1", "arms": "abcdefghij"}], ids=str
)
def test_a_wrong_guess_that_a_unit_is_new_writes_nothing(rig, settings):
    """Not even a claim on the next turn, which would hold up others, and fail on a full Redis."""
    rig.create(**settings)
    first, *_ = [rig.choose(unit=number) for number in range(TRUSTED_RUN + 1)]
    rig.worker().choose(unit="elsewhere")
    before = rig.dump()
    assert rig.choose(unit=0) == again(first)
    assert rig.dump() == before
