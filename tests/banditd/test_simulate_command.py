import json
import re

import pytest
from typer.testing import CliRunner

from banditd.main import app
from simulator.replay.reference import expected_figures

HEADER = "test_id,arm,impressions,clicks\n"


def run(flags, *more):
    return CliRunner().invoke(app, ["simulate", *flags.split(), *map(str, more)])


def summary(flags, *more):
    result = run(f"--json {flags}", *more)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["summary"]


def test_json_has_the_reference_keys():
    figures = summary("--seeds 1 --horizon 5")
    for label, expected in expected_figures()["summary"].items():
        assert figures[label].keys() >= expected.keys()
    assert figures["auto"]["standard_errors"]["mean_pseudo_regret"] is None


def test_a_result_depends_on_the_seed_and_not_on_other_policies():
    def regret(flags):
        figures = summary(f"--runs 20 --horizon 30 {flags} --policy thompson")
        return figures["thompson_beta"]["mean_pseudo_regret"]

    assert regret("") == regret("--policy random") != regret("--seed 1")


def test_a_long_default_job_says_that_it_is_approximate(monkeypatch, tmp_path):
    monkeypatch.setattr("simulator.simulation.strides.LONG_WORK", 0)
    monkeypatch.setattr("simulator.simulation.strides.LEAST_TRIALS", 0)
    flags = "--horizon 20 --policy random"
    quick = json.loads(run(f"{flags} --json").stdout)
    assert quick["problem"]["runs"] == 1_000
    assert "--runs" in quick["approximation"]["note"]
    assert quick["summary"] != summary(f"{flags} --runs 1000")
    assert "Approximate" in run(flags).stdout
    assert "approximation" not in run(f"{flags} --json --runs 1000").stdout
    assert "runs 2,000" in run(flags, "--report", tmp_path / "r.html").stdout


def test_the_table_says_which_policies_start_warm():
    flags = "--means 0,1 --runs 2 --horizon 10 --policy greedy --policy epsilon_greedy:epsilon=0"
    rows = [line.split()[:5] for line in run(flags).stdout.splitlines()]
    assert ["epsilon_greedy:epsilon=0.0", "yes", "9.00±0.00", "1.00±0.00", "+0.00±0.00"] in rows
    assert summary(f"{flags} --no-warm-start")["greedy"]["warm_start"] is False


@pytest.mark.parametrize(
    ("flag", "priors", "untried_mean"), [("--tell-prior", [[8, 2], [1, 9]], 0.1), ("", None, 0.5)]
)
def test_a_report_starts_from_the_priors_that_were_told(tmp_path, flag, priors, untried_mean):
    flags = f"--prior 8,2 --prior 1,9 {flag} --policy mean_std --horizon 1 --runs 1"
    summary(flags, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    story = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert story["priors"] == priors
    assert story["policies"][0]["index"]["mean"][0][1] == untried_mean


def test_one_arm_is_singular():
    assert run("--prior 1,1 --arms 1 --runs 1 --horizon 1").stdout.startswith("1 arm with its mean")


def test_a_table_of_rewards_and_a_report(tmp_path):
    (tmp_path / "t.csv").write_text("plain,bold\n0,1\n0,1\n0,1\n0,0\n")
    files = ("--table", tmp_path / "t.csv", "--report", tmp_path / "r.html")
    assert summary("--policy greedy --runs 2", *files)["greedy"]["mean_cumulative_reward"] == 2
    assert '"arms":["plain","bold"]' in (tmp_path / "r.html").read_text("utf-8")


def test_a_table_from_pandas(tmp_path):
    (tmp_path / "t.csv").write_text(",a,mobile,b,Remarks\n0,0,1,1,ok\n1,0,1,1,\n2,0,1,0,\n")
    files = ("--table", tmp_path / "t.csv")
    assert "warning: Skipped as text, not read as arms: 'Remarks'" in run("--runs 1", *files).stderr
    figures = summary("--policy greedy --runs 1 --arm-column a --arm-column b", *files)
    assert figures["greedy"]["mean_arm_counts"] == [1, 2]


def test_a_results_summary_is_one_test(tmp_path):
    (tmp_path / "p.csv").write_text("variant,visitors,conversions\nA,1000,0\na.,500,500\n")
    result = run("--json --policy greedy --horizon 10 --problems", tmp_path / "p.csv")
    assert json.loads(result.stdout)["summary"]["greedy"]["mean_pseudo_regret"] == 1
    assert "'A' (line 2) and 'a.' (line 3)" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "x,a,1000,0\nx,b,1000,1000\ny,a,5,0\ny,b,5,0\ny,c,5,5\n",
        HEADER + "\u00e9,a,9,0\ne\u0301,b,9,9\ny,a,5,0\ny,b,5,0\ny,c,5,5\n",
        "\ufeffTests\r\n\r\nClicks;Arm;Test ID;Impressions\r\n"
        "0;a;x;1 000\r\n0;a;y;5\r\n0;b;y;5\r\n1000;b;x;1000\r\n5;c;y;5\r\n;;;\r\n",
    ],
)
def test_past_tests(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    figures = summary("--policy greedy --horizon 10 --problems", tmp_path / "p.csv")
    assert figures["greedy"]["mean_pseudo_regret"] == 1.5


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no tests"),
        ("x,a,5,6\n", "line 2: in column 'clicks'"),
        ("x,a,0,0\n", "gives no rate"),
        (",a,5,1\n", "which test_id"),
        ("x,a,5,1\nx,a,5,2\n", "line 3: test 'x' already"),
        ("x,a,5,1\nx,b,5,2\nTotal,all,10,3\n", "line 4: test 'Total' has only"),
    ],
)
def test_bad_past_tests(tmp_path, rows, cause):
    (tmp_path / "p.csv").write_text(HEADER + rows)
    result = run("--problems", tmp_path / "p.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--means 0.2,nan", "from 0 to 1"),
        ("--means 0.2 --prior 1,1", "only one"),
        ("--prior 1,1", "needs --arms"),
        ("--prior 0,1 --arms 2", "alpha and beta"),
        ("--arm-column a", "needs --table"),
        ("--arms 3", "need --prior"),
        ("--runs 0", "runs must"),
        ("--runs 1000000000", "runs must"),
        ("--horizon 1000000000", "over the limit"),
        ("--seed -1", "seed"),
        ("--batch 0", "batch"),
        ("--delay -1", "delay"),
        ("--change 50:0.1,0.2", "2 means for 3 arms"),
        ("--change 200:0,0,0", "from 1 to 199"),
        ("--change soon", "N:MEANS"),
        ("--means 0.5 --late-arm 5", "another arm"),
        ("--policy best", "unknown policy"),
    ],
)
def test_bad_flags(flags, cause):
    result = run(flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_half_life_lets_a_policy_follow_a_change():
    flags = "--means 1,0 --change 100:0,1 --horizon 120 --runs 20 --policy thompson"
    whole, faded = (summary(flags + more)["thompson_beta"] for more in ("", " --half-life 5"))
    assert faded["wrong_arm_share"] < 0.2 < whole["wrong_arm_share"]
    assert "; half-life 5;" in run(f"{flags} --half-life 5").stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--half-life 0", "half-life must be from 1"),
        ("--half-life 9 --policy optimal", "fractions"),
    ],
)
def test_a_half_life_that_cannot_work_is_refused(flags, cause):
    result = run(flags)
    assert result.exit_code == 2
    assert cause in result.output
