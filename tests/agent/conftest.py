import zlib

import pytest

from tests.agent.acl import limited_url
from tests.agent.rig import InMemory, OneServer, Rig, Servers
from tests.clusters import ClusterStore, SentinelStore

BACKENDS = {
    "fakeredis": lambda request: InMemory(),
    "redis": lambda request: OneServer(request.getfixturevalue("redis_url")),
    "sentinel": lambda request: request.getfixturevalue("sentinel_backend"),
    "cluster": lambda request: request.getfixturevalue("cluster_backend"),
}
# For the back ends other than Redis: one test in so many runs there, and which one.
SHARES = {"fakeredis": (6, 2), "sentinel": (12, 0), "cluster": (12, 1)}
CALM_MS = 30_000  # a busy machine must not set off a failover in a store that tests share


def pytest_collection_modifyitems(config, items):
    """Every back end gets the store's tests, bar the longest, and a share of the rest."""

    def wanted(item):
        backend = item.callspec.params.get("rig") if hasattr(item, "callspec") else None
        if backend not in SHARES or config.getoption("--every-store"):
            return True
        if item.path.name == "test_model.py":
            return backend == "fakeredis"
        if item.path.parent.name == "store" and item.path.name != "test_damage.py":
            return True
        one_in, which = SHARES[backend]
        return zlib.crc32(item.name.replace(backend, "").encode()) % one_in == which

    items[:] = filter(wanted, items)


@pytest.fixture(scope="session")
def sentinel_backend():
    """As the manual's limited user, with every write confirmed by the replica."""
    with SentinelStore(failure_ms=CALM_MS) as store:
        yield Servers(store, limited_url(store.url, store.nodes, "test-"), wait_replicas=1)


@pytest.fixture(scope="session")
def cluster_backend():
    """As the manual's limited user."""
    with ClusterStore(failure_ms=CALM_MS) as store:
        yield Servers(store, limited_url(store.url, store.nodes, "test-"))


@pytest.fixture(params=BACKENDS)
def rig(request):
    """An agent on each back end in turn."""
    with Rig(BACKENDS[request.param](request)) as rig:
        yield rig


@pytest.fixture
def redis_rig(redis_url):
    """An agent on real Redis alone, where a second back end would add only time."""
    with Rig(OneServer(redis_url)) as rig:
        yield rig
