"""Ranked lists, through the routes."""

import csv
import io
import random
from collections import Counter

import pytest

from tests.agent.rig import NAME, body, outcome, refusal, report

STORIES = list("abcdefgh")
FEEDBACKS = {
    "explicit": {},
    "clicks that fade": {"feedback": "successes_only", "half_life_seconds": 1e6},
}


def rank(rig, **fields):
    answer = body(rig.post("/rank", {"experiment": NAME, **fields}))
    assert answer["experiment"] == NAME
    return answer["decisions"]


def rank_many(rig, lists, **fields):
    batch = {"requests": [{"experiment": NAME, **fields}] * lists}
    return [each["decisions"] for each in body(rig.post("/rank/batch", batch))["results"]]


def arms(decisions):
    return [each["arm"] for each in decisions]


def by_unit(rig, reward=1, **fields):
    request = {"experiment": NAME, "unit": "u", "reward": reward, **fields}
    return outcome(rig.post("/observe", request).json())


def visit(rig, lists, rates, exposure, dice, *, zeros=True):
    shown = [each for decisions in rank_many(rig, lists) for each in decisions]
    clicks = [dice.random() < rates[d["arm"]] * exposure[d["position"] - 1] for d in shown]
    reports = [report(d, int(won)) for d, won in zip(shown, clicks, strict=True) if won or zeros]
    body(rig.post("/observe/batch", {"requests": reports}))


def test_a_list_is_ordinary_decisions_of_distinct_arms(rig):
    state = rig.create(arms=STORIES, positions=3)
    assert (state["positions"], state["exposure"][0], len(state["exposure"])) == (3, 1, 3)
    first, second, third = decisions = rank(rig)
    assert [each["position"] for each in decisions] == [1, 2, 3]
    assert len(set(arms(decisions))) == 3
    assert rig.observe(first)["arm"] == first["arm"]
    assert rig.observe(first)["status"] == "duplicate"
    rig.observe(second, None)
    assert rig.totals() == {"decisions": 3, "successes": 1, "cancelled": 1, "pending": 1}
    rows = list(csv.DictReader(io.StringIO(rig.get(f"/experiments/{NAME}/log").text)))
    assert [(row["arm"], row["position"], row["status"]) for row in rows] == [
        (first["arm"], "1", "observed"),
        (second["arm"], "2", "cancelled"),
        (third["arm"], "3", "pending"),
    ]
    assert "each list ranks several" in rig.state()["verdict"]["message"]


def test_a_list_is_as_long_as_its_count_and_its_servable_arms_allow(rig):
    rig.create(arms=STORIES, positions=4)
    assert len(rank(rig, count=2)) == 2
    assert sorted(arms(rank(rig, eligible=["c", "a"]))) == ["a", "c"]
    assert rig.choose()["position"] == 1
    assert rig.totals()["decisions"] == 5
    for count in (0, 5, 21):
        assert refusal(rig.post("/rank", {"experiment": NAME, "count": count}))[0] == 422
    assert refusal(rig.post("/rank", {"experiment": NAME, "context": {"a": 1}}))[0] == 422


@pytest.mark.parametrize("settings", [{}, {"context": {"age": "number"}}, {"finished": "a"}])
def test_only_an_experiment_with_positions_ranks(rig, settings):
    rig.create(**settings)
    answer = rig.post("/rank", {"experiment": NAME})
    assert refusal(answer) == (422, "invalid_request")
    assert "no positions" in answer.text
    assert refusal(rig.patch(f"/experiments/{NAME}", {"positions": 2}))[0] == 422


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "ucb1"},
        {"reward_type": "amount", "reward_cap": 5},
        {"context": {"age": "number"}},
        {"warm_start": True},
        {"min_share": 0.1},
        {"pinned": "a"},
        {"goal": "decide"},
        {"finished": "a"},
        {"control": "a"},
        {"on_shift": "forget"},
        {"margin": 0},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_what_cannot_go_with_a_ranking_is_refused_by_name(rig, settings):
    answer = rig.post("/experiments", {"name": NAME, "arms": STORIES, "positions": 2, **settings})
    assert refusal(answer) == (422, "invalid_request")
    assert answer.json()["error"]["message"].startswith(f"{next(iter(settings))}: ")


@pytest.mark.parametrize("policy", ["auto", "thompson", "random"])
def test_arms_come_as_often_as_their_propensities_say(rig, policy):
    """Each arm that could have come next counts 1 / propensity when it does: 1 on average."""
    rig.create(arms="abcd", positions=3, policy=policy, holdout=0.3, seed=3)
    rates = {"a": 0.6, "b": 0.5, "c": 0.3, "d": 0.2}
    visit(rig, 60, rates, [1, 0.7, 0.5], random.Random(1))
    seen, open_to = Counter(), Counter()
    for decisions in [each for _ in range(20) for each in rank_many(rig, 100)]:
        assert len(set(arms(decisions))) == 3
        for at, each in enumerate(decisions):
            seen[at, each["arm"]] += 1 / each["propensity"]
            open_to.update((at, arm) for arm in rates if arm not in arms(decisions[:at]))
    for cell, chances in open_to.items():
        assert seen[cell] == pytest.approx(chances, abs=12 * chances**0.5), cell


@pytest.mark.parametrize("settings", FEEDBACKS.values(), ids=FEEDBACKS)
def test_exposure_is_learned_and_outlasts_the_arms_that_showed_it(rig, settings):
    rig.create(arms="abcd", positions=3, seed=1, holdout=0.2, **settings)
    rates, exposure = {"a": 0.2, "b": 0.8, "c": 0.4, "d": 0.6}, [1, 0.6, 0.3]
    dice = random.Random(2)
    for _ in range(10):
        visit(rig, 250, rates, exposure, dice, zeros=not settings)
        rig.advance(120)
    state = rig.state()
    assert state["exposure"] == pytest.approx(exposure, rel=0.2)
    for (low, high), true in zip(state["exposure_intervals"], exposure, strict=True):
        assert low * 0.95 <= true <= high * 1.05
    believed = {arm["name"]: arm["belief"]["mean"] for arm in state["arms"]}
    assert believed == pytest.approx(rates, abs=0.1)
    assert state["lift"]["low"] > 0
    assert {each["code"] for each in state["warnings"]} <= {"seed_reads_clock"}
    assert sum(arm["share"] for arm in state["arms"]) == pytest.approx(1)
    after = rig.update(arms=[*({"name": name, "removed": True} for name in rates), "new"])
    assert after["exposure"] == pytest.approx(state["exposure"], rel=0.01)


def test_a_half_life_that_is_set_later_starts_from_each_positions_counts(rig):
    rig.create(arms="abc", positions=2, policy="random")
    visit(rig, 300, dict.fromkeys("abc", 0.8), [1, 0.25], random.Random(1))
    before = rig.state()["exposure"]
    assert rig.update(half_life_seconds=1000)["exposure"] == pytest.approx(before, rel=1e-3)
    rig.update(arms=[{"name": "a", "removed": True}])
    rig.advance(30_000)
    assert rig.state()["exposure"] == pytest.approx([1, 1], rel=0.01)


def test_young_decisions_are_no_failures_at_their_position(rig):
    rig.create(arms="ab", positions=2, policy="random", feedback="successes_only")
    shown = [each for decisions in rank_many(rig, 200) for each in decisions]
    rig.advance(600)
    rig.observe_many([each for at, each in enumerate(shown) if at % 4 < 2])
    rig.advance(600)
    rank_many(rig, 1000, count=1)
    assert rig.state()["exposure"] == pytest.approx([1, 1], rel=0.05)


def test_a_unit_gets_its_list_back_with_the_gaps_filled(rig):
    rig.create(arms=STORIES, positions=4)
    first = rank(rig, unit="u")
    assert rig.worker().choose(unit="u") == first[0] | {"repeat": True}
    assert rank(rig, unit="u") == [each | {"repeat": True} for each in first]
    rig.update(arms=[{"name": first[0]["arm"], "removed": True}])
    rig.observe(first[2], None)
    second = rank(rig, unit="u")
    assert [each["repeat"] for each in second] == [False, True, False, True]
    assert arms(second)[1::2] == arms(first)[1::2]
    assert len({first[0]["arm"], *arms(second)}) == 5
    assert arms(rank(rig, unit="u")) == arms(second)
    assert by_unit(rig, arm=first[0]["arm"]) == "ignored"


def test_a_units_lists_never_repeat_an_arm_however_they_are_asked_for(rig):
    rig.create(arms="abcde", positions=4, seed=1)
    dice = random.Random(1)
    asks = [
        {"count": dice.randint(1, 4), "eligible": dice.sample("abcde", dice.randint(1, 5))}
        for _ in range(90)
    ]
    batch = {"requests": [{"experiment": NAME, "unit": "u", **each} for each in asks[:40]]}
    lists = [each["decisions"] for each in body(rig.post("/rank/batch", batch))["results"]]
    lists += [rank(rig, unit="u", **each) for each in asks[40:]]
    for asked, decisions in zip(asks, lists, strict=True):
        count = min(asked["count"], len(asked["eligible"]))
        assert [each["position"] for each in decisions] == list(range(1, count + 1))
        assert len(set(arms(decisions)) & set(asked["eligible"])) == count
    assert rig.totals()["decisions"] == sum(not d["repeat"] for each in lists for d in each)


def test_a_unit_keeps_the_top_of_its_list_while_the_end_keeps_changing(rig):
    rig.create(arms="abc", positions=2)
    top = rig.choose(unit="u", eligible=["a"])
    for other in "bc" * 25:
        assert rank(rig, unit="u", eligible=["a", other])[0]["decision_id"] == top["decision_id"]


def test_an_observe_by_unit_goes_to_the_arm_that_it_names(rig):
    rig.create(arms=STORIES, positions=3)
    first, second, third = rank(rig, unit="u")
    assert by_unit(rig) == "invalid_request"
    assert by_unit(rig, arm=second["arm"]) == "recorded"
    assert by_unit(rig, arm=second["arm"]) == "duplicate"
    assert by_unit(rig, arm=first["arm"], event_id="click") == "recorded"
    assert rig.observe(third, event_id="click")["status"] == "duplicate"
    assert by_unit(rig, arm=min(set(STORIES) - set(arms([first, second, third])))) == (
        "unknown_decision"
    )
    won = {arm["name"] for arm in rig.state()["arms"] if arm["successes"]}
    assert won == {first["arm"], second["arm"]}


def test_the_largest_batch_is_served_whole(rig):
    rig.create(arms=[str(k) for k in range(25)], positions=20, policy="random")
    count = 1000 if rig.backend.url else 120
    assert {len(set(arms(each))) for each in rank_many(rig, count)} == {20}
    assert rig.totals()["decisions"] == 20 * count


def test_a_seed_gives_the_same_lists_however_they_are_grouped(rig):
    rig.create(arms=STORIES, positions=3, seed=7)
    together = list(map(arms, rank_many(rig, 20)))
    rig.clear()
    rig.create(arms=STORIES, positions=3, seed=7)
    assert [arms(rank(rig)) for _ in range(20)] == together
