"""Each reward teaches once, every worker has the same model, and memory is freed."""

import asyncio
import random
import threading

import pytest

from agent.model.context.knowledge import Knowledge
from policies.context.learner import Learner
from tests.agent.rig import NAME, body, refusal, report
from tests.agent.visitors import FEATURES, beliefs, choose_for, explain, segments, send, visit

PATH = f"/experiments/{NAME}"
SILENT = {"feedback": "successes_only", "window_seconds": 1000}
on_redis = pytest.mark.parametrize("rig", ["redis"], indirect=True)


def key(rig, suffix):
    return rig.store.state_key(NAME).removesuffix("state") + suffix


def suffixes(rig):
    return {each.removeprefix(key(rig, "")) for each in rig.keys(f"*:{NAME}:*")}


def codes(rig):
    return [each["code"] for each in rig.state()["warnings"] if each["code"] != "not_durable"]


@pytest.fixture
def eager(monkeypatch):
    """Checkpoints come as often as they can, and in many pieces."""
    monkeypatch.setattr("agent.learning.follower.Follower._is_due", lambda _, page: page.may_save)
    monkeypatch.setattr("agent.learning.follower.SAVING_SHARE", float("inf"))
    monkeypatch.setattr("agent.store.lessons.PIECE_BYTES", 256)


def test_a_resent_reward_teaches_nothing(rig):
    rig.create(context=FEATURES)
    visits = visit(rig, 60)
    before = beliefs(rig)
    assert set(send(rig, [report(each, int(won)) for _, each, won in visits])) == {"duplicate"}
    assert beliefs(rig) == before


def test_workers_agree_through_checkpoints(rig, eager):
    rig.create(context=FEATURES)
    lagging = rig.worker()
    visit(lagging, 30)
    beliefs(lagging)
    for seed in range(1, 4):
        visit(rig, 100, seed)
        rig.advance(3)
        rig.state()
    assert rig.redis.llen(key(rig, "lessons")) <= 201
    assert rig.redis.llen(key(rig, "model")) > 17
    visit(rig, 10, 9)
    for worker in (lagging, rig.worker()):
        assert beliefs(worker) == pytest.approx(beliefs(rig), abs=1e-8)
        for by in ("device", "basket"):
            assert segments(worker, by) == segments(rig, by)


@on_redis
def test_a_worker_forgets_what_the_store_rolled_back(rig):
    rig.create(context=FEATURES)
    visit(rig, 40)
    saved = rig.dump()
    visit(rig, 40, 1)
    beliefs(rig)
    rig.restore(saved)
    other = rig.worker()
    visit(other, 40, 2, likes={"phone": "b", "desktop": "a"})
    assert beliefs(rig) == pytest.approx(beliefs(other), abs=1e-8)


@on_redis
def test_a_new_experiment_of_the_same_name_starts_afresh(rig):
    rig.create(context=FEATURES)
    visit(rig, 100)
    beliefs(rig)
    other = rig.worker()
    for context in ({"tier": "category"}, {"tier": "number"}, None):
        other.delete(PATH)
        other.create(arms="xyz", context=context, policy="thompson")
        if context:
            assert segments(rig, "tier") == []
        if context == {"tier": "number"}:
            rig.choose(context={"tier": 1.5})
            assert segments(rig, "tier")[0]["low"] == 1.5
        assert rig.choose()["propensity"] == pytest.approx(1 / 3)


@on_redis
def test_a_saver_that_dies_holds_nothing_up_for_long(rig, eager):
    rig.create(context=FEATURES)
    visit(rig, 20)
    rig.advance(3)
    rig.state()
    rig.state()
    summed = rig.redis.hget(key(rig, "state"), "checkpoint")
    rig.redis.rpush(key(rig, "next_model"), f"{'0' * 16}{rig.now() * 1000:.0f}", "half")
    visit(rig, 20, 1)
    rig.state()
    assert rig.redis.hget(key(rig, "state"), "checkpoint") == summed
    rig.advance(30)
    rig.state()
    assert rig.redis.hget(key(rig, "state"), "checkpoint") == b"80"
    assert beliefs(rig.worker()) == pytest.approx(beliefs(rig), abs=1e-8)


def test_a_full_refund_leaves_what_a_zero_would(rig):
    rig.create(context=FEATURES, reward_type="amount", reward_cap=50, policy="random", seed=1)
    visits = visit(rig, 300, reward=80)
    assert explain(rig, device="phone")["a"]["mean"] > 30
    latest = rig.get(f"/experiments/{NAME}/history").json()["points"][-1]["arms"][0]
    assert ("amount" in latest, "belief" in latest) == (True, False)
    refunds = [report(each, -80, event_id="refund") for _, each, won in visits if won]
    assert set(send(rig, refunds)) == {"recorded"}
    assert explain(rig, device="phone")["a"]["mean"] < 2
    assert {arm["counted"] for each in segments(rig, "device") for arm in each["arms"]} == {0}


@on_redis
def test_young_silence_is_not_taken_for_failure(rig):
    """Successes take up to 400 s. Phones came long ago, and desktops keep coming."""
    rig.create(arms="a", context=FEATURES, **SILENT)
    rng, due = random.Random(1), []
    for step in range(40):
        contexts = [{"device": "phone" if step < 28 else "desktop"}] * 100
        due += [(step + rng.randrange(1, 20), each) for each in choose_for(rig, contexts)[:30]]
        rig.observe_many([each for when, each in due if when == step])
        rig.advance(20)
    phone, desktop = (explain(rig, device=each)["a"]["mean"] for each in ("phone", "desktop"))
    plain = {each["value"]: each["arms"][0] for each in segments(rig, "device")}["desktop"]
    assert plain["successes"] / plain["decisions"] < 0.12
    assert (phone, desktop) == pytest.approx((0.3, 0.3), abs=0.06)


def test_silence_is_taught_after_a_time_with_no_requests_and_a_cancel_never_is(rig):
    rig.create(arms="a", context=FEATURES, **SILENT)
    decisions = choose_for(rig, [{"device": "phone"}] * 300)
    send(rig, [report(each, None) for each in decisions[:50]])
    rig.observe_many(decisions[100:150])
    rig.advance(10)
    rig.state()
    send(rig, [report(each, None) for each in decisions[50:100]])  # these were trials by now
    choose_for(rig, [{"device": "phone"}] * 300)
    assert all(rig.redis.ttl(each) < 0 for each in rig.keys("*:contexts:*"))
    rig.advance(2000)
    [segment] = segments(rig.worker(), "device")
    assert segment["arms"] == [{"name": "a", "decisions": 600, "successes": 50, "failures": 450}]
    assert explain(rig, device="phone")["a"]["mean"] == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("settings", [{"window_seconds": 1000}, SILENT], ids=["explicit", "silent"])
@on_redis
def test_contexts_go_with_their_window(rig, settings):
    rig.create(context=FEATURES, log_size=0, **settings)
    choose_for(rig, [{"device": "phone"}] * 100)
    for seconds in (1100, 3):
        rig.advance(seconds)
        rig.worker().state()
    assert not {each for each in suffixes(rig) if ":" in each}
    assert rig.redis.llen(key(rig, "lessons")) == 1


@on_redis
def test_every_key_goes_with_an_idle_experiment(rig, eager):
    rig.create(context=FEATURES, delete_after_idle_seconds=5000, **SILENT)
    visit(rig, 50, silent=True)
    rig.advance(3)
    rig.state()
    choose_for(rig, [{}] * 20)
    assert {"model", "lessons", "waiting:1"} <= suffixes(rig)
    assert all(0 < rig.redis.ttl(key(rig, each)) < 5200 for each in suffixes(rig))


@pytest.mark.parametrize("suffix", ["lessons", "model"])
@on_redis
def test_a_model_is_never_served_short_of_its_lessons(rig, eager, suffix):
    rig.create(context=FEATURES)
    visit(rig, 20)
    rig.advance(3)
    rig.state()
    rig.redis.delete(key(rig, suffix))
    for answer in (rig.get(PATH), rig.worker().post("/choose", {"experiment": NAME})):
        assert refusal(answer) == (503, "experiment_damaged")
        assert f"'{suffix}'" in answer.text


@pytest.mark.parametrize(
    "junk", ["junk", "[1]", '[1,0,1,3,0,1,9,0,"phone"]', '[1,0,1,3,0,1,0,0,1,"x"]']
)
@on_redis
def test_a_lesson_that_banditd_never_wrote_is_damage(rig, junk):
    rig.create(context=FEATURES)
    rig.choose()
    rig.redis.lset(key(rig, "lessons"), 0, junk)
    assert refusal(rig.worker().get(PATH)) == (503, "experiment_damaged")


@on_redis
def test_a_reward_whose_context_was_lost_is_counted_and_warned_of(rig):
    rig.create(context=FEATURES)
    decision = rig.choose(context={"device": "phone"})
    rig.redis.delete(*rig.keys("*:contexts:*"))
    assert rig.observe(decision)["status"] == "recorded"
    assert codes(rig) == ["contexts_lost"]
    assert rig.get(f"{PATH}/log").text.endswith("false,\n")


@on_redis
def test_a_slow_fit_holds_up_no_other_experiment_and_is_warned_of(rig, monkeypatch):
    rig.create(arms="abc", context=FEATURES)
    rig.create("other", context=FEATURES)
    rig.create("plain")
    decisions = rig.choose_many(5)
    release, fit = threading.Event(), Learner.fit

    def slow(learner, features, arms, level):
        if arms == 3:
            release.wait(10)
        return fit(learner, features, arms, level)

    async def meanwhile():
        await rig.send("POST", "/observe", report(decisions[0]))
        await asyncio.sleep(1)
        batch = {"requests": [{"experiment": NAME}] * 200}
        late = asyncio.create_task(rig.send("POST", "/choose/batch", batch))
        others = [await rig.send("POST", "/choose", {"experiment": n}) for n in ("other", "plain")]
        await late
        release.set()
        return others, late.result()

    monkeypatch.setattr(Learner, "fit", slow)
    others, late = rig.run(meanwhile())
    assert [each.status_code for each in others] == [200, 200]
    assert {each["propensity"] for each in body(late)["results"]} == {decisions[0]["propensity"]}
    assert codes(rig) == ["model_behind"]


@on_redis
def test_a_worker_lets_go_of_models_that_are_not_in_use(rig, monkeypatch):
    monkeypatch.setattr("agent.learning.followers.MOST_BYTES", 0)
    monkeypatch.setattr("agent.learning.followers.IN_USE_SECONDS", 1e-9)
    rig.create(context=FEATURES)
    visit(rig, 20)
    before = beliefs(rig)
    assert rig.dispatcher.followers.of(NAME).fit
    rig.create("other", context=FEATURES)
    assert rig.dispatcher.followers.of(NAME).fit is None
    assert beliefs(rig) == pytest.approx(before, abs=1e-8)


@pytest.mark.parametrize("junk", [b"", b"junk", b"PK\x03\x04 and no more"])
def test_a_spoiled_checkpoint_is_a_value_error(junk):
    with pytest.raises(ValueError, match=r"checkpoint|pickle"):
        Knowledge.unpacked(junk)
