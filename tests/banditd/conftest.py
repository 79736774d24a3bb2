import json

import pytest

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
