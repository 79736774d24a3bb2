import json
import tracemalloc

import numpy as np
import pytest
from typer.testing import CliRunner

from banditd.main import app

HEADER = "decision,time,arm,propensity,reward,status,holdout,restricted\n"
PLAIN = "arm,propensity,reward\n"


def ours(*rows):
    return HEADER + "".join(f"d,t,{a},0.5,{r},{status},false,{x}\n" for a, r, status, x in rows)


@pytest.fixture
def run(tmp_path):
    def run(text, *flags):
        (tmp_path / "log").write_text(text, encoding="utf-8", newline="")
        return CliRunner().invoke(app, ["evaluate", str(tmp_path / "log"), *flags])

    return run


@pytest.fixture
def report(run):
    def report(text, *flags):
        result = run(text, "--json", *flags)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return report


def codes(found):
    return {warning["code"] for warning in found["warnings"]}


def skewed(rows):
    rng = np.random.default_rng(0)
    good = rng.random(rows) < 0.2
    rewards = rng.random(rows) < np.where(good, 0.7, 0.1)
    pairs = zip(good, rewards, strict=True)
    return PLAIN + "".join(f"{'good,0.2' if g else 'bad,0.8'},{r:d}\n" for g, r in pairs)


def test_every_form_of_a_log_gives_the_same_report(report):
    rows = [("=a", 1), ("'b", 0), ("=a", 0)]
    clean = report(ours(*((f"'{arm}", reward, "observed", 0) for arm, reward in rows)))
    assert list(clean["arms"]) == ["=a", "'b"]
    rest = {"propensity": 0.5, "status": "observed", "restricted": False}
    lines = [json.dumps({"arm": arm, "reward": reward, **rest}) for arm, reward in rows]
    assert report("\n".join(lines)) == clean
    saved = "\ufeffTitle\r\n\r\nItem;P;Click;Status\r\n=a;0,5;TRUE;x\r\n'b;50%;0;y\r\n=a;0,5;0;z"
    flags = ["--arm-column", "item", "--reward-column", "click", "--propensity-column", "p"]
    assert report(saved, *flags) == clean


def test_early_successes_do_not_inflate_the_rate(report):
    closed = [("a", 1, "observed", 0)] + [("b", 0, "expired", 0)] * 9
    recent = [("b", "", "pending", 0)] * 9 + [("a", 1, "observed", 0)]
    found = report(ours(*closed * 3, *recent * 20))
    assert found["even"]["ips"]["value"] == pytest.approx(0.1)
    assert found["left_out"] == {"pending": 180, "window_open": 20}
    assert "window_open" in codes(found)
    assert "out_of_order" in codes(report(ours(*closed, *recent, *closed)))


def test_explicit_feedback_keeps_rows_below_a_pending_one(report):
    silent = [("a", "", status, 0) for status in ("pending", "cancelled", "expired")]
    found = report(ours(*silent, ("a", 1, "observed", "true"), ("b", 0, "observed", "false")))
    assert found["used"] == 1
    assert found["left_out"] == {"pending": 1, "cancelled": 1, "no_reward": 1, "restricted": 1}
    assert {"missing_rewards", "restricted_rows", "never_logged"} <= codes(found)


def test_replay_undoes_the_loggers_preference(report):
    flags = [
        "--policy",
        "random",
        "--policy",
        "thompson",
        "--weight",
        "good=3",
        "--weight",
        "bad=1",
    ]
    found = report(skewed(12_000), *flags)
    uniform, learner = found["replays"]
    assert uniform["rate"]["value"] == pytest.approx(0.4, abs=0.03)  # the log earned 0.22
    assert uniform["decisions"] == pytest.approx(2_400, rel=0.06)
    assert learner["rate"]["value"] == pytest.approx(0.7, abs=0.03)
    assert found["weighted"]["snips"]["value"] == pytest.approx(0.55, abs=0.02)
    assert found["warnings"] == []


def test_an_arm_that_was_never_logged_may_earn_anything(report):
    found = report(skewed(2_000), "--weight", "bad=1", "--weight", "new=1")
    for name in ("ips", "snips"):
        assert found["weighted"][name]["low"] < 0.06
        assert 0.54 < found["weighted"][name]["high"] < 0.6
    assert {"never_logged", "mean_weight"} <= codes(found)


@pytest.mark.parametrize(("rare", "warned"), [(175, False), (225, False), (130, True), (300, True)])
def test_a_mean_weight_within_chance_is_no_fault(report, rare, warned):
    """200 of the 2,000 rows are expected on the rare arm, give or take 13."""
    found = report(PLAIN + "a,0.1,0\n" * rare + "b,0.9,1\n" * (2_000 - rare))
    assert ("mean_weight" in codes(found)) == warned


def test_a_poor_log_is_warned_of(report):
    found = report(PLAIN + "a,1,1\nb,1e-5,1\n", "--policy", "ucb1")
    assert codes(found) == {
        *("deterministic", "tiny_propensities", "no_failures", "rarely_logged"),
        *("mean_weight", "low_ess", "few_successes", "short_replay"),
    }


AB = "userid,version,retention_7\n" + "7,gate_30,True\n7,gate_30,False\n" * 150
AB += "7,gate_40,True\n" * 20 + "7,gate_40,False\n" * 80
AB_COLUMNS = ["--arm-column", "version", "--reward-column", "retention_7"]


def test_an_ab_export_needs_only_its_split(run, report):
    for flag in ("--arm-column", "--reward-column", "--split even"):
        assert flag in run(AB).stderr
    assert "--split even" in run(AB, *AB_COLUMNS).stderr
    flags = [*AB_COLUMNS, "--split", "gate_30=75%", "--split", "gate_40=25%"]
    found = report(AB, *flags)
    rates = [each["ips"]["value"] for each in (found["even"], *found["arms"].values())]
    assert rates == pytest.approx([0.35, 0.5, 0.2])
    assert found["warnings"] == []
    for yes, no in (("Yes", "No"), ("t", "f")):
        assert report(AB.replace("True", yes).replace("False", no), *flags) == found


def test_a_stated_split_stands_for_the_propensities(report):
    rows = [("a", 1), ("b", 0), ("b", 1), ("a", 1)] * 20
    logged = report(PLAIN + "".join(f"{a},0.5,{r}\n" for a, r in rows), "--policy", "thompson")
    lines = "\n".join(json.dumps({"arm": a, "reward": r}) for a, r in rows)
    assert report(lines, "--split", "even", "--policy", "thompson") == logged


@pytest.mark.parametrize(("first", "warned"), [(5_000, False), (5_130, False), (5_200, True)])
def test_rows_that_do_not_fit_the_split_are_warned_of(report, first, warned):
    """5,000 are expected, give or take 50. The mean weight of 1.04 passes unremarked."""
    found = report("arm,reward\n" + "a,1\n" * first + "b,0\n" * (10_000 - first), "--split", "even")
    assert ("split_mismatch" in codes(found)) == warned


def test_an_arm_of_the_split_may_be_missing_from_the_log(report):
    found = report("arm,reward\n" + "a,1\n" * 40, "--split", "a=1", "--split", "b=1")
    assert {"split_mismatch", "never_logged"} <= codes(found)


@pytest.mark.parametrize(("success", "failure"), [(-1, 0), (0, 1), (-1, 1), ("−1.0", "-0.0")])
def test_the_lower_cost_is_the_success(report, success, failure):
    log = PLAIN + "a,0.5,{1}\na,0.5,{0}\nb,0.5,{1}\nb,0.5,\n"
    assert report(log.format(success, failure), "--costs") == report(log.format(1, 0))


def test_costs_read_as_rewards_are_warned_of(report):
    log, flags = "arm,propensity,cost\na,0.5,0\nb,0.5,1\n", ["--reward-column", "cost"]
    assert "costs_as_rewards" in codes(report(log, *flags))
    assert "costs_as_rewards" not in codes(report(log, *flags, "--costs"))


def test_two_spellings_of_an_arm_are_named(report):
    found = report(PLAIN + "short,0.5,1\nlong,0.5,0\nShort.,0.5,0\n", "--weight", "LONG=1")
    warning = found["warnings"][0]
    assert warning["code"] == "similar_names"
    assert (
        "'short' (line 2) and 'Short.' (line 4); 'long' (line 3) and 'LONG'" in warning["message"]
    )


def test_names_stay_text(run):
    output = run(PLAIN + "[red]\x1b[2J,0.5,1\n", "--policy", "auto").stdout
    assert "only [red]\\x1b[2J" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (PLAIN, [], "no decisions"),
        ("item,p,click\n", [], "--arm-column"),
        (PLAIN + "a,0,1\n", [], "line 2: in column 'propensity', '0' is not a probability"),
        (PLAIN + "a,0.5,x\n", [], "line 2: in column 'reward', 'x' is not 0, 1 or an amount"),
        (PLAIN + ",0.5,1\n", [], "names no arm"),
        (ours(("a", 1, "done", 0)), [], "line 2: in column 'status'"),
        (ours(("a", "", "pending", 0), ("a", 1, "observed", 0)), [], "window has closed"),
        ('{"arm":"a","reward":1,"propensity":1}\n{"arm"', [], "line 2: not one whole JSON"),
        ('{"arm":"a","reward":1,"propensity":NaN}', [], "line 1: in field 'propensity'"),
        ('[\n{"arm":"a","reward":1,"propensity":1}]', [], "one object a line"),
        (PLAIN + "a,0.5,0\na,0.5,-1\n", [], "line 3: in column 'reward', '-1' is not 0 or 1; if"),
        ('{"arm":"a","reward":-1,"propensity":1}', [], "give --costs"),
        ('{"arm":"a","reward":1}', [], "--split even"),
        (PLAIN + "a,0.5,0\n", ["--costs"], "every cost is 0"),
        (PLAIN + "a,0.5,0\na,0.5,1\na,0.5,-1\n", ["--costs"], "line 4: -1 is a third cost"),
        (PLAIN + "a,0.5,-0.5\n", ["--costs"], "'-0.5' is not a cost"),
        (ours(("a", 1, "observed", 0)), ["--costs"], "leave out --costs"),
        (PLAIN + "a,0.5,1\n", ["--split", "even"], "leave out --split"),
        ('{"arm":"a","reward":1,"propensity":1}', ["--split", "even"], "leave out --split"),
        (PLAIN, ["--split", "even", "--propensity-column", "p"], "not both"),
        ("arm,reward\na,1\nB,0\n", ["--split", "a=1", "--split", "b=1"], "line 3: arm 'B' has no"),
        ("arm,reward\na,1\n", ["--split", "50/50"], "--split takes ARM=NUMBER"),
        (PLAIN, ["--weight", "a=-1"], "ARM=NUMBER"),
        (PLAIN, ["--weight", "a=0"], "above 0"),
        (PLAIN, ["--policy", "best"], "unknown policy"),
    ],
)
def test_bad_input_is_named(run, text, flags, cause):
    result = run(text, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_long_log_shows_progress_and_is_not_held_in_memory(tmp_path, run, monkeypatch):
    monkeypatch.setattr("banditd.commands.evaluate.QUIET_ROWS", 100)
    monkeypatch.setattr("simulator.evaluation.log.CHUNK", 100)
    peaks = []
    for rows in (2_000, 12_000):
        assert f"of {rows + 1:,} decisions" in run(skewed(rows)).stderr
        tracemalloc.start()
        CliRunner().invoke(app, ["evaluate", str(tmp_path / "log"), "--json"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 400_000


def test_one_row_prints_an_estimate_inside_its_interval(run):
    row = next(x for x in run(PLAIN + "a,0.3,1\n").stdout.splitlines() if x.startswith("only a"))
    value, (low, high) = row.split()[2], row.split()[3].split("–")
    assert float(low) < float(value) <= float(high)
    assert value == "3.3333"
