import csv
import json
import re

import pytest

from banditd_client import Choose, Client, Observe
from tests.banditd.test_commands import run
from tests.banditd.test_log_command import served

AMOUNTS = {"reward_type": "amount", "reward_cap": 2}


@pytest.fixture(scope="module")
def client(agent_url):
    with Client(agent_url, timeout=30) as client:
        yield client


@pytest.fixture(scope="module", params=["binary", "amount"])
def taught(request, client):
    """Phones want b and desks want a."""
    name, best = f"cli-taught-{request.param}", {"phone": "b", "desk": "a"}
    features = {"visits": "number", "device": "category", "q=": {"type": "vector", "size": 2}}
    settings = AMOUNTS if request.param == "amount" else {}
    client.create_experiment(name, ["a", "b"], context=features, seed=1, holdout=0.2, **settings)
    contexts = [{"device": device, "visits": n} for n in range(50) for device in best]
    for _ in range(2):
        decisions = client.choose_batch(Choose(name, context=each) for each in contexts)
        client.observe_batch(
            Observe(decision, int(decision.arm == best[context["device"]]))
            for decision, context in zip(decisions, contexts, strict=True)
        )
    return name


def printed(url, *args):
    result = run(url, *args)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def cells(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


def test_features_are_declared_and_added_in_order(agent_url):
    def context(*args):
        return list(json.loads(printed(agent_url, *args, "--json"))["context"].items())

    body = '--body={"context": {"z": "number"}}'
    created = context("create", "cli-features", "--arm=a", body, "--feature=a=b=category")
    assert created == [("z", "number"), ("a=b", "category")]
    added = context("update", "cli-features", "--feature=q=vector:3")
    assert added == [*created, ("q", {"type": "vector", "size": 3})]
    assert ["q", "vector", "-", "-"] in cells(printed(agent_url, "show", "cli-features"))
    for flags, cause in [
        ("--feature=z=category", "z"),
        ("--feature=device", "NAME=TYPE"),
        ("--feature==number", "NAME=TYPE"),
        ("--feature=v=vector", "vector:SIZE"),
        ("--feature=v=vector:768", "256"),
        ("--feature=v=number --feature=v=category", "given twice"),
        ('--feature=v=number --body={"context":["w"]}', "must be an object"),
        ("--clear=context", "give one of"),
    ]:
        result = run(agent_url, "update", "cli-features", *flags.split())
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_show_puts_the_useful_feature_first_and_no_arm_forward(agent_url, taught):
    text = printed(agent_url, "show", taught)
    name, _, importance, _ = cells(text)[3]
    assert name == "device"
    assert 25 < float(importance.removesuffix("%")) < 75
    assert "Lift: +" in text
    assert not re.search(r"P\(best\)|xpected loss|conversion|per success|serve only", text)


def test_explain_compares_the_arms_for_one_context(agent_url, client, taught):
    flags = ["--explain=device=phone", "--explain=visits=", "--explain=q==[0.5, -1]"]
    heading, *rows = cells(printed(agent_url, "show", taught, *flags))
    chances = [float(row[heading.index("P(best)")].removesuffix("%")) for row in rows]
    assert chances[0] < 10 < 90 < chances[1]
    document = json.loads(printed(agent_url, "show", taught, *flags, "--json"))
    assert document == {"arms": client.explain(taught, {"device": "phone", "q=": [0.5, -1]})}


def test_segments_have_the_agents_counts(agent_url, client, taught):
    segments = client.get_segments(taught, "device")
    heading, *rows, _, _ = cells(printed(agent_url, "show", taught, "--segments=device"))
    assert ("counted" in heading) == taught.endswith("amount")
    assert [row[:4] for row in rows] == [
        [each["value"], arm["name"], f"{arm['decisions']}.0%", str(arm["decisions"])]
        for each in segments
        for arm in each["arms"]
    ]
    document = json.loads(printed(agent_url, "show", taught, "--segments=device", "--json"))
    assert document == {"segments": segments}


def test_a_segments_value_stays_text_and_is_not_taken_for_a_label(agent_url, client):
    client.create_experiment("cli-labels", ["a"], context={"x": "category"}, seed=1)
    values = ["(missing)", None, "", "[red]\x1b[2J", True]
    client.choose_batch(Choose("cli-labels", context={"x": each}) for each in values)
    rows = cells(printed(agent_url, "show", "cli-labels", "--segments=x"))[1:-2]
    assert {row[0] for row in rows} == {'"(missing)"', "(missing)", '""', r"[red]\x1b[2J", "true"}


def test_a_question_that_cannot_be_answered_says_why(agent_url, client):
    features = {"n": "number", "v": {"type": "vector", "size": 2}}
    client.create_experiment("cli-asked", ["a"], context=features)
    client.create_experiment("cli-plain", ["a"])
    for command, cause in [
        ("show cli-asked --explain=m=1", "the features are n, v"),
        ("show cli-asked --explain=n=1,5", "n takes numbers"),
        ("show cli-asked --explain=n=nan", "n takes numbers"),
        ("show cli-asked --explain=n=1 --explain=n=2", "given twice"),
        ("show cli-asked --explain=n=1 --segments=n", "not both"),
        ("show cli-asked --segments=v", "vector"),
        ("show cli-plain --segments=n", "has no features"),
        ("plan --horizon=2 --experiment=cli-asked", "cannot be compared"),
    ]:
        result = run(agent_url, *command.split())
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("settings", [{}, AMOUNTS], ids=["binary", "amount"])
def test_the_log_has_the_context_in_every_form(agent_url, client, tmp_path, settings):
    name = f"cli-context-log-{len(settings)}"
    features = {"=x": "category", "n": "number", "v": {"type": "vector", "size": 2}}
    client.create_experiment(name, ["a"], context=features, **settings)
    assert run(agent_url, "log", name).stdout_bytes == served(agent_url, name)
    contexts = [{"=x": '按,"\n', "n": 3, "v": [0.5, 1e-05]}, {}, {"=x": True, "n": 0.1}]
    client.choose_batch(Choose(name, context=each) for each in contexts)
    for form in ("csv", "jsonl"):
        printed(agent_url, "log", name, "-o", str(tmp_path / f"log.{form}"))
        assert (tmp_path / f"log.{form}").read_bytes() == served(agent_url, name, form)
    rows = json.loads(printed(agent_url, "log", name, "--json"))["rows"]
    table = csv.DictReader((tmp_path / "log.csv").read_text().splitlines())
    assert [json.loads(row["context"]) for row in table] == [row["context"] for row in rows]
    assert [row["context"] for row in rows[1:]] == contexts[1:]
