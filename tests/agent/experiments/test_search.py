"""Descriptions, tags, and finding experiments by them."""

import random

import pytest

from agent.store import store
from tests.agent.rig import NAME, body, refusal


def found(rig, **query):
    return [each["name"] for each in body(rig.get("/experiments", params=query))["experiments"]]


def test_a_description_and_tags_are_kept_changed_and_cleared(rig):
    text = "Größe <b>XL</b>\nsecond line"
    state = rig.create(description=text, tags=["web", "按鈕", "web"])
    assert (state["description"], state["tags"]) == (text, ["web", "按鈕"])
    (entry,) = body(rig.get("/experiments"))["experiments"]
    assert (entry["description"], entry["tags"]) == (text, ["web", "按鈕"])
    state = rig.update(description=None, tags=["app"])
    assert (state["description"], state["tags"]) == ("", ["app"])
    assert rig.events()[-1]["text"].endswith("the description; tags are now 'app'.")
    assert (found(rig, search="second"), found(rig, tag="web")) == ([], [])
    rig.update(tags=None)
    assert rig.redis.hget(rig.store.state_key(NAME), "format") == b"1"


@pytest.mark.parametrize(
    "fields",
    [
        {"description": "x" * 2001},
        {"description": "a\x00b"},
        {"tags": "web"},
        {"tags": [""]},
        {"tags": ["a\x01b"]},
        {"tags": [1]},
        {"tags": [str(n) for n in range(21)]},
    ],
)
def test_what_is_refused(rig, fields):
    answer = rig.post("/experiments", {"name": NAME, "arms": ["a"], **fields})
    assert refusal(answer) == (422, "invalid_request")
    assert answer.json()["error"]["message"].startswith(next(iter(fields)))


def test_a_search_is_for_any_part_of_a_name_or_description_in_any_case(rig):
    rig.create("Shop.Banner")
    rig.create("street", description="Die STRASSE\n  der Café, 100% [neu]", tags=["banner"])
    rig.create("fleeting", description="a banner", delete_after_idle_seconds=60)
    assert found(rig, search="BANN") == ["Shop.Banner", "fleeting"]
    for part in ("straße der", "cafe\u0301", "0% [", "\uff33\uff34\uff32"):
        assert found(rig, search=part) == ["street"]
    for part in (".*", "%a", "\x01banner", "street die"):
        assert found(rig, search=part) == []


def test_tags_match_whole_and_all_must_match(rig):
    rig.create("one", tags=["web", "eu"], description="red")
    rig.create("two", tags=["web"], description="eu")
    rig.create("web", tags=["website"])
    assert found(rig, tag="web") == ["one", "two"]
    assert found(rig, tag=["eu", "web"]) == ["one"]
    assert found(rig, tag="web", search="TW") == ["two"]
    assert found(rig, tag="web", search="red", prefix="t") == []


def test_pages_of_a_search_miss_nothing(rig, monkeypatch):
    monkeypatch.setattr(store, "MOST_SEEN", 8)  # so that each shard is gone through in parts
    monkeypatch.setattr(store, "SHARDS", 2)
    monkeypatch.setattr("agent.store.keys.SHARDS", 2)
    dice, wanted = random.Random(1), []
    for n in range(40):
        is_wanted, idle = dice.random() < 0.3, dice.choice([None, 600])
        rig.create(
            f"e{n}", description="hay" + "needle" * is_wanted, delete_after_idle_seconds=idle
        )
        wanted += [f"e{n}"] * is_wanted
    names, cursor = [], ""
    while cursor is not None:
        query = {"search": "needle", "limit": 3, "cursor": cursor}
        page = body(rig.get("/experiments", params=query))
        names += [each["name"] for each in page["experiments"]]
        cursor = page["next_cursor"]
    assert names == sorted(wanted)
