import pytest

from agent.reports.history import MOST_ENTRIES
from agent.schemas.state import History
from tests.agent.rig import COUNTS, NAME, body, refusal

PATH = f"/experiments/{NAME}/history"


def points(rig, **params):
    answer = body(rig.get(PATH, params=params))
    History.model_validate(answer)
    return answer["points"]


@pytest.mark.parametrize(
    "settings", [{}, {"feedback": "successes_only"}, {"half_life_seconds": 100}]
)
def test_the_history_leads_up_to_the_state(rig, settings):
    rig.create(arms=[{"name": "a", "imported": {"successes": 4, "failures": 6}}], **settings)
    rig.observe_many(rig.choose_many(8))
    rig.advance(100)
    state = rig.update(arms=["b"])
    first, *_, replayed, now = points(rig)
    assert first["decisions"] == 0
    assert first["arms"][0]["posterior"] == {"alpha": 5, "beta": 7, "mean": 5 / 12}
    for point in (replayed, now):
        for past, arm in zip(point["arms"], state["arms"], strict=True):
            assert [past[count] for count in COUNTS] == [arm[count] for count in COUNTS]
            for field, value in past["posterior"].items():
                assert value == pytest.approx(arm["posterior"][field], rel=0.02)


def test_thinning_keeps_the_size_and_the_end_of_a_quiet_spell(rig):
    rig.create(history_size=8)
    for _ in range(2):
        for _ in range(12):
            rig.choose()
            rig.advance(1)
            assert len(points(rig)) <= 8 + 1
        rig.advance(86_400)
    totals = [point["decisions"] for point in points(rig)]
    assert totals == sorted(totals)
    assert {0, 12, 24} <= set(totals)
    rig.update(history_size=4)
    totals = [point["decisions"] for point in points(rig)]
    assert len(totals) <= 4 + 1
    assert {0, 12, 24} <= set(totals)


def test_many_arms_get_fewer_points_unless_some_are_picked(redis_rig):
    rig = redis_rig
    rig.create(arms=map(str, range(1000)), policy="random")
    for _ in range(25):
        rig.advance(10)
        rig.choose()
    everything = points(rig)
    assert len(everything) == MOST_ENTRIES // 1000
    assert (everything[0]["decisions"], everything[-1]["decisions"]) == (0, 25)
    picked = points(rig, arm=["7", "3", "7"])
    assert [point["decisions"] for point in picked] == [0, *range(26)]
    assert [arm["name"] for arm in picked[0]["arms"]] == ["3", "7"]


def test_unknown_names_are_refused(rig):
    assert refusal(rig.get(PATH)) == (404, "unknown_experiment")
    rig.create()
    assert refusal(rig.get(PATH, params={"arm": "typo"})) == (422, "invalid_request")
