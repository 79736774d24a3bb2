import json
import signal
import subprocess

import pytest
from typer.testing import CliRunner

from banditd.main import app
from banditd_client import Client
from simulator.replay import reference
from tests.processes import BANDITD, wait_until


def replay(*args):
    return CliRunner().invoke(app, ["replay", *args], catch_exceptions=False)


def left_behind(url):
    with Client(url) as client:
        return {each["name"] for each in client.list_experiments("replay-")}


def test_stepwise_matches_the_reference_and_cleans_up(agent_url):
    before = left_behind(agent_url)
    result = replay("--url", agent_url, "--stepwise", "--seeds", "1", "--json")
    document = json.loads(result.stdout)
    assert document["per_seed_records"] == reference.expected_figures()["per_seed_records"][:5]
    assert document["reference"] == {
        "compared": {"table_hashes": 1, "traces": 5, "records": 5, "summaries": 0},
        "first_difference": None,
    }
    assert result.exit_code == 0
    assert "1,000 of 1,000 decisions" in result.stderr
    assert left_behind(agent_url) == before


def test_with_no_url_it_starts_an_agent():
    result = replay("--seeds", "2", "--policy", "thompson")
    assert result.exit_code == 0
    assert "Matches the reference: table hashes 2, traces 1, records 2" in result.stdout


def test_a_difference_is_named_and_exits_1(agent_url, monkeypatch):
    altered = reference.expected_figures()
    altered["per_seed_records"][1]["cumulative_reward"] = 126
    monkeypatch.setattr(reference, "expected_figures", lambda: altered)
    result = replay("--url", agent_url, "--seeds", "1", "--policy", "greedy")
    assert result.exit_code == 1
    assert "record of greedy, seed 0: cumulative_reward is 127, expected 126" in result.stderr
    assert "Matches" not in result.stdout


def test_kept_experiments_do_not_disturb_the_next_replay(agent_url):
    before = left_behind(agent_url)
    args = ["--url", agent_url, "--means", "0.1,0.9", "--horizon", "5", "--seeds", "1", "--json"]
    first, second = replay(*args, "--keep"), replay(*args)
    assert first.stdout == second.stdout
    assert json.loads(first.stdout)["reference"] is None
    assert len(left_behind(agent_url) - before) == 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_removes_the_experiments(agent_url, number):
    before = left_behind(agent_url)
    with subprocess.Popen(
        [*BANDITD, "replay", "--url", agent_url, "--horizon", "100000", "--seeds", "2"],
        stderr=subprocess.PIPE,
        text=True,
        # A test run started in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: left_behind(agent_url) != before)
            process.send_signal(number)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert "Traceback" not in errors
    assert left_behind(agent_url) == before


def test_a_table_is_played_under_its_own_names(agent_url, tmp_path):
    rewards, page = tmp_path / "rewards.csv", tmp_path / "report.html"
    rewards.write_text("long;short\n1;0\n0;0\n0;1\n0;1\n")
    before = left_behind(agent_url)
    args = ["--table", str(rewards), "--report", str(page), "--policy", "greedy", "--seeds", "1"]
    document = json.loads(replay("--url", agent_url, *args, "--keep", "--json").stdout)
    (record,) = document["per_seed_records"]
    assert document["problem"]["means"] == [0.25, 0.5]
    assert (record["arm_counts"], record["pseudo_regret"]) == ([3, 1], 0.75)
    assert record["realized_gap_to_best_expected_total"] == 1
    (name,) = left_behind(agent_url) - before
    with Client(agent_url) as client:
        assert [arm["name"] for arm in client.get_experiment(name)["arms"]] == ["long", "short"]
    assert '"regret":[0.25,0.25,0.5,0.75]' in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--means", "0.2,0.5,0.65"], "--table or --means, not both"),
        (["--arm-column", "a", "--arm-column", "c"], "no column 'c'"),
        (["--horizon", "3"], "the table's 2 rows"),
        (["--table", "absent.csv"], "cannot read absent.csv"),
        (["--report", "absent/report.html"], "cannot write the report"),
        (["--report", "."], "cannot write the report"),
        (["--report", "./rewards.csv"], "would overwrite its input"),
    ],
)
def test_bad_input_is_refused_before_any_play(args, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rewards.csv").write_text("a,b\n0,1\n1,1\n")
    result = replay("--table", "rewards.csv", *args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
