"""Each arm's counts by a feature's value."""

import random
from collections import Counter

import pytest

from agent.model.context.segments import MOST_ROWS
from tests.agent.rig import NAME, refusal, report
from tests.agent.visitors import FEATURES, choose_for, segments, send, visit
from tests.scrapes import samples

COUNTS = ("decisions", "successes", "failures")
pytestmark = pytest.mark.parametrize("rig", ["redis"], indirect=True)


def assert_adds_up(rig, by):
    found = segments(rig, by)
    for index, arm in enumerate(rig.state()["arms"]):
        rows = [each["arms"][index] for each in found]
        assert [sum(row[c] for row in rows) for c in COUNTS] == [arm[c] for c in COUNTS]
        assert all(row["decisions"] >= row["successes"] + row["failures"] for row in rows)
    return found


def test_counts_are_those_of_the_visitors(rig):
    rig.create(context=FEATURES)
    visits = visit(rig, 700) + visit(rig, 700, 1)
    rig.choose()
    wins = Counter((context["device"], each["arm"]) for context, each, won in visits if won)
    *devices, missing = assert_adds_up(rig, "device")
    assert {(d["value"], a["name"]): a["successes"] for d in devices for a in d["arms"]} == {
        (device, arm): wins[device, arm] for device in ("phone", "desktop") for arm in "ab"
    }
    assert (missing["value"], missing["decisions"]) == (None, 1)
    *ranges, _ = assert_adds_up(rig, "basket")
    assert len(ranges) == 8
    for each in ranges:
        inside = sum(each["low"] <= context["basket"] <= each["high"] for context, _, _ in visits)
        assert each["decisions"] == inside == pytest.approx(1400 / 8, rel=0.25)


def test_values_keep_their_type_and_one_is_not_true(rig):
    rig.create(context=FEATURES)
    choose_for(
        rig, [{"device": each} for each in (1, 1, "1", "1", True, True, "true", "", "", "x")]
    )
    found = [(repr(each["value"]), each["decisions"]) for each in segments(rig, "device")]
    assert found == [("1", 4), ("True", 3), ("''", 2), ("'x'", 1)]


def test_few_numbers_are_a_range_each(rig):
    rig.create(context=FEATURES)
    choose_for(rig, [{"basket": each} for each in (2026, 2025, -0.0, 0, -1e308, -2.5, 1e308)])
    values = [each["value"] for each in segments(rig, "basket")]
    assert values == ["-1e+308", "-2.5", "0", "2025", "2026", "1e+308"]


def test_ids_share_a_row_and_a_value_that_is_common_late_gets_its_own(rig):
    rig.create(context=FEATURES)
    rng, decisions = random.Random(1), []
    for step in range(6):
        values = ["guest" if step > 1 and rng.random() < 0.3 else rng.random() for _ in range(500)]
        decisions += choose_for(rig, [{"device": str(each)} for each in values])
    for first in range(0, len(decisions), 1000):
        send(rig, [report(each, rng.randrange(2)) for each in decisions[first : first + 1000]])
    found = assert_adds_up(rig, "device")
    assert (len(found), found[0]["value"], found[-1]["other"]) == (MOST_ROWS + 1, "guest", True)
    assert segments(rig.worker(), "device") == found
    [warning] = rig.state()["warnings"]
    assert (warning["code"], "'device'" in warning["message"]) == ("many_categories", True)
    assert (
        samples(rig.worker().get("/metrics"))["banditd_experiment_warning", "many_categories", NAME]
        == 1
    )


def test_the_warning_goes_once_the_ids_have_stopped(rig):
    rig.create(context=FEATURES, policy="random")

    def warns_after(devices):
        for first in range(0, len(devices), 1000):
            decisions = choose_for(rig, [{"device": each} for each in devices[first:][:1000]])
            send(rig, [report(each, index % 2) for index, each in enumerate(decisions)])
        return "many_categories" in [each["code"] for each in rig.state()["warnings"]]

    assert warns_after(range(400))
    assert not warns_after([0, 1] * 3500)


@pytest.mark.parametrize("first", [52.5200001, 20_000.25, 1.7e15])
def test_ranges_that_are_close_read_differently(rig, first):
    rig.create(context=FEATURES)
    numbers = [first * (1 + step * 1e-9) for step in range(5)]
    choose_for(rig, [{"basket": each} for each in numbers])
    assert len({each["value"] for each in segments(rig, "basket")}) == 5


def test_a_feature_that_is_added_late_was_missing_before(rig):
    rig.create(context=FEATURES)
    visit(rig, 30)
    early = rig.choose()
    rig.state()
    rig.update(context={"tier": "category", "age": "number"})
    rig.observe(early)
    rig.choose(context={"tier": "gold"})
    found = assert_adds_up(rig, "tier")
    assert [(each["value"], each["decisions"]) for each in found] == [("gold", 1), (None, 31)]
    assert segments(rig.worker(), "age") == assert_adds_up(rig, "age")


def test_only_a_category_or_a_number_has_segments(rig):
    rig.create(context=FEATURES)
    rig.create("plain")
    assert segments(rig, "device") == segments(rig, "basket") == []
    for name, by in ((NAME, "query"), (NAME, "contry"), ("plain", "device")):
        answer = rig.get(f"/experiments/{name}/segments?by={by}")
        assert refusal(answer) == (422, "invalid_request")
        assert f"'{by}'" in answer.text
