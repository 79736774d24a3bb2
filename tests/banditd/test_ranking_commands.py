"""Rankings, and arms that come and go, on the command line."""

import httpx
import pytest

from banditd_client import Choose, Observe, Rank
from tests.banditd.test_commands import run
from tests.banditd.test_finishing_commands import ODD

LATER = "2099-01-31T18:00:00Z"


def test_show_goes_by_the_rate_at_position_1_and_not_by_the_counts(client, printed):
    name = "ranking-show"
    arms = [f"--arm={arm}" for arm in ("off", "low", "top", ODD)]
    fresh = printed("create", name, *arms, "--positions=2", "--seed=1", "--holdout=0.5")
    assert [line[:2] for line in fresh[2:6]] == ["- "] * 4

    def serve(lists, count, eligible, rates):
        shown = client.rank_batch([Rank(name, count=count, eligible=eligible)] * lists)
        client.observe_batch(
            Observe(each, n % 100 < rates[each.arm] / (1, 5)[each.position - 1])
            for n, decisions in enumerate(shown)
            for each in decisions
        )

    serve(1000, 1, ["low"], {"low": 65})
    for _ in range(2):
        serve(500, 2, ["top", ODD], {"top": 100, ODD: 80})
    serve(100, 1, ["off"], {"off": 100})
    lines = printed("update", name, "--pause=off")
    rates = {arm["name"]: arm["rate"] for arm in client.get_experiment(name)["arms"]}
    assert rates["low"] > rates[ODD]
    order = [line.split()[:2] for line in lines[2:6]]
    assert order == [["1", "top"], ["2", ODD], ["3", "low"], ["-", "off"]]
    assert lines[6:8] == ["position exposure 95% interval", "1 1.00 -"]
    assert float(lines[8].split()[1]) == pytest.approx(0.2, abs=0.1)
    assert "expected loss" not in " ".join(lines).lower()
    heading, row = printed("list", "--prefix", name)
    assert dict(zip(heading.split(), row.split(), strict=True))["positions"] == "2"


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_the_export_has_positions_as_the_agent_writes_them(agent_url, client, printed, form):
    name = f"ranking-log-{form}"
    client.create_experiment(name, ["a", "b"], positions=2)
    assert printed("log", name)[0].endswith(",restricted,position")
    client.rank(name)
    served = httpx.get(f"{agent_url}/experiments/{name}/log?format={form}", trust_env=False).text
    assert "position" in served
    assert run(agent_url, "log", name, "--format", form).stdout == served


def test_plan_refuses_posteriors_that_ignore_position(agent_url, client):
    client.create_experiment("ranking-plan", ["a", "b"], positions=2)
    result = run(agent_url, "plan", "--experiment=ranking-plan", "--horizon=2")
    assert (result.exit_code, "ignore position" in result.stderr) == (2, True)


def test_arms_are_removed_now_or_later(printed):
    def expiries(*args):
        return {arm["name"]: arm["expires_at"] for arm in printed(*args, "--json")["arms"]}

    name, arms = "removal-flags", ["--arm=a", "--arm=a=b", "--arm=c"]
    created = expiries("create", name, *arms, "--expires-at=a=b=2099-01-31 20:00+02:00")
    assert created == {"a": None, "a=b": "2099-01-31T20:00:00+02:00", "c": None}
    assert f"a=b 0 0 0 0 0 0 {created['a=b']}" in printed("show", name)
    changes = ["--remove=a", "--remove=a", "--clear=a=b=expires-at", "--arm=d"]
    changes += [f"--expires-at=d={LATER}", "--expires-at=c=2001-01-01T00:00:00Z"]
    assert expiries("update", name, *changes) == {"a=b": None, "d": LATER}


def test_a_mistake_removes_nothing(agent_url, client):
    name = "removal-mistakes"
    before = client.create_experiment(name, ["a", "b"], control="b")["arms"]
    for flags, words in [
        (["--remove=a", "--remove=x"], "there is no arm 'x'"),
        (["--remove=a", "--arm=a"], "another flag"),
        (["--remove=a", "--clear=a=prior"], "another flag"),
        (["--remove=b"], "control"),
        ([f"--expires-at=x={LATER}"], "--expires-at x="),
        (["--expires-at=a=2001-01-01T00:00"], "with its offset"),
        (["--expires-at=a=3600"], "with its offset"),
    ]:
        result = run(agent_url, "update", name, *flags)
        assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    assert client.get_experiment(name)["arms"] == before


AMOUNTS, CONTEXT = {"reward_type": "amount", "reward_cap": 5}, {"context": {"d": "category"}}
KINDS = {"plain": {}, "ranking": {"positions": 2}, "amounts": AMOUNTS, "context": AMOUNTS | CONTEXT}


@pytest.mark.parametrize("kind", KINDS)
def test_an_experiment_with_no_arms_is_shown_with_what_it_earned(client, printed, kind):
    name = f"removal-all-{kind}"
    client.create_experiment(name, ["a", "b"], holdout=0.5, seed=1, **KINDS[kind])
    client.observe_batch(Observe(each, 1) for each in client.choose_batch([Choose(name)] * 40))
    text = "\n".join(printed("update", name, "--remove=a", "--remove=b"))
    assert "No arms; " in text
    assert "Expected loss" not in text
    assert ("position exposure" in text) == ("over a random order" in text) == (kind == "ranking")
    assert ("at 1.000 per decision" in text) == ("reward_cap" in KINDS[kind])
    assert printed("list", "--prefix", name)[1].split()[3 + (kind == "ranking") :][:2] == [
        "0",
        "40",
    ]
