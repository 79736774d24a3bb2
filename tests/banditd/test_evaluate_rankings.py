"""`banditd evaluate` on a ranking's log, and on one whose arms came and went."""

import json

import pytest
from typer.testing import CliRunner

from banditd.main import app
from banditd_client import Observe, Rank
from simulator.evaluation import log

HEADER = "arm,propensity,reward,status,restricted"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log"


def evaluate(path, *flags):
    return CliRunner().invoke(app, ["evaluate", str(path), *flags])


def report(path):
    found = json.loads(evaluate(path, "--json").stdout)
    return found, {warning["code"] for warning in found["warnings"]}


def passing(periods, rows=40):
    """Two arms at a time, evenly served. Even-numbered arms earn 0.5, and the others 0.1."""
    return "".join(
        f"s{arm},0.5,{int(n % 10 < (1 if arm % 2 else 5))},observed,false\n"
        for period in range(periods)
        for n in range(rows)
        for arm in (period, period + 1)
    )


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_only_the_top_of_each_list_is_evaluated(client, printed, path, form):
    name = f"evaluate-ranking-{form}"
    client.create_experiment(name, ["a", "b", "c"], positions=3, policy="random", seed=1)
    lists = client.rank_batch([Rank(name)] * 200)
    shown = [decision for each in lists for decision in each]
    client.observe_batch(Observe(d, d.position > 1 or d.arm == "a") for d in shown)
    printed("log", name, "--format", form, "-o", str(path))
    found, codes = report(path)
    assert (found["used"], found["left_out"]) == (200, {"lower_position": 400})
    rates = {arm: each["snips"]["value"] for arm, each in found["arms"].items()}
    assert rates == {"a": 1, "b": 0, "c": 0}
    assert codes & {"first_position_only", "deterministic"} == {"first_position_only"}
    assert "a decision at position 1." in evaluate(path).stdout


def test_missing_rewards_are_a_share_of_the_top_rows(path):
    rows = [f"a,0.5,{n % 2},observed,false,{at}" for n in range(9) for at in (1, 2, 3)]
    path.write_text("\n".join([f"{HEADER},position", *rows, "b,0.5,,expired,false,1"]))
    assert "Left out 1 of 10 rows that have no reward" in evaluate(path).stdout


@pytest.mark.parametrize("cell", ["0", "1.5", "top", "inf"])
def test_a_bad_position_is_named_unless_the_log_is_another_systems(path, cell):
    record = dict(zip(HEADER.split(","), ["a", 0.5, 1, "observed", False], strict=True))
    for text in (
        f"{HEADER},position\na,0.5,1,observed,false,{cell}\n",
        json.dumps(record | {"position": cell}),
    ):
        path.write_text(text)
        result = evaluate(path)
        assert (result.exit_code, "is not a position" in result.stderr) == (2, True)
        path.write_text(text.replace("status", "state"))
        assert report(path)[0]["used"] == 1


def test_arms_that_came_and_went_are_valued_in_their_own_time(path):
    path.write_text(f"{HEADER}\n{passing(60)}")
    found, codes = report(path)
    assert "arms_came_and_went" in codes
    assert found["even"]["snips"]["value"] == pytest.approx(0.3)
    assert found["arms"]["s59"]["snips"]["value"] == pytest.approx(0.1)
    lines = [line.split() for line in evaluate(path).stdout.splitlines()]
    singles = {words[1]: words[2:4] for words in lines if words[:1] == ["only"]}
    assert (len(singles), "s0" in singles, singles["s2"]) == (50, False, ["unknown", "0.5"])
    assert ["and", "11", "more"] in [words[:3] for words in lines]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{passing(1)}",
        f"{HEADER}\n{passing(2, rows=20)}",  # too few rows to tell
        f"{HEADER}\n{passing(2).replace('false', 'true')}{passing(1)}",  # pinned in turn
        f"{HEADER.replace('status', 'state')}\n{passing(2)}",  # may be sorted by arm
    ],
    ids=["steady", "short", "restricted", "foreign"],
)
def test_other_logs_are_not_taken_for_turnover(path, text):
    path.write_text(text)
    assert "arms_came_and_went" not in report(path)[1]


def test_banditds_own_log_may_have_more_arms(path, monkeypatch):
    monkeypatch.setattr(log, "MAX_ARMS", 2)
    monkeypatch.setattr(log, "MAX_OWN_ARMS", 4)
    path.write_text(f"{HEADER}\n{passing(3)}")
    assert len(report(path)[0]["arms"]) == 4
    path.write_text(f"{HEADER}\n{passing(4)}")
    assert "over 4 arms; evaluate a shorter stretch" in evaluate(path).stderr
