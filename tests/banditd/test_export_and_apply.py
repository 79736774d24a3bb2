import json
import secrets
import time
from datetime import UTC, datetime, timedelta

import pytest

from agent.model.settings import SETTINGS
from banditd_client import Choose, Client, Observe
from policies.registry import POLICIES
from tests.banditd.test_commands import run
from tests.processes import wait_until

PAST, FUTURE = "2001-01-01T00:00:00Z", "2099-01-31T18:00:00.25+02:00"
NAMES = ["no", "on", "007", "1.10", "1e3", "2026-01-01", "12:30", "null", "~", "<<", "a: b #c"]
TEXTS = ["", " a ", "a\nb", "a\n", "\n", "a\n\n", " a\n b \n", "\x85\u2028\x00\t\r", "😀", "tRue"]
PAYLOADS = [False, 0, 1.0, -0.0, 1e16, 1e-7, 2**70, [], {}, [None, {"1": {"<<": {"name": 2}}}]]
EXPIRING = [f"- {{name: {arm}, expires_at: {FUTURE}}}" for arm in "ab"]
PARAMETERS = {
    "epsilon_greedy": {"epsilon": 0.25},
    "bayes_ucb": {"delta": 1e-7},
    "mean_std": {"c": 3},
    "optimal": {"horizon": 8},
}
KINDS = {
    **{name: {"policy": {"name": name, **PARAMETERS.get(name, {})}} for name in POLICIES},
    "implied": {"warm_start": False, "sticky_seconds": 86_400, "policy": "epsilon_greedy"},
    "steered": {"warm_start": True, "sticky_seconds": 5, "window_seconds": 60, "min_share": 1e-5}
    | {"holdout": 0.1, "pinned": "b", "half_life_seconds": 1.5, "on_shift": "forget"}
    | {"seed": 2**64 - 1, "feedback": "successes_only", "public_observe": True},
    "records": {"description": "Two\n  lines: #é", "tags": NAMES, "confidence": 0.9, "margin": 0}
    | {"log_size": 7, "log_units": True, "history_size": 9, "delete_after_idle_seconds": 9999},
    "names": {"arms": NAMES, "control": "null", "pinned": "no", "seed": 0},
    "payloads": {
        "arms": [{"name": str(k), "payload": each} for k, each in enumerate(PAYLOADS + TEXTS)]
        + [{"name": "keys", "payload": {each: each for each in NAMES + TEXTS}}]
        + [{"name": "last", "payload": "a\n\n"}]
    },
    "arms": {
        "arms": [
            {"name": "a", "prior": {"alpha": 0.001, "beta": 1e12}, "active": False},
            {"name": "b", "imported": {"successes": 0, "failures": 10**12}, "expires_at": FUTURE},
            {"name": "c", "expires_at": PAST},
        ]
    },
    "none-left": {"arms": [{"name": "a", "expires_at": PAST}]},
    "amounts": {"reward_type": "amount", "reward_cap": 19.99, "settle_seconds": 60},
    "context": {
        "context": {"on": "number", "name": "category", "1": {"type": "vector", "size": 2}}
    },
    "ranking": {"positions": 2},
    "guarded": {"control": "a", "guardrails": [{"name": "500"}, {"name": "ms", "cap": 5e3}]},
    "finished": {"finished": "b", "goal": "decide"},
}


@pytest.fixture
def name(client):
    name = f"code-{secrets.token_hex(4)}"
    yield name
    for each in client.list_experiments(name):
        client.delete_experiment(each["name"])


@pytest.fixture
def apply(agent_url):
    def apply(text, *flags, status=0):
        result = run(agent_url, "apply", "-", *flags, input=text)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return apply


def one(name, *lines):
    return "\n    ".join([f"experiments:\n  - name: {name}", *lines]) + "\n"


def settings(client, name):
    """As text, in which 1, 1.0 and true differ."""
    state = client.get_experiment(name)
    fields = ("name", "prior", "imported", "payload", "active", "expires_at")
    arms = [[arm[field] for field in fields] for arm in state["arms"]]
    return json.dumps([state["policy"], arms, [state[each.name] for each in SETTINGS]])


def active(client, name):
    return {arm["name"]: arm["active"] for arm in client.get_experiment(name)["arms"]}


def test_every_kind_is_left_alone_by_its_export_and_recreated_from_it(
    agent_url, client, apply, name, monkeypatch, tmp_path
):
    assert {key for kind in KINDS.values() for key in kind} >= {each.name for each in SETTINGS}
    names = sorted(f"{name}-{kind}" for kind in KINDS)
    for kind, fields in KINDS.items():
        client.create_experiment(f"{name}-{kind}", **{"arms": ["a", "b"]} | fields)
    before = [settings(client, each) for each in names]
    file = tmp_path / "experiments.yaml"
    assert run(agent_url, "export", *reversed(names), "-o", str(file)).exit_code == 0

    monkeypatch.delattr(Client, "update_experiment")
    assert apply(file.read_bytes()).startswith(f"0 created, 0 changed, {len(names)} unchanged.")
    for each in names:
        client.delete_experiment(each)
    assert json.loads(apply(file.read_bytes(), "--json"))["created"] == names
    assert [settings(client, each) for each in names] == before


def test_an_export_of_all_is_short_and_has_no_counts(agent_url, client, name, monkeypatch):
    arms = ["no", {"name": "b", "prior": {"alpha": 2, "beta": 8}}]
    client.create_experiment(f"{name}-2", arms, policy="ucb1", description="One\nTwo", holdout=0.1)
    client.create_experiment(f"{name}-1", ["a"])
    client.observe(client.choose(f"{name}-1"), 1)
    listing = Client.list_experiments  # other tests have experiments there too
    monkeypatch.setattr(Client, "list_experiments", lambda c, _, **more: listing(c, name, **more))
    assert run(agent_url, "export").stdout.replace(name, "x") == (
        "experiments:\n  - name: x-1\n    arms:\n      - a\n\n"
        "  - name: x-2\n    description: |-\n      One\n      Two\n    policy: ucb1\n"
        "    holdout: 0.1\n    arms:\n      - 'no'\n      - name: b\n"
        "        prior:\n          alpha: 2\n          beta: 8\n"
    )
    result = run(agent_url, "export", f"{name}-1", f"{name}-3")
    assert (result.exit_code, result.stdout) == (1, "")


def test_a_change_is_shown_keeps_the_counts_and_restores_defaults(client, apply, name):
    arms = [{"name": "a", "payload": 1, "expires_at": FUTURE}, "extra"]
    etag = client.create_experiment(name, arms, holdout=0.2, pinned="a", warm_start=False)["etag"]
    client.observe(client.choose(name), 1)
    text = one(name, "policy: ucb1", "min_share: 1e-3", "arms: [{name: a, payload: true}, new]")
    assert apply(text, "--dry-run").splitlines()[:-1] == [
        f"{name}: would be changed",
        '  ~ policy: default -> "ucb1"',
        "  ~ min_share: 0.0 -> 0.001",
        "  ~ holdout: 0.2 -> 0.0",
        "  ~ arm 'a': payload: 1 -> true",
        "  ~ arm 'a': expires_at: \"2099-01-31T18:00:00.250000+02:00\" -> default",
        "  + arm 'new'",
        "  = arm 'extra' is not in the file, and stays",
        "  = pinned stays 'a'; `pinned: null` clears it",
        "A dry run, which would leave 0 created, 1 changed, 0 unchanged.",
    ]
    assert client.get_experiment(name)["etag"] == etag
    apply(text)
    state = client.get_experiment(name)
    a, _, _ = state["arms"]
    assert (a["successes"], a["payload"] is True, a["expires_at"]) == (1, True, None)
    assert (state["holdout"], state["min_share"], state["pinned"]) == (0, 0.001, "a")
    assert state["warm_start"] is POLICIES["ucb1"].warm_start is True
    assert "0 changed" in apply(text)


def test_an_earlier_export_revives_no_dropped_arm_and_reopens_no_test(
    agent_url, client, apply, name
):
    client.create_experiment(name, ["a", "b", "c"], goal="decide")
    early = run(agent_url, "export", name).stdout
    shown = client.choose_batch([Choose(name)] * 300)
    client.observe_batch(Observe(each, each.arm == "a") for each in shown)
    wait_until(lambda: client.get_experiment(name)["finished"])
    late = run(agent_url, "export", name).stdout
    assert "0 changed" in apply(late)
    assert "finished stays 'a'" in apply(early + "    margin: 0.05\n")
    state = client.get_experiment(name)
    assert (state["finished"], state["margin"]) == ("a", 0.05)
    assert [arm.get("dropped_by") for arm in state["arms"]] == [None, "a", "a"]

    crowded = one(name, "finished: null", "min_share: 0.4", "arms: [a]")
    assert f"line 4: {name}: min_share: 3 active arms" in apply(crowded, status=2)
    shown = apply(one(name, "finished: null", "arms: [a, b, {name: c, active: false}]"))
    assert "arm 'b': comes back" in shown
    assert "stays" not in shown
    assert active(client, name) == {"a": True, "b": True, "c": False}


def test_arms_that_were_paused_removed_or_have_expired_stay_so_unless_named(client, apply, name):
    def text(*arms):
        return one(name, "pinned: old", f"arms: [a, {', '.join(arms)}]")

    old, extended = (f"{{name: {arm}, expires_at: {PAST}}}" for arm in ("old", "extended"))
    client.create_experiment(name, ["a", "paused", "removed", "extended"])
    changes = [{"name": "paused", "active": False}, {"name": "removed", "removed": True}]
    changes.append({"name": "new", "payload": "long" * 500})
    client.update_experiment(name, arms=changes)
    soon = datetime.now(UTC) + timedelta(seconds=0.2)
    client.update_experiment(name, arms=[{"name": "expired", "expires_at": soon}])
    wait_until(lambda: time.time() > soon.timestamp() and "expired" not in active(client, name))
    etag = client.get_experiment(name)["etag"]

    assert apply(text("paused", "removed", "expired", old, extended)).count("  = arm") == 6
    assert client.get_experiment(name)["etag"] == etag
    apply(text(old, *(f"{{name: {arm}, active: yes}}" for arm in ("paused", "removed"))))
    assert active(client, name) == dict.fromkeys(
        ["a", "paused", "extended", "new", "removed"], True
    )


def test_features_are_added_and_never_removed(client, apply, name):
    client.create_experiment(name, ["a"], context={"x": "number"})
    assert "feature 'x' is not in the file" in apply(one(name, "arms: [a]", "context: {y: number}"))
    assert list(client.get_experiment(name)["context"]) == ["x", "y"]
    assert "0 changed" in apply(one(name, "arms: [a]", "context: {y: number, x: number}"))
    refusal = apply(one(name, "arms: [a]", "context: {x: category}"), status=2)
    assert f"line 4: {name}: context: 'x' cannot change" in refusal


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        (["arms: [a]"], 4, "window_seconds: it is fixed at 60"),
        (["arms: [a]", "window_seconds: 61"], 6, "window_seconds: it is fixed at 60"),
        (["window_seconds: 60", "arms: [c]", "min_share: 0.4"], 7, "3 active arms"),
        (["window_seconds: 60", "arms: [a]", "control: c"], 7, "there is no arm 'c'"),
        (["window_seconds: 60", "control: b", "arms:", *EXPIRING], 9, "'b' is the control"),
        (["arms: [a]", "holdot: null"], 6, "holdot: unknown field"),
        (["arms: [a]", "holdout: 0,1"], 6, 'a valid number, not "0,1"'),
        (["arms: [a]", "log_size: 100.000"], 6, "a valid integer"),
        (["arms: [a]", "policy:", "  name: mean_std", "  c: -1"], 8, "greater than or equal to 0"),
        (["arms:", "- a", "- name: b", "  removed: true"], 8, "removed: unknown field"),
        (["arms:", "- name: b", "  expires_at: 2099-01-01"], 7, "a time with its offset"),
        (["window_seconds: 60", f"arms: [{{name: a, payload: {'[' * 30}{']' * 30}}}]"], 4, "deep"),
        (["holdout: 0.1"], 4, "arms: Field required"),
    ],
)
def test_a_mistake_names_its_line_and_changes_nothing(client, apply, name, lines, line, cause):
    etag = client.create_experiment(name, ["a", "b"], window_seconds=60)["etag"]
    text = one(f"{name}-new", "arms: [a]") + one(name, *lines).removeprefix("experiments:\n")
    last = "  - {name: a/b, arms: [a]}\n"
    first, second, _ = apply(text + last, status=2).splitlines()
    assert first.startswith(f"banditd: -, line {line}: {name}: ")
    assert cause in first
    assert f"line {len(lines) + 5}: a/b: name" in second
    assert len(client.list_experiments(name)) == 1
    assert client.get_experiment(name)["etag"] == etag


def test_a_change_made_since_the_check_is_not_overwritten(client, apply, name, monkeypatch):
    client.create_experiment(name, ["a"])
    create = Client.create_experiment

    def create_and_be_overtaken(*arguments, **fields):
        client.update_experiment(name, holdout=0.3)
        return create(*arguments, **fields)

    monkeypatch.setattr(Client, "create_experiment", create_and_be_overtaken)
    text = one(f"{name}-new", "arms: [a]") + f"  - {{name: {name}, arms: [a], holdout: 0.1}}"
    assert f"stopped at '{name}', with 1 applied" in apply(text, status=1)
    assert client.get_experiment(name)["holdout"] == 0.3
