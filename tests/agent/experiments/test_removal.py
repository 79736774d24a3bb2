"""Arms that are removed or expire, in every kind of experiment."""

import csv
import io
import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from agent.model.roster import NEAR_MS, REMOVED, Roster, Seating
from agent.model.ticket import BODY, STAMP
from tests.agent.rig import NAME, body, outcome, refusal, report

AMOUNTS = {"reward_type": "amount", "reward_cap": 10}
CLICKS = {"feedback": "successes_only", "half_life_seconds": 1e8}
CONTEXT = {"context": {"device": "category"}}
PLANNED = {"policy": {"name": "optimal", "horizon": 10}}
KINDS = {
    "plain": {},
    "seeded": {"seed": 1, "policy": "ucb1"},
    "clicks that fade": CLICKS | {"holdout": 0.2},
    "amounts": AMOUNTS | {"holdout": 0.2, "settle_seconds": 5},
    "amounts that fade": AMOUNTS | CLICKS,
    "context": CONTEXT,
    "context and silence": CONTEXT | AMOUNTS | CLICKS,
    "ranking": {"positions": 2},
    "ranking by clicks": {"positions": 3} | CLICKS,
    "decide": {"goal": "decide"},
    "forget": {"on_shift": "forget"},
}
every_kind = pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)


def remove(rig, *names, add=(), **settings):
    return rig.update(arms=[*({"name": name, "removed": True} for name in names), *add], **settings)


def names(state):
    return [arm["name"] for arm in state["arms"]]


def by_name(rig, field):
    return {arm["name"]: arm[field] for arm in rig.state()["arms"]}


def in_seconds(rig, seconds):
    return datetime.fromtimestamp(rig.now() + seconds, UTC).isoformat()


def by_unit(rig, unit, reward=1, **fields):
    request = {"experiment": NAME, "unit": unit, "reward": reward, **fields}
    return outcome(rig.post("/observe", request).json())


def logged(rig):
    return list(csv.DictReader(io.StringIO(rig.get(f"/experiments/{NAME}/log").text)))


@every_kind
def test_every_reward_reaches_its_own_arm_or_none_while_arms_come_and_go(rig, settings):
    rig.create(arms="abcd", **settings)
    dice, lives = random.Random(5), Counter()
    waiting, issued, shown, won = [], [], Counter(), Counter()
    for _ in range(12):
        for each in rig.choose_many(20):
            life = each["arm"], lives[each["arm"]]
            waiting.append((each, life))
            issued.append(each["arm"])
            shown[life] += 1
        there = names(rig.state())
        gone = dice.sample(there, dice.randint(0, len(there) - 1))
        new = dice.sample(sorted(set("abcdefgh") - set(there)), min(2, 8 - len(there)))
        lives.update(gone)
        there = names(remove(rig, *gone, add=new))
        rig.advance(3)
        dice.shuffle(waiting)
        now, waiting = waiting[:15], waiting[15:]
        is_there = [lives[name] == life for _, (name, life) in now]
        statuses = rig.observe_many([each for each, _ in now])
        assert statuses == ["recorded" if each else "ignored" for each in is_there]
        won.update(life for _, life in now)
        assert by_name(rig, "decisions") == {name: shown[name, lives[name]] for name in there}
        assert by_name(rig, "successes") == {name: won[name, lives[name]] for name in there}
        rig.watch()
    assert [row["arm"] for row in logged(rig)] == issued
    history = body(rig.get(f"/experiments/{NAME}/history"))["points"]
    for name in there:
        series = [arm["decisions"] for p in history for arm in p["arms"] if arm["name"] == name]
        assert series == sorted(series)
    assert body(rig.get("/experiments"))["experiments"][0]["decisions"] == len(issued)
    rig.advance(100_000)
    assert set(by_name(rig, "pending").values()) == {0}


@every_kind
def test_the_arms_that_stay_keep_all_that_is_known_of_them(rig, settings):
    rig.create(arms="abc", **settings)
    for arm, wins in zip("abc", (2, 10, 25), strict=True):
        decisions = rig.choose_many(30, eligible=[arm])
        rig.observe_many(decisions[:wins])
        rig.observe_many(decisions[wins:-1], 0)
        rig.observe(decisions[-1], None)
        rig.advance(60)
    before = rig.state()["arms"][1:]
    after = remove(rig, "a")["arms"]
    for old, new in zip(before, after, strict=True):
        for part in ("alpha", "beta"):
            assert new["posterior"][part] == pytest.approx(old["posterior"][part], rel=1e-3)
        assert new["belief"]["mean"] == pytest.approx(old["belief"]["mean"], rel=0.15)
        assert (new.get("amount"), new["cancelled"]) == (old.get("amount"), 1)


@pytest.mark.parametrize("settings", [*KINDS.values(), PLANNED], ids=[*KINDS, "optimal"])
def test_an_experiment_may_have_no_arms_for_a_while(rig, settings):
    rig.create(**settings)
    decision = rig.choose()
    rig.observe_many(others := rig.choose_many(5))
    rig.observe(others[0], event_id="a repeat order")
    state = remove(rig, "a", "b")
    assert state["arms"] == []
    assert "nothing_served" in [warning["code"] for warning in state["warnings"]]
    assert refusal(rig.post("/choose", {"experiment": NAME}))[1] == "no_eligible_arm"
    assert rig.observe(decision)["status"] == "ignored"
    for path in (f"/experiments/{NAME}/history", f"/experiments/{NAME}/log", "/metrics"):
        assert rig.get(path).status_code == 200
    assert body(rig.post(f"/experiments/{NAME}/explain", {})) == {"arms": []}
    rig.watch()
    rig.update(arms=["a"])
    assert rig.observe(rig.choose())["status"] == "recorded"
    assert rig.totals() == {"decisions": 1, "successes": 1}


@pytest.mark.parametrize("settings", [{}, AMOUNTS], ids=["binary", "amounts"])
@pytest.mark.parametrize("event", [{}, {"event_id": "order"}], ids=["bare", "named"])
@pytest.mark.parametrize("is_early", [True, False], ids=["counted", "ignored"])
def test_a_resend_by_unit_never_reaches_the_units_next_arm(rig, settings, event, is_early):
    rig.create(arms="a", **settings)
    rig.choose(unit="u")
    if is_early:
        assert by_unit(rig, "u", **event) == "recorded"
    remove(rig, "a")
    rig.update(arms=["a"])
    assert by_unit(rig, "u", **event) == "ignored"
    assert not rig.choose(unit="u")["repeat"]
    assert by_unit(rig, "u", **event) == "ignored"
    assert rig.totals() == {"decisions": 1, "pending": 1}
    assert by_unit(rig, "u", event_id="another") == "recorded"


@pytest.mark.parametrize("settings", [{}, AMOUNTS], ids=["binary", "amounts"])
@pytest.mark.parametrize(("arm", "status"), [("b", "recorded"), ("a", "ignored")])
def test_naming_the_new_arm_tells_a_reward_from_a_resend_unless_the_name_is_reused(
    rig, settings, arm, status
):
    rig.create(**settings)
    rig.choose(unit="u", eligible=["a"])
    assert by_unit(rig, "u") == "recorded"
    remove(rig, "a")
    rig.update(arms=["a"])
    rig.choose(unit="u", eligible=[arm])
    assert by_unit(rig, "u", arm=arm) == status


def test_an_observe_by_unit_that_names_a_removed_arm_is_ignored(rig):
    rig.create(arms="abc")
    rig.choose(unit="u", eligible=["a"])
    rig.choose(unit="other", eligible=["b"])
    remove(rig, "a")
    rig.choose(unit="u", eligible=["b"])
    assert by_unit(rig, "u", arm="a") == "ignored"
    assert by_unit(rig, "other", arm="a") == "arm_mismatch"


def test_a_unit_and_its_resent_event_follow_their_arm_to_its_new_row(rig):
    rig.create(arms="abc")
    first = rig.choose(unit="u", eligible=["c"])
    rig.observe(first, event_id="click")
    remove(rig, "a", add=["d"])
    assert rig.choose(unit="u") == first | {"repeat": True}
    assert rig.observe(first, event_id="click") == {
        "experiment": NAME,
        "arm": "c",
        "status": "duplicate",
    }


def test_a_refund_of_a_removed_arms_sale_is_ignored(rig):
    rig.create(**AMOUNTS)
    rig.choose(unit="u", eligible=["a"])
    by_unit(rig, "u", 5, event_id="sale")
    remove(rig, "a")
    rig.choose(unit="u")
    by_unit(rig, "u", 7, event_id="later")
    assert by_unit(rig, "u", -5, event_id="back", refund_of="sale", arm="a") == "ignored"
    assert by_name(rig, "amount")["b"]["total"] == 7


def test_the_control_keeps_its_lift_and_guardrails_when_its_row_moves(rig):
    rig.create(arms="abc", policy="random", control="b", holdout=0.2, guardrails=[{"name": "ouch"}])
    decisions = rig.choose_many(90)
    rig.observe_many(decisions[:60])
    harms = [report(each, guardrail="ouch") for each in decisions[::3]]
    rig.post("/observe/batch", {"requests": harms})
    before, after = rig.state(), remove(rig, "a")
    assert after["lift"] == before["lift"]
    assert [arm["harms"] for arm in after["arms"]] == [arm["harms"] for arm in before["arms"][1:]]
    late = next(each for each in decisions if each["arm"] == "a")
    assert rig.observe(late, guardrail="ouch", event_id="late")["status"] == "ignored"
    for _ in range(4):
        harmed = [report(d, guardrail="ouch") for d in rig.choose_many(100) if d["arm"] == "c"]
        rig.post("/observe/batch", {"requests": harmed})
    rig.watch()
    assert by_name(rig, "active") == {"b": True, "c": False}


def test_a_model_forgets_a_removed_arm_and_keeps_the_others_in_place(rig):
    rig.create(arms="abc", **CONTEXT)
    for arm, liked in {"a": "tv", "b": "phone", "c": "desk"}.items():
        for device in ("tv", "phone", "desk"):
            decisions = rig.choose_many(60, eligible=[arm], context={"device": device})
            rig.observe_many(decisions, int(device == liked))
    late = rig.choose_many(50, eligible=["c"], context={"device": "desk"})
    remove(rig, "a")
    rig.update(arms=["a"])
    rig.observe_many(late)
    for worker in (rig, rig.worker()):
        for device, best in {"phone": "b", "desk": "c"}.items():
            asked = body(
                worker.post(f"/experiments/{NAME}/explain", {"context": {"device": device}})
            )
            assert max(asked["arms"], key=lambda arm: arm["belief"]["mean"])["name"] == best
        found = body(worker.get(f"/experiments/{NAME}/segments?by=device"))["segments"]
        desk = next(each["arms"] for each in found if each["value"] == "desk")
        assert {arm["name"]: arm["successes"] for arm in desk} == {"b": 0, "c": 110, "a": 0}


def test_the_verdict_keeps_its_evidence_through_a_removal(rig):
    rig.create(arms="abc", policy="random")
    decisions = rig.choose_many(900)
    rig.observe_many([each for each in decisions if each["arm"] == "c"])
    rig.observe_many([each for each in decisions if each["arm"] != "c"], 0)
    assert remove(rig, "a")["verdict"]["arm"] == "c"
    assert rig.run(rig.store.experiment(NAME).read()).experiment.confidence == pytest.approx(0.975)


def test_an_arm_is_never_served_or_rewarded_past_its_expiry(rig):
    rig.create(arms=[{"name": "a", "expires_at": in_seconds(rig, 100)}, "b"])
    other = rig.worker()
    decision = other.choose(eligible=["a"], unit="u")
    rig.choose()
    rig.advance(101)
    stale = rig.dump()
    assert {each["arm"] for each in rig.choose_many(50, eligible=["a", "b"])} == {"b"}
    rig.restore(stale)
    assert other.observe(decision)["status"] == "ignored"
    rig.restore(stale)
    assert other.choose(unit="u")["arm"] == "b"
    rig.restore(stale)
    assert names(rig.state()) == ["b"]


def test_the_watcher_removes_an_expired_arm_of_an_idle_experiment_and_says_so(rig):
    rig.create(arms=[{"name": "a", "expires_at": in_seconds(rig, 100)}, "b"], pinned="a")
    rig.watch()
    rig.advance(101)
    rig.watch()
    last = rig.events()[-1]
    assert last["actor"] == "agent"
    assert "removed the expired 'a'; pinned from 'a' to none" in last["text"]
    assert rig.choose()["arm"] == "b"


def test_an_expiry_can_be_put_off_or_cleared_and_a_past_one_removes_at_once(rig):
    rig.create(arms=[{"name": name, "expires_at": in_seconds(rig, 100)} for name in "abc"])
    changes = {"a": in_seconds(rig, 500), "b": None, "d": "2001-01-01T00:00:00+02:00"}
    rig.update(arms=[{"name": name, "expires_at": time} for name, time in changes.items()])
    rig.advance(101)
    assert names(rig.state()) == ["a", "b"]


@pytest.mark.parametrize("setting", ["control", "pinned", "finished"])
def test_an_arm_that_a_setting_names_goes_only_with_that_setting(rig, setting):
    rig.create(**{setting: "a"})
    answer = rig.patch(f"/experiments/{NAME}", {"arms": [{"name": "a", "removed": True}]})
    assert refusal(answer) == (422, "invalid_request")
    assert answer.json()["error"]["message"].startswith(f"{setting}: it names 'a'")
    assert names(remove(rig, "a", **{setting: None})) == ["b"]


@pytest.mark.parametrize(
    "fields",
    [
        {"arms": [{"name": "a", "removed": True}, "b"]},
        {"arms": [{"name": "a", "expires_at": "2030-01-01T00:00:00"}]},
        {"arms": [{"name": "a", "expires_at": "2099-01-01T00:00:00Z"}], "control": "a"},
    ],
)
def test_what_cannot_be_created(rig, fields):
    assert refusal(rig.post("/experiments", {"name": NAME, **fields})) == (422, "invalid_request")


def test_the_limit_counts_only_the_arms_that_are_there(rig):
    old, new = ([f"{age} {k}" for k in range(1000)] for age in ("old", "new"))
    rig.create(arms=old)
    decision = rig.choose()
    assert names(remove(rig, *old, add=new)) == new
    assert rig.observe(decision)["status"] == "ignored"
    assert rig.observe(rig.choose())["status"] == "recorded"
    assert refusal(rig.patch(f"/experiments/{NAME}", {"arms": ["one more"]}))[0] == 422


def test_removing_twice_changes_nothing(rig):
    rig.create()
    remove(rig, "a")
    events = rig.events()
    assert names(remove(rig, "a")) == ["b"]
    assert rig.events() == events


def test_turnover_takes_no_more_room_and_pushes_out_no_other_event(rig):
    rig.create(arms=[f"story {k}" for k in range(5)], log_size=50, history_size=4)
    sizes, cursor = {}, None
    for k in range(160):
        rig.observe_many(rig.choose_many(5))
        remove(rig, f"story {k}", add=[f"story {k + 5}"])
        if k in (60, 159):
            sizes[k] = len(repr(rig.dump()))
        cursor = cursor or rig.events()[-1]["id"]
    assert sizes[159] < 1.25 * sizes[60]
    assert rig.events()[0]["type"] == "created"
    after = body(rig.get(f"/experiments/{NAME}/events?cursor={cursor}"))["events"]
    assert after == rig.events()[1:]


@pytest.mark.parametrize(
    ("later", "position", "is_its_own"),
    [
        (0, 2**32 - 2, False),
        (0, 2**32 - 1, True),
        (-5_000, 3, True),  # the clock was set back, and the positions have wrapped
        (5_000, 2**32 - 2, False),
        (NEAR_MS, 2**32 - 2, True),
        (-NEAR_MS, 3, False),
    ],
)
def test_a_stamp_says_which_of_a_seats_arms_a_ticket_is_for(later, position, is_its_own):
    now = 10**12
    roster = Roster().changed(2, {0}, 0, now, 0).changed(1, (), 1, now, 2**33 - 1)
    ticket = STAMP.pack((now + later).to_bytes(6), position) + BODY.pack(0, 0, 0, 0, 1)
    assert Seating(roster).arm_of(ticket) == (1 if is_its_own else REMOVED)
