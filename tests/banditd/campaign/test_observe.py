import json
import re
from datetime import UTC, datetime, timedelta, timezone

import pytest

AMOUNTS = {"reward_type": "amount", "reward_cap": 5000}


def refusals(result):
    return {int(line): cause for line, cause in re.findall(r"line (\d+): (.*)", result.stderr)}


def test_every_row_is_accounted_for_and_counts_once(campaign):
    mail, other = campaign(), campaign()
    first, *_ = mail.choose("123456789012345678", "007", "7", "+49", "blank")
    [foreign] = other.choose("007")
    content = (
        f"Unit;Decision ID;Reward;cancel;city\n1,23457E+17;{first};WAHR;;x\n007;;0;FALSE\n007;;0\n"
        f"7;;;TRUE\n'+49;;1,0\nblank;;#N/A\nstranger;;1\n007;{foreign};1\n007;;1\n1,2E+17;;1\n"
        f"blank;;2\n;;1\nblank;{first[:40]};1\n"
    )
    result = mail.run("observe", content)
    assert result.stdout == "13 rows: 4 recorded, 1 duplicate, 0 ignored, 1 blank, 7 refused\n"
    causes = ["no decision", f"of '{other.name}'", "already has", "lost digits", "not 0 or 1"]
    causes += ["neither a unit", "not a whole decision id"]
    found = refusals(result)
    assert [line for line, cause in enumerate(causes, 8) if cause not in found[line]] == []
    assert (result.exit_code, other.counts()) == (1, {"pending": 1})
    assert "not read: 'city'" in result.stderr
    assert "write 0 for a failure" in result.stderr
    again = json.loads(mail.run("observe", content, "--json").stdout)
    assert (again["rows"], again["recorded"], again["duplicate"]) == (13, 0, 5)
    assert mail.counts() == {"successes": 2, "failures": 1, "cancelled": 1, "pending": 1}


def test_amounts_follow_the_whole_file_and_a_refund_waits_for_its_sale(campaign):
    mail = campaign(**AMOUNTS)
    mail.choose("u", "v")
    content = (
        "unit;order;reward;refund_of\nu;r1;(34,00 €);01\nu;01;1.234;\nu;1;1.234;NULL\n"
        "v;2;19,99 €;\nv;3;;\nv;4;TRUE;\nv;5.0;1;\n"
    )
    for _ in range(2):
        result = mail.run("observe", content, "--column", "event_id=order")
        assert list(refusals(result)) == [6, 7, 8]
        assert mail.counts() == {"successes": 2, "total": 2453.99}


def test_an_amount_taken_for_a_resend_is_pointed_out(campaign):
    mail = campaign(**AMOUNTS)
    mail.choose("u")
    assert "event_id" not in mail.run("observe", "unit,reward\nu,5\n").stderr
    assert "give a new order an event_id" in mail.run("observe", "unit,reward\nu,5\n").stderr


def test_a_time_is_sent_in_its_zone(campaign):
    mail = campaign()
    mail.choose("u")
    local = datetime.now(UTC).astimezone(timezone(timedelta(hours=9)))
    content = f"unit,reward,occurred_at\nu,1,{local:%m/%d/%Y %I:%M:%S %p}\n"
    wrong = mail.run("observe", content, "--date-order=mdy", "--timezone=UTC")
    assert "in the future" in refusals(wrong)[2]
    assert mail.run("observe", content, "--date-order=mdy", "--timezone=Asia/Tokyo").exit_code == 0
    assert mail.counts() == {"successes": 1}


def test_harms_are_amounts_beside_the_outcome(campaign):
    mail = campaign(["a", "b"], control="a", guardrails=[{"name": "wait", "cap": 100}])
    mail.choose("u")
    assert mail.run("observe", "unit;reward;guardrail\nu;12,5;wait\nu;yes;\n").exit_code == 0
    arms = mail.client.get_experiment(mail.name)["arms"]
    assert sum(arm["harms"][0]["total"] for arm in arms) == 12.5
    assert mail.counts() == {"successes": 1}


def test_a_ranking_is_observed_by_unit_and_arm(campaign):
    mail = campaign(["a", "b"], positions=2)
    mail.client.rank(mail.name, unit="u")
    result = mail.run("observe", "unit,arm,reward,experiment\nu,b,1\nu,,1\nu,a,1,other\n")
    assert list(refusals(result)) == [3, 4]
    assert [row["arm"] for row in mail.log() if row["reward"]] == ["b"]


def test_after_the_finish_rows_are_ignored(campaign):
    result = campaign(finished="a").run("observe", "unit,reward\nu,1\n")
    assert (result.exit_code, "1 ignored" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("unit,reward\nu,5\nv,7\nv,7\n", [], "line 4: this unit has an amount on line 3 too"),
        ("unit;reward\nu;5\nv;1.234\n", [], "line 3: '1.234' is ambiguous"),
        ("unit,reward\nu,$5\nv,5 €\n", [], "use one currency"),
        ("unit,reward\nu,5\nv,19,99\n", [], "line 3: 3 cells"),
        ("unit,reward,occurred_at\nu,5,\nv,5,1/2/26 9:00Z\n", [], "--date-order"),
        ("unit,reward,occurred_at\nu,5,\nv,5,2026-02-01 9:00\n", [], "--timezone"),
        ("unit,reward\nu,5\n", ["--timezone=Mars/Olympus"], "--timezone Mars/Olympus"),
        ("unit,reward,evnt id\nu,5,1\n", [], "--column 'event_id=evnt id'"),
        ("unit,reward,cancelled\nu,5,1\n", [], "nearly 'cancel'"),
        ("unit,reward\nu,5\n", ["--column=event_id=order"], "no column 'order'"),
        ("unit,amount\nu,5\n", [], "--column reward=COLUMN"),
    ],
)
def test_a_file_that_could_be_misread_sends_nothing(campaign, content, flags, message):
    mail = campaign(**AMOUNTS)
    mail.choose("u")
    result = mail.run("observe", content, *flags)
    assert (result.exit_code, mail.counts()) == (2, {"pending": 1})
    assert message in result.stderr


def test_a_column_can_be_left_unread(campaign):
    mail = campaign()
    mail.choose("u")
    mail.run("observe", "unit,reward,cancelled,arm\nu,1,1,x\n", "--column=cancel=", "--column=arm=")
    assert mail.counts() == {"successes": 1}
