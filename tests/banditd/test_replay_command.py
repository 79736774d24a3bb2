import json
import signal
import subprocess

import pytest
from typer.testing import CliRunner

from banditd.main import app
from banditd_client import Client
from simulator import reference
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
