import json
import secrets

import httpx
import pytest

from banditd.commands import log
from banditd_client import Choose, Client, NoAnswer
from tests.banditd.test_commands import run


@pytest.fixture
def client(agent_url):
    with Client(agent_url, timeout=30) as client:
        yield client


@pytest.fixture
def name(client, monkeypatch):
    """An experiment that has kept 10 of its 12 decisions, and is read in pages of 4."""
    monkeypatch.setattr(log, "PAGE_ROWS", 4)
    name = f"log-{secrets.token_hex(4)}"
    client.create_experiment(name, ["=按鈕", 'a,"b"'], log_size=10)
    client.observe(client.choose_batch([Choose(name)] * 12)[5], 1)
    return name


def served(agent_url, name, form="csv"):
    query = {"format": form}
    return httpx.get(f"{agent_url}/experiments/{name}/log", params=query, trust_env=False).content


def before_second_page(monkeypatch, action):
    real, pages = Client.read_log, iter(range(100))

    def read_log(*arguments, **options):
        if next(pages) == 1:
            action()
        return real(*arguments, **options)

    monkeypatch.setattr(Client, "read_log", read_log)


def test_each_form_matches_the_route(agent_url, name, tmp_path):
    result = run(agent_url, "log", name)
    assert (result.exit_code, result.stdout_bytes) == (0, served(agent_url, name))
    assert "dropped 2 decisions" in result.stderr
    lines = served(agent_url, name, "jsonl")
    run(agent_url, "log", name, "-o", str(tmp_path / "log.jsonl"))
    assert (tmp_path / "log.jsonl").read_bytes() == lines
    document = json.loads(run(agent_url, "log", name, "--json", "--limit", "9").stdout)
    assert document["rows"] == [json.loads(line) for line in lines.splitlines()[:9]]
    assert document["dropped"] == 2
    rest = run(agent_url, "log", name, "--json", "--cursor", document["next_cursor"])
    assert len(json.loads(rest.stdout)["rows"]) == 1


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_amounts_match_the_route_with_no_rows_and_when_resumed(agent_url, client, tmp_path, form):
    name, file = f"log-amounts-{form}", tmp_path / f"log.{form}"

    def export(*flags):
        result = run(agent_url, "log", name, "-o", str(file), *flags)
        assert file.read_bytes() == served(agent_url, name, form)
        return result.stderr.split()[-2:]

    client.create_experiment(name, ["a"], reward_type="amount", reward_cap=100)
    cursor = export()
    for amount in (None, 19.99, 250, -5, 0.00001):
        decision = client.choose(name)
        if amount:
            client.observe(decision, amount)
        cursor = export("--append", *cursor)
    export()
    assert b"250" in file.read_bytes()
    after_the_end = run(agent_url, "log", name, *cursor).stdout
    assert after_the_end.endswith(",restricted,total\n")


def test_a_broken_export_says_how_to_resume(agent_url, name, tmp_path, monkeypatch):
    def hang_up():
        raise NoAnswer("no answer")

    before_second_page(monkeypatch, hang_up)
    file = tmp_path / "log.csv"
    result = run(agent_url, "log", name, "-o", str(file))
    assert result.exit_code == 1
    flags = result.stderr.partition("after 4 rows; resume with ")[2].splitlines()[0].split()
    assert run(agent_url, "log", name, "-o", str(file), *flags[:2]).exit_code == 2
    assert run(agent_url, "log", name, "-o", str(file), *flags).exit_code == 0
    assert file.read_bytes() == served(agent_url, name)


@pytest.mark.parametrize(("arrivals", "status"), [(4, 0), (6, 1)])
def test_traffic_during_an_export(agent_url, client, name, monkeypatch, arrivals, status):
    before_second_page(monkeypatch, lambda: client.choose_batch([Choose(name)] * arrivals))
    result = run(agent_url, "log", name, "--format", "jsonl")
    assert result.exit_code == status
    assert ("dropped 2 decisions after row 4" in result.stderr) == bool(status)
    assert len(result.stdout.splitlines()) == (8 if status else 10)


def test_a_refusal_leaves_the_file_alone(agent_url, name, tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("kept")
    assert run(agent_url, "log", "log-missing", "-o", str(file)).exit_code == 1
    assert run(agent_url, "log", name, "-o", str(file), "--append", "--cursor", "x").exit_code == 2
    assert file.read_text() == "kept"
    result = run(agent_url, "log", name, "-o", str(tmp_path))
    assert result.exit_code == 1
    assert "cannot write" in result.stderr
