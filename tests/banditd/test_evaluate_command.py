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
        (PLAIN + "a,0.5,2\n", [], "line 2: in column 'reward', '2' is not 0 or 1"),
        (PLAIN + ",0.5,1\n", [], "names no arm"),
        (ours(("a", 1, "done", 0)), [], "line 2: in column 'status'"),
        (ours(("a", "", "pending", 0), ("a", 1, "observed", 0)), [], "window has closed"),
        ('{"arm":"a","reward":1,"propensity":1}\n{"arm"', [], "line 2: not one whole JSON"),
        ('{"arm":"a","reward":1,"propensity":NaN}', [], "line 1: in field 'propensity'"),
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
