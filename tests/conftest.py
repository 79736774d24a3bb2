import gc
import os
import signal

import pytest

from tests.processes import AgentProcess, RedisProcess

LONGEST = ("upgrade", "install")  # folders whose tests take up to a minute each


def pytest_addoption(parser):
    meaning = "run all of the agent's tests on every back end, and not a share of them"
    parser.addoption("--every-store", action="store_true", help=meaning)
    parser.addoption("--long", action="store_true", help="also run the tests that are marked long")


def pytest_collection_modifyitems(config, items):
    """The short tests come last, so that no process is left to wait for another."""
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[it for it in items if it.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]
    items.sort(
        key=lambda item: (item.path.parent.name not in LONGEST, "policies" in item.path.parts)
    )


def pytest_collection_finish():
    # The collector would otherwise walk every module and test again and again.
    gc.freeze()


def pytest_configure():
    gc.set_threshold(30_000)
    # A shell's background job ignores Ctrl-C, and so would the programs that tests send it to.
    signal.signal(signal.SIGINT, signal.default_int_handler)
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
