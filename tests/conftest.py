import os

import pytest

from tests.processes import AgentProcess, RedisProcess


def pytest_configure():
    # A developer's own settings could point the tests at a store that matters.
    for name in list(os.environ):
        if name.upper().startswith("BANDITD_"):
            del os.environ[name]


@pytest.fixture(scope="session")
def redis_url():
    """A real Redis that tests share: keep to a key prefix of your own."""
    with RedisProcess() as store:
        yield store.url


@pytest.fixture(scope="session")
def agent_url():
    """A one-worker agent with no keys, on a Redis of its own: keep to your own experiments."""
    with RedisProcess() as store, AgentProcess("--redis-url", store.url) as agent:
        yield agent.url
