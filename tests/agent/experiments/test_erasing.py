"""Units in the log, and erasing one."""

import csv
import io
import json
from datetime import datetime

import numpy as np
import pytest

from agent.model.context.knowledge import Knowledge
from agent.model.errors import store_unavailable
from agent.store import formats
from agent.store.units import UnitStore
from policies.context.table import digest
from tests.agent.rig import NAME, body, refusal

UNIT, SECRET, BASKET = "ada@example.com", "a rare town", 1234.5678
AMOUNTS = {"reward_type": "amount", "reward_cap": 10}
CONTEXT = {"context": {"town": "category", "basket": "number"}}
KINDS = {
    "plain": {},
    "amounts": AMOUNTS,
    "context": CONTEXT,
    "context and silence": CONTEXT | AMOUNTS | {"feedback": "successes_only"},
    "ranking": {"positions": 2},
    "long log": {"log_size": 2_000_000},
}
every_kind = pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    monkeypatch.setattr(formats, "SEGMENT_SIZE", 3)


def log(rig, name=NAME):
    return list(map(json.loads, rig.get(f"/experiments/{name}/log?format=jsonl").text.splitlines()))


def erase(rig, unit=UNIT):
    return body(rig.post("/units/erase", {"unit": unit}))["experiments"]


def is_stored(rig, text):
    return text in repr(rig.dump())


@every_kind
def test_the_log_has_each_unit_and_when_it_was_observed(rig, settings):
    rig.create(**settings)
    rig.observe(rig.choose(unit="before"))
    old_columns = list(log(rig)[0])
    rig.update(log_units=True)
    units = ["007", '=1+1, "ü"\n', None, "x" * 256, "按" * 256]
    decisions = [rig.choose(unit=unit) for unit in units]
    rig.advance(60)
    rig.observe(decisions[0])
    rig.observe(decisions[1], None)
    rig.observe(decisions[2], 0)
    rows = log(rig)
    assert list(rows[0]) == [*old_columns, "unit", "observed_at"]
    assert [row["unit"] for row in rows] == [None, *units]
    assert [row["reward"] for row in rows] == [1, 1, None, 0, None, None]
    assert [bool(row["observed_at"]) for row in rows] == [False, True, True, True, False, False]
    made, observed = (datetime.fromisoformat(rows[1][k]) for k in ("time", "observed_at"))
    assert 60 <= (observed - made).total_seconds() < 90
    table = csv.DictReader(io.StringIO(rig.get(f"/experiments/{NAME}/log").text))
    assert [row["unit"] for row in table] == ["", "007", "'" + units[1], "", *units[3:]]


@every_kind
def test_turning_it_off_takes_the_ids_out(rig, settings):
    rig.create(log_units=True, **settings)
    decisions = [rig.choose(unit=f"{UNIT} {n}") for n in range(7)]
    rig.observe(decisions[0])
    rows = [{k: v for k, v in row.items() if k not in ("unit", "observed_at")} for row in log(rig)]
    assert is_stored(rig, UNIT)
    rig.update(log_units=False)
    assert not is_stored(rig, UNIT)
    assert log(rig) == rows


def test_turning_it_off_says_so_if_it_is_cut_short_and_can_be_finished(rig, monkeypatch):
    async def fail(_):
        raise store_unavailable("Redis is away")

    rig.create(log_units=True)
    rig.choose(unit=UNIT)
    with monkeypatch.context() as patch:
        patch.setattr(UnitStore, "unlog", fail)
        assert refusal(rig.patch(f"/experiments/{NAME}", {"log_units": False}))[0] == 503
    assert "units_in_log" in [each["code"] for each in rig.state()["warnings"]]
    assert "units_in_log" not in [each["code"] for each in rig.update(margin=0)["warnings"]]
    assert not is_stored(rig, UNIT)
    assert rig.redis.hget(rig.store.state_key(NAME), "format") == b"1"


def test_it_needs_a_log(rig):
    rig.create(log_units=True)
    assert refusal(rig.patch(f"/experiments/{NAME}", {"log_size": 0}))[0] == 422


@every_kind
def test_an_erasure_leaves_the_counts_and_the_others_and_no_trace(rig, settings):
    rig.create(log_units=True, window_seconds=100, **settings)
    rig.create("untouched", log_units=True)

    def choose(unit, town):
        context = {"town": town, "basket": BASKET if town == SECRET else 1}
        return rig.choose(unit=unit, context=context if "context" in settings else None)

    for _ in range(2):  # the first time round, the unit is freed and only the log knows it
        rig.advance(200)
        others = [choose(f"other {n}", "Paris") for n in range(4)]
        rig.observe(choose(UNIT, SECRET))
        rig.observe_many(others)
    rig.update(sticky_seconds=1)
    rig.advance(2)
    open_decision, before, totals = choose(UNIT, SECRET), log(rig), rig.totals()

    assert erase(rig.worker()) == [NAME]
    assert not any(is_stored(rig, str(text)) for text in (UNIT, SECRET, BASKET))
    blank = {"unit": None} | ({"context": None} if "context" in settings else {})
    assert log(rig) == [row | blank if row["unit"] == UNIT else row for row in before]
    assert rig.totals() == totals
    assert refusal(rig.post("/observe", {"experiment": NAME, "unit": UNIT, "reward": 1}))[0] == 404
    assert rig.observe(open_decision)["status"] == "recorded"
    assert not any(is_stored(rig, text) for text in (UNIT, SECRET))
    assert erase(rig) == []
    assert not choose(UNIT, "Paris")["repeat"]


@pytest.mark.parametrize("log_size", [0, 1000])
def test_the_model_forgets_the_context_too(rig, log_size):
    rig.create(log_size=log_size, **CONTEXT)
    rig.observe_many(rig.choose_many(30, context={"town": "Paris", "basket": 1}))
    rig.observe(rig.choose(unit=UNIT, context={"town": SECRET, "basket": BASKET}))
    rig.observe(rig.choose(unit="local", context={"town": "Paris"}))
    rig.observe_many(rig.choose_many(30, context={"town": "Lyon", "basket": 2}))
    rig.run(rig.dispatcher.followers.of(NAME).save_now())

    def traces():
        pieces = rig.redis.lrange(rig.keys("*:model")[0], 1, -1)
        arrays = Knowledge.unpacked(b"".join(pieces)).dump()
        own = np.array([digest(SECRET), BASKET]) / 4
        kept = [a for name, a in arrays.items() if name.startswith(("learner.t", "learner.sample"))]
        return sum(np.isin(own, a).sum() for a in kept), SECRET.encode() in bytes(
            arrays["0.values"]
        )

    assert traces() == (4, True)
    assert erase(rig.worker()) == erase(rig, "local") == [NAME]
    assert traces() == (0, False)
    assert not is_stored(rig, SECRET)
    for worker in (rig, rig.worker()):
        segments = body(worker.get(f"/experiments/{NAME}/segments?by=town"))["segments"]
        assert {k["value"]: k["decisions"] for k in segments} == {"Paris": 31, "Lyon": 30, None: 1}


def test_a_context_is_found_after_its_unit_was_freed_though_the_log_has_no_ids(rig):
    rig.create(window_seconds=10, **CONTEXT)
    rig.observe(rig.choose(unit=UNIT, context={"town": SECRET}))
    rig.advance(100)
    rig.state()
    assert not is_stored(rig, UNIT)
    assert erase(rig) == [NAME]
    assert not is_stored(rig, SECRET)


def test_an_event_that_is_sent_again_after_an_erasure_still_counts_once(rig):
    rig.create(**AMOUNTS)
    decision = rig.choose(unit=UNIT)
    rig.observe(decision, 5, event_id="order")
    assert erase(rig) == [NAME]
    assert rig.observe(decision, 5, event_id="order")["status"] == "duplicate"


def test_it_says_where_it_could_not_erase_and_erases_elsewhere(rig):
    for name in ("broken", "whole"):
        rig.create(name, log_units=True)
        rig.choose(name, unit=UNIT)
    rig.redis.delete(rig.store.state_key("broken"))
    answer = rig.post("/units/erase", {"unit": UNIT})
    assert refusal(answer) == (503, "experiment_damaged")
    assert "'broken'" in answer.json()["error"]["message"]
    assert log(rig, "whole")[0]["unit"] is None
