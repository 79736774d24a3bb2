"""Experiments that between them use every kind of key, and the commands run against a rig."""

from types import SimpleNamespace
from unittest import mock

from banditd_client import Client
from banditd_client.core import Response
from tests.agent.rig import body
from tests.agent.shop import by_unit, tell
from tests.agent.visitors import FEATURES, visit, visitors
from tests.banditd.test_commands import run

DAY = 86_400
LEFT_OUT = (":recent", "}:due", "}:urgent")  # of a backup
EXPERIMENTS = {
    "seeded": {"seed": 7, "policy": "thompson", "holdout": 0.2, "log_size": 25},
    "clicks": {"feedback": "successes_only", "half_life_seconds": 7 * DAY},
    "fleeting": {"delete_after_idle_seconds": 3 * DAY, "sticky_seconds": 2 * DAY},
    "segmented": {"log_size": 2_000_000},
    "guarded": {"control": "a", "guardrails": [{"name": "refund", "cap": 50}], "policy": "random"},
}
SHOP = {  # named "shop"
    "reward_type": "amount",
    "reward_cap": 100,
    "feedback": "successes_only",
    "settle_seconds": 5400,
    "holdout": 0.5,
    "half_life_seconds": 7 * DAY,
    "policy": "random",
    "seed": 3,
    "description": "Größe",
    "tags": ["web"],
    "log_units": True,
}
PERSONAL = {  # named "personal"
    "context": FEATURES,
    "feedback": "successes_only",
    "half_life_seconds": 7 * DAY,
    "seed": 5,
}
RANKED = {  # named "ranked"
    "positions": 2,
    "feedback": "successes_only",
    "half_life_seconds": 7 * DAY,
    "seed": 9,
}
NAMES = sorted([*EXPERIMENTS, "shop", "personal", "ranked"])
ARMS = ["a", {"name": "按鈕", "payload": {"x": [1]}, "imported": {"successes": 2, "failures": 5}}]


def fill(rig):
    """For each experiment, the decisions of units 0 to 29. Those from 20 on are left open."""
    decisions = {name: [] for name in NAMES}
    for name, settings in EXPERIMENTS.items():
        with mock.patch("agent.store.formats.SEGMENT_SIZE", 15):
            rig.create(name, ARMS, **settings)
    rig.create("shop", **SHOP)
    rig.create("personal", **PERSONAL)
    rig.create(
        "ranked", ["old", "a", {"name": "b", "expires_at": "2999-01-01T00:00:00Z"}], **RANKED
    )
    for start in (0, 10, 20):
        for name in EXPERIMENTS:
            made = decisions[name]
            batch = [{"experiment": name, "unit": unit} for unit in range(start, start + 10)]
            made += body(rig.post("/choose/batch", {"requests": batch}))["results"]
            if start < 20:
                rig.observe_many(made[start : start + 5], 1)
                rig.observe_many(made[start + 5 : start + 9], 0)
                rig.observe(made[start + 9], None)
        rig.update("clicks", half_life_seconds=(8 + start) * DAY)
        if start == 10:
            use_the_added_keys(rig, "segmented")
        decisions["shop"] += trade(rig, start)
        decisions["personal"] += personalise(rig, start)
        decisions["ranked"] += turn_over(rig, start)
        rig.advance(3600)
    conclude(rig, decisions["guarded"])
    return decisions


def conclude(rig, made):
    """Harms, and what the watcher makes of them: a paused arm, and a warning that it remembers."""
    rig.observe(made[0], 19.99, guardrail="refund", event_id="order")
    rig.update("guarded", arms=["harmful"], goal="decide")
    for each in rig.choose_many(90, "guarded"):
        if each["arm"] == "harmful":
            rig.observe(each, 60, guardrail="refund")
    rig.watch("guarded")


def assert_the_guard_goes_on(rig):
    before = rig.events("guarded")
    assert [each["type"] for each in before[-2:]] == ["guardrail_breached", "warning"]
    resent = by_unit(19.99, "order", 0, experiment="guarded", guardrail="refund")
    assert tell(rig, resent) == ["duplicate"]
    rig.choose("guarded")
    rig.watch("guarded")
    assert rig.events("guarded") == before
    assert rig.state("guarded")["arms"][2]["harms"][0]["breached"]


def trade(rig, start):
    """Ten units of the shop. Like the others', the first five have a 1 with no event id."""
    batch = [{"experiment": "shop", "unit": unit} for unit in range(start, start + 10)]
    made = body(rig.post("/choose/batch", {"requests": batch}))["results"]
    if start < 20:
        rig.observe_many(made[:5], 1)
        rig.observe_many(made[5:9], 0)
        rig.observe(made[9], None, event_id="unseen")
        rig.observe(made[1], 19.99, event_id="order")
        rig.observe(made[2], 250, event_id="order")
        rig.observe(made[2], -200, event_id="return", refund_of="order")
        rig.observe(made[6], -5, event_id="early return")
    if start == 10:
        rig.choose("shop", unit=11, eligible=["b" if made[1]["arm"] == "a" else "a"])
        rig.choose("shop", unit="logged in", previous_unit=12)
    if start == 20:  # the first ten have settled, and a new arm ends their stage of the verdict
        rig.update("shop", arms=["c"])
        rig.observe_many(rig.choose_many(4, "shop"), 120.5)
    return made


def personalise(rig, start):
    """Ten units with contexts, and some other visitors. The model is saved on the way."""
    batch = [
        {"experiment": "personal", "unit": unit, "context": context}
        for unit, context in enumerate(visitors(10, start), start)
    ]
    if start == 20:
        with mock.patch("agent.learning.follower.LEAST_SAVED_BYTES", 0):
            rig.state("personal")
    made = body(rig.post("/choose/batch", {"requests": batch}))["results"]
    if start < 20:
        rig.observe_many(made[:5], 1)
        rig.observe_many(made[5:9], 0)
        rig.observe(made[9], None)
        visit(rig, 120, start, silent=True, name="personal")
    if start == 10:
        rig.choose("personal", unit="gone", context=batch[0]["context"])
        assert body(rig.post("/units/erase", {"unit": "gone"})) == {"experiments": ["personal"]}
    return made


def turn_over(rig, start):
    """Ten units, and some lists. Before each ten but the first, "old" gives way to its namesake."""
    if start:
        rig.update("ranked", arms=[{"name": "old", "removed": True}])
        rig.update("ranked", arms=["old"])
    batch = [
        {"experiment": "ranked", "unit": unit, "eligible": ["a", "b"]}
        for unit in range(start, start + 10)
    ]
    made = body(rig.post("/choose/batch", {"requests": batch}))["results"]
    if start < 20:
        rig.observe_many(made[:5], 1)
        rig.observe_many(made[5:9], 0)
        rig.observe(made[9], None)
    for unit in range(4):
        asked = {"experiment": "ranked", "unit": f"list {start + unit}", "eligible": ["old", "a"]}
        top, _ = body(rig.post("/rank", asked))["decisions"]
        rig.observe(top, event_id="click")
    return made


def assert_the_ranking_goes_on(rig):
    def click(unit, arm):
        (status,) = tell(rig, by_unit(1, None, unit, experiment="ranked", arm=arm))
        return status

    assert click("list 10", "old") == "ignored"
    assert click("list 20", "old") in ("recorded", "duplicate")
    listed = body(rig.post("/rank", {"experiment": "ranked", "unit": "list 21"}))["decisions"]
    assert [each["repeat"] for each in listed] == [True, True]


def assert_the_shop_goes_on(rig):
    """What is known of the events of `trade` decides what later ones do."""

    def send(unit, reward, event_id, **fields):
        before = sum(arm["amount"]["counted"] for arm in rig.state("shop")["arms"])
        (status,) = tell(rig, by_unit(reward, event_id, unit, experiment="shop", **fields))
        after = sum(arm["amount"]["counted"] for arm in rig.state("shop")["arms"])
        return status, round(after - before, 6)

    assert send(1, 19.99, "order") == ("duplicate", 0)
    assert send(12, -200, "return", refund_of="order") == ("duplicate", 0)
    assert send("logged in", 250, "order") == ("duplicate", 0)
    assert body(rig.get("/experiments?tag=web&search=GRÖSS"))["experiments"][0]["name"] == "shop"
    assert send(9, 5, "unseen") == ("conflicting_reward", 0)
    assert send(11, -9.99, "return", refund_of="order") == ("recorded", -9.99)  # it has moved since
    assert send(2, 70, "another order") == ("recorded", 49)  # up to the cap
    assert send(16, 12, "order") == ("recorded", 7)


def use_the_added_keys(rig, name):
    """A high rate, a unit that is moved, and an event."""
    rig.observe_many(rig.choose_many(40, name))
    first = rig.choose(name, unit="moved")
    other = "按鈕" if first["arm"] == "a" else "a"
    rig.observe(rig.choose(name, unit="moved", eligible=[other]), event_id="order")
    rig.observe_many([first, *rig.choose_many(3, name)], 0)
    rig.update(name, pinned="a")
    rig.update(name, pinned=None)
    rig.observe(rig.choose(name))


def command(rig, *args, before=lambda request: None):
    """Run the command line with its requests going to a rig, and `before` called ahead of each."""

    def send(request):
        before(request)
        answer = rig.request(request.method, request.path, content=request.content)
        return Response(answer.status_code, None, answer.content, {})

    with mock.patch.object(Client, "_pool", return_value=SimpleNamespace(send=send)):
        return run("http://127.0.0.1:1", *map(str, args))


def succeed(rig, *args, **options):
    result = command(rig, *args, **options)
    assert result.exit_code == 0, result.output
    return result


def contents(rig):
    """Every key and value, less the prefix, what a backup leaves out, and what a restore sets."""
    dump = {key.removeprefix(rig.prefix): value for key, value in rig.dump().items()}
    dump = {key: value for key, value in dump.items() if not key.endswith(LEFT_OUT)}
    for key, value in dump.items():
        if key.endswith(":state"):
            for field in (b"revision", b"expires", b"next_free", b"segment_size"):
                value.pop(field, None)
        elif key.endswith("}:fleeting"):
            dump[key] = [name for name, _ in value]
    return dump
