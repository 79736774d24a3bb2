from datetime import datetime

import pytest

from tests.agent.rig import NAME, refusal, report

SLACK = 0.5  # for the real time that a request takes


@pytest.mark.parametrize("window", [1, 49, 149, 86_400, 90 * 86_400])
@pytest.mark.parametrize("phase", [0.0, 0.999], ids=["early in a cohort", "late in a cohort"])
def test_a_window_never_closes_early_nor_later_than_stated(rig, window, phase):
    rig.create(window_seconds=window)
    span = max(1, window // 50)
    rig.advance((1 + phase) * span - rig.now() % span)
    before = rig.now()
    on_time, late = rig.choose_many(2)
    after = rig.now()
    expires_at = datetime.fromisoformat(on_time["expires_at"]).timestamp()
    assert before + window - 0.001 <= expires_at <= after + window + 1

    rig.advance(expires_at - SLACK - rig.now())
    assert rig.observe(on_time)["status"] == "recorded"
    rig.advance(after + window + max(1, window / 50) + 0.001 - rig.now())
    assert refusal(rig.post("/observe", report(late))) == (410, "decision_expired")
    assert rig.totals() == {"decisions": 2, "successes": 1, "expired": 1}


def test_keys_go_back_to_a_fixed_few(rig):
    rig.create(window_seconds=5000, seed=1)
    rig.observe(rig.choose())
    rig.advance(5100)
    rig.state()
    few = rig.keys()
    assert {key.rsplit(":")[-1] for key in few} == {
        *("names", "state", "record", "counts", "stream"),
        *("weights", "history", "log", "journal", "due"),
    }
    workers = [rig, rig.worker()]
    for _ in range(20):
        for worker in workers:
            worker.choose_many(3)
        rig.advance(100)
    assert len(rig.keys()) > 60
    rig.advance(5100)
    assert rig.totals() == {"decisions": 121, "successes": 1, "expired": 120}
    assert set(rig.keys()) - set(rig.keys("*:recent")) == set(few)


def test_more_cohorts_than_one_script_call_closes(redis_rig):
    rig = redis_rig
    rig.create(arms=map(str, range(200)), policy="random", window_seconds=5000)
    for _ in range(12):
        rig.choose_many(500)
        rig.advance(100)
    rig.advance(5100)
    rig.choose()
    assert rig.totals() == {"decisions": 6001, "expired": 6000, "pending": 1}


def test_an_idle_bit_field_frees_itself_but_not_before_its_window_ends(rig):
    rig.create(window_seconds=5000)
    rig.choose()
    lives = {key: life for key in rig.dump() if (life := rig.redis.ttl(key)) != -1}
    ((key, life),) = (each for each in lives.items() if not each[0].endswith(("journal", "due")))
    assert f"{NAME}:lane:" in key
    assert 4990 <= life <= 5102
