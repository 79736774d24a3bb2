import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from banditd.main import app
from banditd.terminal import printable
from banditd_client import Client
from tests.processes import AgentProcess, free_port


def run(url, *args, **options):
    return CliRunner().invoke(
        app, args, env={"BANDITD_URL": url}, catch_exceptions=False, **options
    )


def test_the_life_of_an_experiment(agent_url):
    def document(*args):
        result = run(agent_url, *args, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    odd = "[red]x=1[/] :smile: 按鈕"
    state = document(
        *["create", "cli-life", "--arm", "a", "--arm", odd, "--prior", f"{odd}=2,8"],
        *["--payload", 'a={"q": "x=1"}', "--policy", "epsilon_greedy:epsilon=0.25"],
        *["--window-seconds", "600", "--seed", "0", "--no-warm-start"],
    )
    assert state["policy"] == {"name": "epsilon_greedy", "epsilon": 0.25}
    assert (state["window_seconds"], state["seed"], state["warm_start"]) == (600, 0, False)

    assert run(agent_url, "update", "cli-life", "--prior", "typo=1,1").exit_code == 2
    assert run(agent_url, "update", "cli-life").exit_code == 2
    assert run(agent_url, "update", "cli-life", "--body", '{"name": "other"}').exit_code == 2
    assert run(agent_url, "create", "cli-life", "--arm", "a").exit_code == 1
    document("update", "cli-life", "--arm", "c", "--prior", "a=3,4")
    arms = document("show", "cli-life")["arms"]
    assert [(arm["name"], arm["prior"], arm["payload"]) for arm in arms] == [
        ("a", {"alpha": 3, "beta": 4}, {"q": "x=1"}),
        (odd, {"alpha": 2, "beta": 8}, None),
        ("c", None, None),
    ]
    assert odd in run(agent_url, "show", "cli-life").stdout
    assert "cli-life" in run(agent_url, "list").stdout
    assert len(document("list", "--prefix", "cli-life")["experiments"]) == 1
    assert document("delete", "cli-life") == {"deleted": "cli-life"}
    assert run(agent_url, "show", "cli-life").exit_code == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_body_from_a_file_with_a_flag_over_it(agent_url, tmp_path, encoding):
    body = tmp_path / "body.json"
    body.write_text('{"name": "unused",\r\n"arms": ["é"]}\r\n', encoding=encoding)
    result = run(agent_url, "create", f"cli-{encoding}", "--body", f"@{body}", "--json")
    state = json.loads(result.stdout)
    assert (state["name"], state["arms"][0]["name"]) == (f"cli-{encoding}", "é")


def test_watch_prints_each_new_state_until_interrupted(agent_url, monkeypatch):
    with Client(agent_url) as client:
        client.create_experiment("cli-watch", ["a"])
        between_refreshes = [lambda: None, lambda: client.choose("cli-watch")]

        def pause(_):
            if not between_refreshes:
                raise KeyboardInterrupt
            between_refreshes.pop()()

        monkeypatch.setattr("banditd.commands.show.time.sleep", pause)
        result = run(agent_url, "show", "cli-watch", "--watch")
    assert (result.exit_code, result.stdout.count("cli-watch:")) == (0, 2)


def test_keys():
    with AgentProcess("--memory", env={"BANDITD_ADMIN_KEY": "a-long-enough-test-key"}) as agent:
        assert "unauthorized" in run(agent.url, "list").stderr
        assert run(agent.url, "list", "--key", "a-long-enough-test-key").exit_code == 0


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["list"], 1, "cannot reach"),
        (["replay"], 1, "cannot reach"),
        (["list", "--url", "nonsense"], 2, "URL"),
        (["list", "--key", "é"], 2, "key"),
        (["show", "x", "--watch", "--json"], 2, "--watch"),
        (["create", "x"], 2, "--arm"),
        (["create", "x", "--arm", "a", "--policy", "best"], 2, "unknown policy"),
        (["create", "x", "--arm", "a", "--prior", "a=1"], 2, "two numbers"),
        (["create", "x", "--arm", "a", "--payload", "a=text"], 2, "not JSON"),
        (["create", "x", "--arm", "a", "--imported", "a=1.5,2"], 2, "whole numbers"),
        (["create", "x", "--arm", "a", "--pause", "b"], 2, "no arm 'b'"),
        (["create", "x", "--arm", "a", "--guardrail", "slow:5000"], 2, "cap=5000"),
        (["create", "x", "--arm", "a", "--guardrail", "slow:cap=1,cap=2"], 2, "cap=5000"),
        (["create", "x", "--arm", "a", "--guardrail", "slow:tolerance=10%"], 2, "a number"),
        (["create", "x", "--arm", "a", "--guardrail", "slow:cap=nan"], 2, "a number"),
        (["create", "x", "--guardrail", "slow", "--guardrail", "slow:cap=2"], 2, "twice"),
        (["create", "x", "--guardrail", "slow", "--body", '{"guardrails": ["a"]}'], 2, "a list"),
        (["events", "x"], 1, "cannot reach"),
        (["update", "x", "--clear", "seed"], 2, "give one of"),
        (["update", "x", "--clear", "holdout", "--holdout", "0"], 2, "one or the other"),
        (["update", "x", "--body", '{"holdout": NaN}'], 2, "no NaN"),
        (["create", "--body", "[]"], 2, "object"),
        (["create", "x", "--arm", "a", "--body", '{"timeout": "soon"}'], 2, "timeout: unknown"),
        (["update", "x", "--body", '{"timeout": 5}'], 2, "timeout: unknown"),
        (["update", "x", "--body", '{"timeout": null, "holdout": 0.1}'], 2, "timeout: unknown"),
        (["create", "--body", "@missing.json"], 2, "cannot read"),
        (["replay", "--means", "0.2,nan"], 2, "from 0 to 1"),
        (["replay", "--means", "0.2;0.5"], 2, "--means"),
        (["replay", "--seeds", "0"], 2, "seeds"),
        (["replay", "--horizon", "1000000000"], 2, "limit"),
    ],
)
def test_a_failure_is_one_line(args, status, cause):
    result = run(f"http://127.0.0.1:{free_port()}", *args)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in line


def test_control_characters_are_spelled_out():
    assert printable("é\x1b[2J\n\u202e") == r"é\x1b[2J\n\u202e"


@pytest.mark.parametrize("args", [["--help"], ["--version"], ["list"]])
def test_quick_commands_leave_the_server_unimported(agent_url, args):
    command = [sys.executable, "-X", "importtime", "-m", "banditd", *args]
    if args == ["list"]:
        command += ["--url", agent_url]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "fastapi", "redis"}
