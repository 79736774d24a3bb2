from types import SimpleNamespace

from agent.decisions.lane import NUMBERS_PER_LANE

LONGEST_WINDOW = 90 * 86_400


def start_of_a_cohort(rig):
    span = LONGEST_WINDOW // 50
    rig.advance(span - rig.now() % span + 1)
    rig.create(window_seconds=LONGEST_WINDOW)


def lanes(rig):
    return rig.keys("*:lane:*")


def test_a_full_lane_rolls_over(redis_rig):
    rig = redis_rig
    start_of_a_cohort(rig)
    first = rig.choose_many(1000)
    for _ in range(64):
        rig.choose_many(1000)
    last = rig.choose_many(NUMBERS_PER_LANE - 65_000)
    assert [rig.redis.strlen(key) for key in lanes(rig)] == [65_536 // 2]
    beyond = rig.choose_many(10)
    assert len(lanes(rig)) == 2
    for decisions in (first, last, beyond):
        assert set(rig.observe_many(decisions)) == {"recorded"}
    assert rig.totals() == {"decisions": 65_546, "successes": 1546, "pending": 64_000}


def test_two_workers_that_draw_the_same_lane_part_ways(rig, monkeypatch):
    start_of_a_cohort(rig)
    draws = iter([7, 7, 7, 7, 8])  # each worker starts with a lane that it never uses
    monkeypatch.setattr(
        "agent.decisions.lane.secrets", SimpleNamespace(randbits=lambda _: next(draws))
    )
    rig.dispatcher.queues.clear()
    first = rig.choose_many(3)
    rig.observe(first[0])
    second = rig.worker().choose_many(3)
    assert [key.rpartition(":")[2] for key in lanes(rig)] == ["7", "8"]
    assert rig.observe_many(first + second) == ["duplicate"] + ["recorded"] * 5
    assert rig.totals() == {"decisions": 6, "successes": 6}
