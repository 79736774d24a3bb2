"""The warnings that follow recent traffic: each comes with its fault, and goes with it."""

from datetime import UTC, datetime

import pytest

from tests.agent.rig import NAME, body, outcome, report

MINUTE, HOUR, DAY = 60, 3600, 86_400
OTHERS = {"not_durable"}
FEEDBACKS = ["explicit", "successes_only"]


@pytest.fixture(params=["new", "months old"])
def start(request, redis_rig):
    """Creates the experiment, and may give it a healthy past."""

    def start(feedback):
        redis_rig.create(feedback=feedback, policy="random")
        for _ in range(6 * (request.param == "months old")):
            serve(redis_rig, 1000, 10)
            redis_rig.advance(20 * DAY)
        return redis_rig

    return start


def messages(rig):
    found = {each["code"]: each["message"] for each in rig.state()["warnings"]}
    return {code: message for code, message in found.items() if code not in OTHERS}


def codes(rig):
    return set(messages(rig))


def faults(rig):
    """For traffic whose rate does change, which is rightly warned of too."""
    return codes(rig) - {"rate_shifted"}


def send(rig, route, requests):
    return body(rig.post(f"/{route}/batch", {"requests": requests}))["results"]


def of_units(units, **fields):
    return [{"experiment": NAME, "unit": str(unit), **fields} for unit in units]


def serve(rig, count, one_in=None, batch=1000, zeros=None):
    """Decisions, of which one in so many succeeds at once. By default none is answered."""
    zeros = rig.state()["feedback"] == "explicit" if zeros is None else zeros
    for first in range(0, count, batch):
        decisions = enumerate(rig.choose_many(min(batch, count - first)), first)
        if one_in:
            rewards = [(each, int(n % one_in == 0)) for n, each in decisions]
            send(rig, "observe", [report(*each) for each in rewards if zeros or each[1]])


@pytest.mark.parametrize("feedback", FEEDBACKS)
@pytest.mark.parametrize(("one_in", "batch"), [(10, 1000), (50, 1000), (10, 50)])
def test_rewards_stop_and_come_back(start, feedback, one_in, batch):
    rig = start(feedback)
    serve(rig, 1000, one_in, batch)
    serve(rig, 5000, batch=batch)
    assert faults(rig) == set()
    rig.advance(2 * MINUTE)
    assert faults(rig) == {"rewards_stopped"}
    assert "brought none" in messages(rig)["rewards_stopped"]
    rig.advance(2 * DAY)
    assert faults(rig) == {"rewards_stopped"}
    serve(rig, 1000, one_in, batch)
    assert faults(rig) == set()


@pytest.mark.parametrize("feedback", FEEDBACKS)
@pytest.mark.parametrize("wait", [2 * MINUTE, 2 * DAY])
def test_one_reward_and_then_silence(rig, feedback, wait):
    rig.create(feedback=feedback)
    rig.observe(rig.choose())
    serve(rig, 5000)
    rig.advance(wait)
    assert codes(rig) == {"rewards_stopped"}


def test_a_trickle_does_not_hide_that_rewards_stopped(start):
    rig = start("explicit")
    serve(rig, 1000, 10)
    for _ in range(10):
        rig.advance(MINUTE)
        serve(rig, 500, 100, zeros=False)
    assert "brought only" in messages(rig)["rewards_stopped"]


def test_cancels_are_neither_rewards_nor_missing_ones(redis_rig):
    rig = redis_rig
    rig.create()
    serve(rig, 1000, 10)
    rig.observe_many(rig.choose_many(1000), None)
    rig.advance(2 * MINUTE)
    assert codes(rig) == set()
    rig.observe_many(rig.choose_many(1000)[::2], None)
    rig.advance(2 * MINUTE)
    assert codes(rig) == {"rewards_stopped"}


def test_slow_rewards_are_waited_for(redis_rig):
    rig = redis_rig
    rig.create(feedback="successes_only")
    decisions = rig.choose_many(1000)
    rig.advance(3 * HOUR)
    rig.observe_many(decisions[::10])
    rig.advance(7 * DAY)
    rig.observe(rig.choose(), None)
    serve(rig, 3000)
    rig.advance(2 * HOUR)
    assert codes(rig) == set()
    rig.advance(DAY)
    assert faults(rig) == {"rewards_stopped"}


@pytest.mark.parametrize("batch", [1000, 20])
def test_every_decision_is_rewarded(start, batch):
    rig = start("successes_only")
    serve(rig, 2000, 1, batch)
    assert faults(rig) == {"all_successes"}
    assert "only when the visitor succeeds" in messages(rig)["all_successes"]
    serve(rig, 500, 10, batch)
    assert faults(rig) == set()


@pytest.mark.parametrize("batch", [1000, 20])
def test_one_failure_and_then_only_successes(start, batch):
    rig = start("explicit")
    rig.observe(rig.choose(), 0)
    serve(rig, 3000, 1, batch)
    assert faults(rig) == {"all_successes"}
    serve(rig, 100, 10, batch)
    assert faults(rig) == set()


def test_failures_are_no_longer_reported(start):
    rig = start("explicit")
    serve(rig, 1000, 2)
    serve(rig, 4000, 2, zeros=False)
    rig.advance(2 * MINUTE)
    assert codes(rig) == {"all_successes"}


@pytest.mark.parametrize("feedback", FEEDBACKS)
def test_a_true_rate_of_99_percent_is_no_fault(redis_rig, feedback):
    redis_rig.create(feedback=feedback)
    for _ in range(8):
        decisions = redis_rig.choose_many(500)
        redis_rig.observe_many(decisions[5:])
        if feedback == "explicit":
            redis_rig.observe_many(decisions[:5], 0)
        assert codes(redis_rig) == set()


def test_a_frequent_visitor_needs_event_ids(redis_rig):
    rig = redis_rig
    rig.create(sticky_seconds=1)

    def visit(number, **fields):
        send(rig, "choose", of_units(range(50)))
        buyers = {unit for unit in range(50) if (unit + number) % 10 == 0}
        for units, reward in ((buyers, 1), (set(range(50)) - buyers, 0)):
            send(rig, "observe", of_units(units, reward=reward, **fields))
        rig.advance(2)

    for number in range(4):
        visit(number)
    assert codes(rig) == {"ambiguous_observes"}
    assert "event_id" in messages(rig)["ambiguous_observes"]
    for number in range(4, 8):
        visit(number, event_id=number)
    assert codes(rig) == set()


def test_conversions_come_after_the_unit_was_freed(rig):
    rig.create(window_seconds=60, feedback="successes_only")
    send(rig, "choose", of_units(range(100)))
    rig.advance(HOUR)
    answers = send(rig, "observe", of_units(range(100), reward=1))
    assert set(map(outcome, answers)) == {"unknown_decision"}
    assert faults(rig) == {"unmatched_observes"}
    send(rig, "choose", of_units(range(200)))
    send(rig, "observe", of_units(range(220), reward=1))
    send(rig, "choose", of_units(range(300, 400)))
    send(rig, "observe", of_units(range(300, 400), reward=1))
    assert faults(rig) == set()


@pytest.mark.parametrize("batch", [1000, 50])
@pytest.mark.parametrize(("percent", "found"), [(100, True), (60, True), (30, False)])
def test_one_unit_stands_for_many_visitors(redis_rig, batch, percent, found):
    rig = redis_rig
    rig.create()
    units = ["undefined" if n % 10 < percent / 10 else n for n in range(2000)]
    for first in range(0, 2000, batch):
        send(rig, "choose", of_units(units[first : first + batch]))
    assert codes(rig) == ({"dominant_unit"} if found else set())
    send(rig, "choose", of_units(range(2000, 2700)))
    assert codes(rig) == set()


def upload_nightly(rig, hours, *, timed):
    """The warnings of each hour up to the upload, and just after it."""
    saved, found = [], []
    for _ in range(hours):
        when = {"occurred_at": datetime.fromtimestamp(rig.now(), UTC).isoformat()} if timed else {}
        saved += [report(each, **when) for each in rig.choose_many(100)[::10]]
        rig.advance(HOUR)
        found.append(codes(rig))
    send(rig, "observe", saved)
    return [*found, codes(rig)]


@pytest.mark.parametrize("cure", ["occurred_at", "reporting at once"])
def test_a_nightly_upload_needs_its_times(redis_rig, cure):
    rig = redis_rig
    rig.create(feedback="successes_only", window_seconds=3 * DAY)
    assert upload_nightly(rig, 24, timed=False) == [set()] * 24 + [{"batched_rewards"}]
    assert upload_nightly(rig, 24, timed=False) == [{"batched_rewards"}] * 25
    if cure == "occurred_at":
        upload_nightly(rig, 24, timed=True)
    else:
        rig.advance(6 * HOUR)
        serve(rig, 500, 10)
    assert codes(rig) == set()


def test_uploads_are_waited_for_until_one_is_overdue(redis_rig):
    rig = redis_rig
    rig.create(feedback="successes_only", window_seconds=3 * DAY)
    for hours in (3, 24, 24):
        assert not any(upload_nightly(rig, hours, timed=True))
    serve(rig, 1000)
    rig.advance(1.5 * DAY)
    assert codes(rig) == {"rewards_stopped"}


@pytest.mark.parametrize("stragglers", [1, 3])
def test_stragglers_are_no_upload_to_wait_for(redis_rig, stragglers):
    rig = redis_rig
    rig.create(feedback="successes_only", window_seconds=3 * DAY)
    slow = rig.choose_many(stragglers)
    serve(rig, 2000, 10, batch=200)
    for _ in range(10):
        rig.advance(HOUR)
        serve(rig, 200)
    assert faults(rig) == {"rewards_stopped"}
    rig.observe_many(slow)
    assert faults(rig) == {"rewards_stopped"}


def test_small_uploads_are_waited_for(redis_rig):
    rig = redis_rig
    rig.create(feedback="successes_only", window_seconds=3 * DAY)
    for _ in range(4):
        rig.advance(23 * HOUR)
        saved = rig.choose_many(30)[:3]
        rig.advance(3 * HOUR)
        rig.observe_many(saved)
    serve(rig, 3000)
    rig.advance(23 * HOUR)
    assert faults(rig) == set()


@pytest.mark.parametrize(("slow", "prompt", "found"), [(1, 9, False), (1, 14, False), (9, 9, True)])
def test_prompt_successes_do_not_make_a_slow_one_an_upload(redis_rig, slow, prompt, found):
    rig = redis_rig
    rig.create(feedback="successes_only")
    serve(rig, 1000, 10)
    rig.advance(10 * MINUTE)
    earlier = rig.choose_many(90)
    rig.advance(10 * MINUTE)
    rig.observe_many(earlier[:slow] + rig.choose_many(70)[:prompt])
    assert ("batched_rewards" in codes(rig)) == found


def test_nothing_is_served_while_every_arm_is_paused(rig):
    rig.create()
    rig.update(arms=[{"name": name, "active": False} for name in "ab"])
    assert codes(rig) == {"nothing_served"}
    rig.update(arms=[{"name": "a", "active": True}])
    assert codes(rig) == set()


@pytest.mark.parametrize("feedback", FEEDBACKS)
def test_traffic_that_left_no_points_raises_nothing(start, feedback):
    """As after an upgrade or a restore."""
    rig = start(feedback)
    serve(rig, 3000, 10)
    rig.redis.delete(*rig.keys("*:recent"))
    for _ in range(3):
        rig.advance(HOUR)
        assert codes(rig) == set()
        serve(rig, 100, 10)
    serve(rig, 2000)
    rig.advance(2 * MINUTE)
    assert faults(rig) == {"rewards_stopped"}


def test_points_that_outlive_their_counts_are_passed_over(redis_rig):
    rig = redis_rig
    rig.create()
    serve(rig, 1000, 10)
    earlier = rig.dump()
    serve(rig, 1000, 10)
    [key] = rig.keys("*:recent")
    rig.restore(earlier | {key: rig.dump()[key]})
    serve(rig, 3000)
    rig.advance(2 * MINUTE)
    assert "brought none" in messages(rig)["rewards_stopped"]


def test_successes_of_earlier_decisions_do_not_fill_a_run(redis_rig):
    rig, waiting = redis_rig, []
    rig.create(feedback="successes_only")
    for _ in range(40):
        waiting += rig.choose_many(64)[1:]
        rig.advance(20)
        rig.observe_many(waiting[:-40])
        waiting = waiting[-40:]
    for decision in waiting:
        rig.observe(decision)
        assert codes(rig) == set()
