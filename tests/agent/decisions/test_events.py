"""`event_id` and `occurred_at`."""

import random
from datetime import UTC, datetime

import pytest

from tests.agent.rig import NAME, body, outcome, refusal, report

HOUR, DAY = 3600, 86_400


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def by_unit(reward=1, unit="u", **fields):
    return {"experiment": NAME, "unit": unit, "reward": reward, **fields}


def tell(rig, request):
    return outcome(rig.post("/observe", request).json())


def tell_all(rig, requests):
    answers = []
    for start in range(0, len(requests), 1000):
        batch = {"requests": requests[start : start + 1000]}
        answers += map(outcome, body(rig.post("/observe/batch", batch))["results"])
    return answers


def visits(rig, count, pause=2):
    made = []
    for _ in range(count):
        made.append(rig.choose(unit="u"))
        rig.advance(pause)
    return made


def test_every_visit_of_a_frequent_visitor_counts(rig):
    rig.create(sticky_seconds=1)
    for visit in range(40):
        visits(rig, 1)
        event = by_unit(int(visit % 10 == 0), event_id=f"visit {visit}")
        assert [tell(rig, event), tell(rig, event)] == ["recorded", "duplicate"]
    assert rig.totals() == {"decisions": 40, "successes": 4, "failures": 36}


@pytest.mark.parametrize("pause", [2, DAY / 3], ids=["soon", "generations apart"])
@pytest.mark.parametrize("again", ["unit", "same id", "other id"])
@pytest.mark.parametrize("first", ["unit", "id"])
def test_an_event_belongs_to_its_unit_on_either_route(rig, first, again, pause):
    rig.create(sticky_seconds=1)
    [old] = visits(rig, 1, pause)
    event = {"event_id": "訂單 7"}
    assert tell(rig, (by_unit() if first == "unit" else report(old)) | event) == "recorded"
    [new] = visits(rig, 1)
    resent = {"unit": by_unit(), "same id": report(old), "other id": report(new)}[again] | event
    assert body(rig.post("/observe", resent)) == {
        "experiment": NAME,
        "arm": old["arm"],
        "status": "duplicate",
    }
    assert tell(rig, resent | {"reward": 0}) == "conflicting_reward"
    assert rig.totals() == {"decisions": 2, "successes": 1, "pending": 1}


def test_other_units_and_decisions_may_use_the_same_id(rig):
    rig.create()
    plain = [report(each, event_id="1") for each in rig.choose_many(2)]
    for unit in "uv":
        rig.choose(unit=unit)
    units = [by_unit(unit=unit, event_id=1) for unit in "uv"]
    assert tell_all(rig, plain + units + units) == ["recorded"] * 4 + ["duplicate"] * 2


def test_a_decision_still_takes_one_outcome(rig):
    rig.create(sticky_seconds=1)
    visits(rig, 1)
    events = [by_unit(1), by_unit(1, event_id="second"), by_unit(0, event_id="third")]
    assert tell_all(rig, events) == ["recorded", "duplicate", "conflicting_reward"]
    visits(rig, 1)
    # The one that was acknowledged is remembered, and the one that was refused is not.
    assert tell_all(rig, events[1:]) == ["duplicate", "recorded"]


def test_a_resend_is_a_duplicate_for_a_window_whatever_has_changed(rig):
    rig.create(window_seconds=1000, sticky_seconds=1, pinned="a")
    [decision] = visits(rig, 1, pause=900)
    event = by_unit(event_id="sale", arm="a")
    assert tell(rig, event) == "recorded"
    rig.advance(900)
    assert tell(rig, by_unit()) == "unknown_decision"
    assert tell(rig, event) == tell(rig, report(decision, event_id="sale")) == "duplicate"
    rig.update(pinned="b")
    visits(rig, 1)
    assert tell_all(rig, [event, event | {"event_id": "new"}]) == ["duplicate", "arm_mismatch"]
    rig.advance(2000)
    visits(rig, 1)
    assert tell(rig, by_unit(event_id="sale")) == "recorded"
    assert len(rig.keys("*:events:*")) == 1


@pytest.mark.parametrize("first", ["unit", "id"])
def test_an_event_outlasts_its_unit_s_decision_on_either_route(rig, first):
    rig.create()
    rig.observe(rig.choose(), event_id="an earlier one")
    [old] = visits(rig, 1, pause=80_000)
    event = {"event_id": "order"}
    assert tell(rig, (by_unit() if first == "unit" else report(old)) | event) == "recorded"
    rig.advance(9_000)
    [new] = visits(rig, 1)
    assert tell_all(rig, [report(new) | event, by_unit() | event]) == ["duplicate"] * 2


def test_a_slightly_slow_clock_does_not_swallow_a_new_event(rig):
    rig.create(sticky_seconds=1)
    rig.observe(visits(rig, 1, pause=HOUR)[0])
    then = at(rig.now() - 2)
    visits(rig, 1)
    requests = [by_unit(occurred_at=then), *[by_unit(occurred_at=then, event_id="new")] * 2]
    assert tell_all(rig, requests) == ["duplicate", "recorded", "duplicate"]


def test_racing_workers_count_an_event_once(rig):
    rig.create(sticky_seconds=1)
    old, new = visits(rig, 2)
    requests = [each | {"event_id": "sale"} for each in (report(old), report(new), by_unit())]
    workers = [rig, rig.worker()]
    answers = rig.together(
        workers[n % 2].send("POST", "/observe", requests[n % 3]) for n in range(30)
    )
    assert sorted(body(each)["status"] for each in answers) == ["duplicate"] * 29 + ["recorded"]


def test_a_time_picks_the_decision_that_the_unit_had_then(rig):
    rig.create(sticky_seconds=1)
    start = rig.now()
    made = visits(rig, 3, pause=HOUR)
    times = [start + 1.5 * HOUR, start + 1.6 * HOUR, start - 200]
    requests = [by_unit(occurred_at=at(time)) for time in times]
    assert tell_all(rig, requests) == ["recorded", "duplicate", "recorded"]
    assert rig.observe_many(made) == ["duplicate", "duplicate", "recorded"]


def test_a_time_must_be_possible_and_say_its_offset(rig):
    rig.create(window_seconds=HOUR)
    decision, now = rig.choose(unit="u"), rig.now()
    bad = [at(now + 400), at(now - 400), at(now)[:19], at(now)[:10], now, "2026-02-30T00:00:00Z"]
    for time in [*bad, "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"]:
        for request in (report(decision), by_unit(), by_unit(event_id="e")):
            answer = rig.post("/observe", request | {"occurred_at": time})
            assert refusal(answer) == (422, "invalid_request")
            assert "occurred_at" in answer.text
    mixed = [report(decision, occurred_at=at(now + 200).replace("+00:00", "z")), {}]
    assert tell_all(rig, mixed) == ["recorded", "invalid_request"]
    late, then = rig.choose(), rig.now()
    rig.advance(2 * HOUR)
    assert tell(rig, report(late, occurred_at=at(then))) == "decision_expired"


def test_both_need_a_key(redis_rig):
    redis_rig.create(public_observe=True)
    decision, guarded = redis_rig.choose(), redis_rig.worker(admin_key="secret")
    for field in ({"event_id": "e"}, {"occurred_at": at(redis_rig.now())}):
        assert tell(guarded, report(decision) | field) == "unauthorized"
    assert tell(guarded, report(decision)) == "recorded"


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "random"},
        {},
        pytest.param({"half_life_seconds": 3 * DAY}, marks=pytest.mark.long),
    ],
)
def test_a_nightly_upload_leaves_the_rates_right_before_and_after(redis_rig, settings):
    rig, rng, rates = redis_rig, random.Random(1), {"a": 0.2, "b": 0.3}
    rig.create(feedback="successes_only", window_seconds=7 * DAY, min_share=0.3, seed=1, **settings)

    def check():
        for arm in rig.state()["arms"]:
            assert arm["posterior"]["mean"] == pytest.approx(rates[arm["name"]], rel=0.15)
            assert arm["rate"] == pytest.approx(rates[arm["name"]], rel=0.15)

    for day in range(3):
        upload = []
        for hour in range(24):
            won = (d for d in rig.choose_many(100 + 10 * hour) if rng.random() < rates[d["arm"]])
            now = rig.now()
            upload += [report(each, occurred_at=at(now + rng.uniform(0, 300))) for each in won]
            rig.advance(HOUR)
            if day and hour % 8 == 7:
                check()
        assert set(tell_all(rig, upload)) == {"recorded"}
        check()


def test_prompt_reports_with_times_let_silence_age_as_ever(redis_rig):
    rig = redis_rig
    rig.create(arms="a", feedback="successes_only")
    first = rig.choose()
    rig.advance(10)
    rig.observe(first, occurred_at=at(rig.now()))
    rig.choose_many(99)
    rig.advance(HOUR)
    assert rig.posterior() == pytest.approx((2, 100))
