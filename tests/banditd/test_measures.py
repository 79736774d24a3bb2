import re

import pytest

from banditd_client import Choose, Client, Observe
from tests.banditd.test_commands import run


@pytest.fixture
def client(agent_url):
    with Client(agent_url, timeout=30) as client:
        yield client


def cells(output, start):
    """Of each line that starts so."""
    return [
        re.split(r" {2,}", line.strip()) for line in output.splitlines() if line.startswith(start)
    ]


def test_money_leads_and_its_parts_follow(agent_url, client):
    flags = "--reward-type amount --reward-cap 2000 --settle-seconds 60 --holdout 0.5 --seed 1"
    empty = run(agent_url, "create", "measures-money", "--arm", "only", *flags.split()).stdout
    assert empty.startswith(
        "measures-money: auto, amount rewards, cap 2,000, explicit feedback, window 86,400 s, "
        "settled after 60 s, seed 1,"
    )
    assert cells(empty, "only")[0] == ["only", "-", "-", "-", "-", "100.0%"]

    decisions = client.choose_batch([Choose("measures-money")] * 50)
    client.observe_batch(map(Observe, decisions, [3000, *[100.5] * 9, *[0] * 30]))
    state = client.get_experiment("measures-money")
    shown = run(agent_url, "show", "measures-money").stdout
    beliefs, parts, _ = cells(shown, "only")
    assert cells(shown, "arm")[0][1] == "per decision"
    assert beliefs[1] == f"{state['arms'][0]['belief']['mean']:.2f}"
    assert parts == ["only", "25.00%", "290.45", "2,904.50", "3,904.50", "1"]
    assert f"or {state['lift']['extra_amount']:+,.2f} in all" in shown

    client.create_experiment("measures-mixed", ["a"])
    listed = run(agent_url, "list", "--prefix", "measures-m").stdout
    assert cells(listed, "measures-money")[0][-4:] == ["50", "72.61", "25.00%", "290.45"]
    assert cells(listed, "measures-mixed")[0][-2:] == ["1", "0"]
    assert "per decision" not in run(agent_url, "list", "--prefix", "measures-mixed").stdout


@pytest.mark.parametrize(
    ("cap", "score", "shown"), [(1, 0.8125, "0.8125"), (0.001, 2e-5, "0.00002000")]
)
def test_small_amounts_keep_their_digits(agent_url, client, cap, score, shown):
    name = f"measures-score-{cap}"
    client.create_experiment(name, ["only"], reward_type="amount", reward_cap=cap)
    client.observe_batch(Observe(each, score) for each in client.choose_batch([Choose(name)] * 200))
    belief = client.get_experiment(name)["arms"][0]["belief"]["mean"]
    beliefs, parts, _ = cells(run(agent_url, "show", name).stdout, "only")
    assert [float(beliefs[1]), float(parts[2])] == pytest.approx([belief, score], rel=0.001)
    listed = run(agent_url, "list", "--prefix", name).stdout
    assert cells(listed, name)[0][-3:] == [shown, "100.00%", shown]


def test_silent_decisions_count_in_the_list_and_cancelled_ones_do_not(agent_url, client):
    name, settings = "measures-silent", {"reward_cap": 100, "feedback": "successes_only"}
    client.create_experiment(name, ["a"], reward_type="amount", **settings)
    sale, unseen, *_ = client.choose_batch([Choose(name)] * 5)
    client.observe_batch([Observe(sale, 50), Observe(unseen, cancel=True)])
    listed = run(agent_url, "list", "--prefix", name).stdout
    assert cells(listed, name)[0][-3:] == ["12.50", "25.00%", "50.00"]
