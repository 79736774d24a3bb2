import json
import secrets
import shlex

import pytest

from banditd_client import Choose, Client, Observe
from tests.banditd.test_commands import run
from tests.banditd.test_log_command import served
from tests.pages import blocks


@pytest.fixture
def name(client):
    name = f"team-{secrets.token_hex(4)}"
    yield name
    for each in client.list_experiments(name):
        client.delete_experiment(each["name"])


def test_descriptions_and_tags_are_set_shown_found_and_cleared(agent_url, printed, name):
    text = f"[red]Top[/] :smile: \u202e menu\nVerdict: {name} " + "long " * 20
    printed("create", name, "--arm=a", "--description", text, "--tag=[b]web", "--tag=q=3")
    printed("create", f"{name}-other", "--arm=a", "--tag=nav")
    shown = run(agent_url, "update", name, "--tag=nav", "--clear=q=3=tag", "--log-units").stdout
    title, first, second, tags, *_ = map(str.rstrip, shown.splitlines())
    assert title.endswith(", log units")
    assert "menu" not in title
    assert (first, tags) == (r"  [red]Top[/] :smile: \u202e menu", "Tags: [b]web, nav")
    assert second.startswith("  Verdict:")

    for wanted in (["--search", f"VERDICT: {name}"], ["--tag=nav", "--tag=[b]web"]):
        _, row = printed("list", *wanted)
        assert row.startswith(rf"{name} [red]Top[/] :smile: \u202e menu Verdict: t... [b]web, nav")
    assert printed("list", "--prefix", name, "--tag=q=3") == ["No experiment matches."]

    assert "no tag 'nva'" in run(agent_url, "update", name, "--clear=nva=tag").stderr
    clears = ["--clear=tags", "--clear=description", "--no-log-units"]
    state = printed("update", name, *clears, "--json")
    assert (state["tags"], state["description"], state["log_units"]) == ([], "", False)


@pytest.mark.parametrize("flag", ["--tag=mine", "--guardrail=mine", "--pause=b"])
def test_update_does_not_overwrite_a_change_made_since_it_read(
    agent_url, client, name, monkeypatch, flag
):
    client.create_experiment(name, ["a", "b"], control="a")
    read, theirs = Client.get_experiment, {}

    def read_and_be_overtaken(*arguments):
        state = read(*arguments)
        theirs.update(client.update_experiment(name, tags=["theirs"]))
        return state

    monkeypatch.setattr(Client, "get_experiment", read_and_be_overtaken)
    result = run(agent_url, "update", name, flag)
    assert (result.exit_code, read(client, name)["etag"]) == (1, theirs["etag"])
    assert "have changed since you read them; see" in result.stderr


def test_the_manuals_commands_run(printed):
    [block] = (each for each in blocks("docs/cli.md") if "--search" in each.code)
    _, _, (_, row), _ = (printed(*shlex.split(line)[1:]) for line in block.code.splitlines())
    assert row.startswith("menu The top menu web, nav auto")


def test_an_explicit_etag(agent_url, printed, name):
    stale = printed("create", name, "--arm=a", "--json")["etag"]
    fresh = printed("update", name, "--holdout=0.1", "--if-match", stale, "--json")["etag"]
    for command in (["update", name, "--tag=x"], ["delete", name]):
        assert run(agent_url, *command, "--if-match", stale).exit_code == 1
        assert run(agent_url, *command, "--if-match", "").exit_code == 2
    printed("delete", name, "--if-match", fresh.strip('"'))


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_log_with_units(agent_url, client, printed, name, tmp_path, form):
    file = tmp_path / f"log.{form}"

    def export(*flags):
        return run(agent_url, "log", name, "-o", str(file), *flags)

    client.create_experiment(name, ["a", "b"], log_units=True, policy="random", seed=1)
    cursor = export().stderr.split()[-2:]
    units = ["007", "=1+1", 'a,"b"', name, *[None] * 40]
    shown = client.choose_batch(Choose(name, unit=unit) for unit in units)
    client.observe_batch(Observe(each, n % 2) for n, each in enumerate(shown[1:]))
    assert printed("erase", name) == [f"Erased it from {name}."]
    assert printed("erase", name, "--json") == {"experiments": []}
    assert export("--append", *cursor).exit_code == 0
    assert file.read_bytes() == (whole := served(agent_url, name, form))
    rows = json.loads(run(agent_url, "log", name, "--json").stdout)["rows"]
    assert [row["unit"] for row in rows[:4]] == [*units[:3], None]

    estimates = printed("evaluate", str(file), "--json")
    other = export("--append", "--format", "csv" if form == "jsonl" else "jsonl")
    client.update_experiment(name, log_units=False)
    fewer = export("--append", *cursor)
    assert (other.exit_code, fewer.exit_code, file.read_bytes()) == (2, 2, whole)
    assert "end in restricted, unit, observed_at, but the log's now end in restricted;" in (
        fewer.stderr
    )
    export()
    assert printed("evaluate", str(file), "--json") == estimates
