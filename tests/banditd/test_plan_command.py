import json

import pytest
from typer.testing import CliRunner

from banditd.main import app
from banditd_client import Client

TWO = "--arm 1,1 --arm 1,1"


def run(flags):
    return CliRunner().invoke(app, ["plan", *flags.split()], catch_exceptions=False)


def test_json_is_one_document():
    document = json.loads(run(f"{TWO} --horizon 60 --means 0.3,0.5 --ties even --json").stdout)
    assert document["value"] == pytest.approx(27.667781619675, abs=1e-12)
    assert document["regret"] == pytest.approx(30 - document["value"])
    assert document["policy"] == {"name": "optimal", "horizon": 60}
    assert document["tree"]["probability"] == 0.5


def test_the_report_names_the_policy_the_warm_start_and_the_moves():
    text = run("--arm 1,1,4,0 --arm 1,1 --horizon 2 --policy ucb1").stdout
    assert "Policy ucb1; horizon 2; under the priors; warm start" in text
    assert "Expected reward 2.5000" in text
    assert "after a failure: arm 1" in text


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--horizon 5", "either --arm"),
        (f"{TWO} --experiment x --horizon 5", "either --arm"),
        ("--arm 1,1,1 --horizon 5", "ALPHA,BETA"),
        ("--arm a,b --horizon 5", "numbers and commas"),
        ("--arm 1,nan --horizon 5", "arms.0.beta"),
        (f"{TWO} --horizon 0", "horizon"),
        (f"{TWO} --horizon 5 --means 0.5", "one for each arm"),
        (f"{TWO} --horizon 5 --policy best", "unknown policy"),
        (f"{TWO} --horizon 1000000000000", "fits is 507"),
        (f"{TWO} --horizon 500 --policy thompson", "banditd simulate"),
    ],
)
def test_bad_input_gets_one_line(flags, cause):
    result = run(flags)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_an_experiment_is_planned_from_the_posteriors_of_its_active_arms(agent_url):
    arms = [
        {"name": "paused", "active": False},
        {"name": "[red]known", "prior": {"alpha": 7, "beta": 2}},
        {"name": "new"},
    ]
    with Client(agent_url) as client:
        client.create_experiment("planned", arms, policy="greedy")
        client.observe(client.choose("planned").decision_id, 1)
    flags = f"--experiment planned --url {agent_url} --horizon 10"
    document = json.loads(run(f"{flags} --json").stdout)
    assert document["value"] == pytest.approx(8.003809230, abs=1e-9)
    assert document["arms"] == ["[red]known", "new"]
    assert "First: arm [red]known" in run(flags).stdout
