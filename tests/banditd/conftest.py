import json

import pytest
from typer.testing import CliRunner

from banditd.main import app
from banditd_client import Client
from tests.banditd.test_commands import run


@pytest.fixture
def client(agent_url):
    with Client(agent_url, timeout=30) as client:
        yield client


@pytest.fixture
def printed(agent_url):
    def printed(*args):
        result = run(agent_url, *args)
        assert result.exit_code == 0, result.stderr
        if "--json" in args:
            return json.loads(result.stdout)
        return [" ".join(line.split()) for line in result.stdout.splitlines() if line.strip()]

    return printed


@pytest.fixture
def on_file(tmp_path):
    """Runs a command on a file that holds this text."""

    def on_file(command, text, flags=""):
        (tmp_path / "f").write_text(text, encoding="utf-8")
        return CliRunner().invoke(app, [*command.split(), str(tmp_path / "f"), *flags.split()])

    return on_file


@pytest.fixture
def json_on_file(on_file):
    def json_on_file(command, text, flags=""):
        result = on_file(command, text, f"{flags} --json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return json_on_file
