"""`evaluate`, `simulate` and `replay` on files of amounts."""

import json

import numpy as np
import pytest

PLAIN = "arm,propensity,reward\n"
OURS = "decision,time,arm,propensity,reward,status,holdout,restricted,total\n"
PAST_TEST = "variant,revenue\n" + "dear,0\ndear,0\ndear,0\ndear,80\ncheap,0\ncheap,10\n" * 30
TABLE = "cheap,dear\n9.99,0\n9.99,900\n0,-20\n9.99,50\n"


def ours(*rows):
    return OURS + "".join(f"d,t,a,1,{x},{status},false,false,{x}\n" for x, status in rows)


def codes(found):
    return {warning["code"] for warning in found["warnings"]}


def test_a_log_is_valued_in_money(on_file, json_on_file):
    log = PLAIN + 'a,0.8,"$1,000"\na,0.5,(4.50)\nb,0.25,$20.00\n'
    found = json_on_file("evaluate", log, "--weight new=1")
    assert found["logged_rate"] == pytest.approx(340)
    assert found["even"]["ips"]["value"] == pytest.approx((625 + 40) / 3)
    assert found["arms"]["a"]["snips"]["value"] == pytest.approx(1_250 / 3.25)
    assert found["weighted"]["ips"]["high"] == found["amounts"]["cap"] == 1_000
    assert {"negative_amounts", "heavy_tail"} <= codes(found)
    assert "up to 1,000, the largest in the rows used" in on_file("evaluate", log).stdout

    capped = json_on_file("evaluate", log, "--reward-cap 100")
    assert capped["logged_rate"] == pytest.approx(40)
    assert codes(capped) & {"often_capped", "heavy_tail"} == {"often_capped"}


def test_a_replayed_policy_learns_from_the_amounts(json_on_file):
    rng = np.random.default_rng(0)
    dear = rng.random(4_000) < 0.5
    paid = (rng.random(4_000) < np.where(dear, 0.2, 0.5)) * np.where(dear, 80, 10)
    lines = (
        json.dumps({"arm": int(arm), "propensity": 0.5, "reward": int(x)})
        for arm, x in zip(dear, paid, strict=True)
    )
    (replayed,) = json_on_file("evaluate", "\n".join(lines), "--policy epsilon_greedy")["replays"]
    assert 12 < replayed["rate"]["low"] < 0.95 * 16 + 0.05 * 5 < replayed["rate"]["high"] < 20


def test_the_log_says_whether_rewards_are_amounts(json_on_file):
    assert json_on_file("evaluate", PLAIN + "a,1,1.000\na,1,0\n")["amounts"] is None
    assert json_on_file("evaluate", ours((1, "observed"), (0, "expired")))["amounts"]["cap"] == 1
    assert "nearly_binary" in codes(json_on_file("evaluate", PLAIN + "a,1,1\na,1,0\na,1,11\n"))


def test_a_refunded_sale_does_not_pass_for_a_reported_failure(json_on_file):
    young = [("", "pending")] * 18 + [(50, "observed"), (0, "observed")]
    found = json_on_file("evaluate", ours((20, "observed"), *young))
    assert found["left_out"] == {"pending": 18, "window_open": 2}
    scores = ours(("", "expired"), ("", "pending"), (0.5, "observed"))
    assert json_on_file("evaluate", scores)["used"] == 1


def test_a_past_test_is_resampled_by_arm(on_file, json_on_file):
    flags = "--policy random --runs 20"
    printed = on_file("simulate --amounts", PAST_TEST, flags)
    assert (
        "of cheap, dear: 0.5, 0.25; sales average 10, 80; a decision is worth 5, 20"
        in printed.stdout
    )
    assert "with no --reward-cap, using 100" in printed.stderr
    found = json_on_file("simulate --amounts", PAST_TEST, f"{flags} --reward-cap 40")
    figures = found["summary"]["random"]
    assert figures["mean_pseudo_regret"] == pytest.approx(5 * figures["mean_arm_counts"][0])
    assert (found["problem"]["arms"], found["problem"]["reward_cap"]) == (["cheap", "dear"], 40)


def test_orders_take_their_conversions_and_prices_from_flags(on_file):
    flags = "--means 0.1,0.05 --price-factors 1,3 --reward-cap 60 --policy random --runs 1"
    printed = on_file("simulate --amounts", "amount\n10\n0\n30\n", flags)
    assert "sales average 20, 45; a decision is worth 2, 2.25" in printed.stdout
    for warning in ("Left out 1 of 3 rows", "25.0% of the amounts", "at most about 20 sales"):
        assert warning in printed.stderr


def test_a_simulated_table_pays_its_cells(json_on_file):
    found = json_on_file("simulate --table", TABLE, "--reward-cap 100 --policy greedy --runs 1")
    figures = found["summary"]["greedy"]
    assert figures["mean_cumulative_reward"] == pytest.approx(159.99)
    assert figures["mean_pseudo_regret"] == pytest.approx(37.5 - 29.97 / 4)


def test_a_replayed_table_pays_the_agent_its_cells(json_on_file, agent_url, tmp_path):
    page = tmp_path / "report.html"
    flags = f"--reward-cap 100 --policy greedy --seeds 1 --url {agent_url} --report {page}"
    found = json_on_file("replay --table", TABLE + "1e-9,1e-9\n", flags)
    trace = found["seed_zero_full_chosen_feedback_traces"]["greedy"]
    assert trace == {"actions": [0, 1, 1, 1, 1], "observed_rewards": [9.99, 100, 0, 50, 1e-9]}
    (record,) = found["per_seed_records"]
    assert record["cumulative_reward"] == pytest.approx(159.99)
    assert record["pseudo_regret"] == pytest.approx(30 - 29.97 / 5)
    assert record["empirical_means"] == pytest.approx([9.99, 37.5])
    assert '"paid":[9.99,100.0,0.0,50.0,0.0]' in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "text", "flags", "cause"),
    [
        ("evaluate", PLAIN + "a,1,NaN\n", "", "line 2: in column 'reward', 'NaN' is not 0, 1 or"),
        ("evaluate", '{"arm":"a","propensity":1,"reward":NaN}', "", "line 1: in field 'reward'"),
        ("evaluate", "arm;propensity;reward\na;1;1.234\n", "", "line 2: '1.234' is ambiguous"),
        ("evaluate", PLAIN + "a,1,-2.5\n", "", "no usable reward is above 0"),
        ("evaluate", PLAIN + "a,1,2\n" * 4 + "all,1,8\n", "", "row of totals"),
        ("evaluate", PLAIN + "a,1,5\n", "--policy optimal:horizon=5", "cannot play amounts"),
        ("evaluate", PLAIN, "--reward-cap 5 --costs", "not both"),
        ("evaluate", PLAIN, "--reward-cap nan", "--reward-cap must be"),
        ("simulate --amounts", PAST_TEST, "--policy optimal", "cannot play amounts"),
        ("simulate --amounts", PAST_TEST, "--reward-cap 0", "--reward-cap must be"),
        ("simulate --amounts", PAST_TEST, "--price-factors 1,2,3", "3 factors for 2 arms"),
        ("simulate --amounts", PAST_TEST, "--price-factors 1,nan", "--price-factors must be"),
        ("simulate --amounts", PAST_TEST, "--arm-column variant --means 1,1", "give no means"),
        ("simulate --amounts", PAST_TEST, "--table t.csv", "not both"),
        ("simulate --amounts", "arm,amount\na,5\n", "", "only one arm"),
        ("simulate --amounts", "arm,amount\na,5\nb,0\n", "--change 9:1,1", "no sales to draw"),
        ("simulate --table", TABLE, "--price-factors 1,2", "need --amounts"),
        ("simulate --table", TABLE, "--reward-cap 100 --change 2:0,1", "cannot change"),
        ("simulate --report", "", "--reward-cap 100", "needs a file"),
        ("replay --table", TABLE, "", "give --reward-cap, such as 1000"),
        ("replay --table", TABLE, "--reward-cap 9 --policy optimal", "cannot play amounts"),
    ],
)
def test_bad_input_is_named(on_file, command, text, flags, cause):
    result = on_file(command, text, flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_simulating_an_agents_log_uses_the_rows_that_are_settled(on_file):
    settled = [("'=low", 20, "observed", 20), ("high", 100, "observed", 150)]
    settled += [("'=low", 0, "expired", 0)] + [("high", 0, "expired", 0)] * 3
    # In the open window the sales have arrived, and the zeros have not.
    open_window = [("high", "", "pending", ""), ("high", 100, "observed", 150)]
    rows = settled * 30 + open_window * 20
    log = OURS + "".join(f"d,t,{a},0.5,{x},{s},false,false,{total}\n" for a, x, s, total in rows)
    flags = "--runs 2 --policy random"
    result = on_file("simulate --amounts", log, flags)
    assert "Conversions of =low, high: 0.5, 0.25; sales average 20, 100;" in result.stdout
    assert "Left out 40 of 220 rows: 20 pending, 20 window open" in result.stderr
    assert "chosen by context" not in result.stderr
    uncapped = on_file("simulate --amounts", log, f"{flags} --reward-column total")
    assert "sales average 20, 150;" in uncapped.stdout
    by_context = log.replace("\n", ',"{""new"": true}"\n').replace(
        '"{""new"": true}"', "context", 1
    )
    assert "chosen by context" in on_file("simulate --amounts", by_context, flags).stderr
