"""Several experiments in one call of a script, which must be as if each had had its own."""

import re
from importlib.resources import files

import pytest

from agent.store.scripts import SHARED, _module
from tests.agent.rig import body, outcome, report

KINDS = {
    "plain": {},
    "clicks": {"feedback": "successes_only", "half_life_seconds": 1e8, "holdout": 0.5},
    "fleeting": {"delete_after_idle_seconds": 600, "log_size": 0, "window_seconds": 60},
    "amounts": {"reward_type": "amount", "reward_cap": 5},
    "large": {"reward_type": "amount", "reward_cap": 5e8, "log_units": True},
    "context": {"context": {"device": "category"}},
    "ranking": {"positions": 2},
    "guarded": {"control": "a", "guardrails": [{"name": "refund"}]},
}


def send(rig, route, requests):
    return body(rig.post(f"/{route}/batch", {"requests": requests}))["results"]


def scripts_run(rig):
    return rig.redis.info("commandstats")["cmdstat_evalsha"]["calls"]


def test_experiments_of_every_kind_come_out_as_they_do_alone(redis_rig):
    rig, names = redis_rig, {side: [f"{side}.{kind}" for kind in KINDS] for side in "12"}
    for name in names["1"] + names["2"]:
        rig.create(name, policy="random", seed=1, **KINDS[name[2:]])
    for visit in range(6):
        for together in [names["1"], *([name] for name in names["2"])]:
            made = send(rig, "choose", [{"experiment": n, "unit": visit % 5} for n in together])
            send(rig, "observe", [report(each, visit % 2) for each in made])

    def seen(name):
        arms = [(a["decisions"], a["successes"], a.get("amount")) for a in rig.state(name)["arms"]]
        rows = rig.get(f"/experiments/{name}/log").text.splitlines()
        keys = {re.sub(r"\d+", "", key.partition(name)[2]) for key in rig.keys(f"*:{name}:*")}
        return arms, [row.split(",")[2:9] for row in rows], keys

    assert list(map(seen, names["1"])) == list(map(seen, names["2"]))
    assert [rig.totals(name)["decisions"] for name in names["1"]] == [5] * len(KINDS)


@pytest.mark.parametrize(("settings", "calls"), [({"holdout": 0.1}, 1), ({}, 2)], ids=str)
def test_they_share_a_call_and_one_that_fails_fails_alone(redis_rig, settings, calls):
    """Plain ones go to lone.lua, which leaves the deleted one to a second call."""
    rig, names = redis_rig, [f"e{number}" for number in range(8)]
    for name in names:
        rig.create(name, **settings)
    rig.advance(1)
    made = send(rig, "choose", [{"experiment": name} for name in names])
    rig.observe(rig.choose("e0"))
    rig.observe_many(rig.choose_many(2, "e0"))  # so that each script is loaded
    rig.redis.set(rig.keys("*:e3:log")[0], "of another type")
    rig.worker().delete("/experiments/e5")
    before = scripts_run(rig)
    statuses = list(map(outcome, send(rig, "observe", list(map(report, made)))))
    assert scripts_run(rig) == before + calls
    failed = {3: "experiment_damaged", 5: "unknown_decision"}
    assert statuses == [failed.get(number, "recorded") for number in range(8)]


@pytest.mark.parametrize(
    "path",
    [p for p in files("agent").rglob("*.lua") if SHARED in p.read_text()],
    ids=lambda p: p.stem,
)
def test_a_shared_module_keeps_nothing_of_one_experiment(path):
    for line in re.findall(r"^local (?!function).*", path.read_text(), re.MULTILINE):
        code = line.partition("--")[0]
        assert not re.search(r"ARGV|KEYS|\.base|\.state_key|state[.[]", code), line
        for name in re.findall(r"require\('(.*?)'\)", code):
            assert SHARED in _module(name), line
