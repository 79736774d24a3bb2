import json

import httpx
import pytest

from banditd.request_body import CLEARABLE
from tests.banditd.test_commands import run

SETTINGS = {
    "sticky_seconds": (7200, "sticky 7,200 s"),
    "min_share": (0.1, "min share 0.1"),
    "holdout": (0.05, "holdout 0.05"),
    "pinned": ("[b]{0}", "pinned to [b]{0}"),
    "half_life_seconds": (3600, "half-life 3,600 s"),
    "delete_after_idle_seconds": (604_800, "deleted after 604,800 s idle"),
}
ARMS = ["--arm", "a=1", "--arm", "[b]{0}"]
FLAGS = [f"--{field.replace('_', '-')}={value}" for field, (value, _) in SETTINGS.items()]
FLAGS += ["--public-observe", "--imported", "a=1=30,970", "--prior", "a=1=2,8.5"]


@pytest.fixture
def state(agent_url):
    def state(*args):
        result = run(agent_url, *args, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return state


def test_every_setting_is_set_shown_and_cleared(agent_url, state):
    plain = state("create", "flags-later", *ARMS)
    created = state("create", "flags-at-once", *ARMS, *FLAGS, "--feedback", "successes_only")
    assert created["feedback"] == "successes_only"
    for each in (created, state("update", "flags-later", *FLAGS)):
        shown = run(agent_url, "show", each["name"]).stdout
        for field, (value, words) in SETTINGS.items():
            assert each[field] == value
            assert words in shown
        assert each["public_observe"]
        assert each["arms"][0]["imported"] == {"successes": 30, "failures": 970}
        for words in ("public observe", "Beta(2, 8.5)", "30 of 1,000", "default"):
            assert words in shown
    assert not state("update", "flags-at-once", "--no-public-observe")["public_observe"]
    everything = [*CLEARABLE, "min-share", "a=1=prior", "a=1=imported"]
    assert state("update", "flags-later", *(f"--clear={each}" for each in everything)) == plain


def test_the_verdict_and_the_records_have_flags(state):
    values = {"confidence": 0.9, "margin": 0.1, "log_size": 0, "history_size": 10}
    flags = [f"--{field.replace('_', '-')}={value}" for field, value in values.items()]
    plain = state("create", "flags-records", *ARMS)
    for each in (
        state("create", "flags-own", *ARMS, *flags),
        state("update", plain["name"], *flags),
    ):
        assert {field: each[field] for field in values} == values
    assert state("update", plain["name"], *(f"--clear={field}" for field in values)) == plain


def test_show_prints_the_verdict_the_loss_and_the_lift(agent_url, state):
    def shown():
        return " ".join(run(agent_url, "show", "findings").stdout.split())

    state("create", "findings", *ARMS, "--policy=random", "--holdout=0.5", "--seed=1")
    for words in ("Verdict: No verdict yet", "Expected loss: too early", "Lift: not known"):
        assert words in shown()
    batch = {"requests": [{"experiment": "findings"}] * 100}
    decisions = httpx.post(f"{agent_url}/choose/batch", json=batch).json()["results"]
    reports = [{"decision_id": d["decision_id"], "reward": d["arm"] != "a=1"} for d in decisions]
    httpx.post(f"{agent_url}/observe/batch", json={"requests": reports}).raise_for_status()
    lift = state("show", "findings")["lift"]
    for words in ("'[b]{0}' is the best arm", f"Lift: {lift['relative']:+.1%} over an even split"):
        assert words in shown()
    assert "Expected loss: 0.00 successes in 1,000 decisions, if you serve only '[b]{0}'" in shown()


def test_pause_and_resume_never_add_an_arm(agent_url, state):
    def active(*args):
        return [arm["active"] for arm in state(*args)["arms"]]

    assert active("create", "flags-pause", "--arm=a", "--arm=b", "--pause=b") == [True, False]
    assert active("update", "flags-pause", "--pause=a", "--resume=b") == [False, True]
    for flags, cause in [
        (["--pause=typo"], "no arm 'typo'"),
        (["--resume=typo"], "no arm 'typo'"),
        (["--clear=typo=prior"], "no arm 'typo'"),
        (["--pause=b", "--resume=b"], "only one"),
        (["--prior=a=1,2", "--clear=a=prior"], "only one"),
        (["--pinned=typo"], "pinned"),
        (["--holdout=2"], "holdout"),
        (["--holdout=nan"], "JSON"),
    ]:
        result = run(agent_url, "update", "flags-pause", *flags)
        assert result.exit_code == 2
        assert cause in result.stderr
    assert active("show", "flags-pause") == [False, True]


def test_a_remedy_is_a_command_and_not_a_route(agent_url, state):
    state("create", "flags-taken", "--arm=a")
    for args, remedy in [
        (["show", "flags-none"], "banditd create"),
        (["update", "flags-none", "--holdout=0.1"], "banditd create"),
        (["delete", "flags-none"], "banditd list"),
        (["create", "flags-taken", "--arm=a"], "banditd update"),
    ]:
        result = run(agent_url, *args)
        assert result.exit_code == 1
        assert args[1] in result.stderr
        assert remedy in result.stderr
        assert not {"POST", "PATCH"} & set(result.stderr.split())
