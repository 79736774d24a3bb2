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
SHARES = {"sentinel": 0, "cluster": 1}
ONE_IN = 12
CALM_MS = 30_000  # a busy machine must not set off a failover in a store that tests share


def pytest_collection_modifyitems(items):
    """Sentinel and Cluster get the store's tests, bar the long model, and a share of the rest."""

    def wanted(item):
        backend = item.callspec.params.get("rig") if hasattr(item, "callspec") else None
        if backend not in SHARES or item.path.parent.name == "store":
            return backend not in SHARES or item.path.name != "test_model.py"
        return zlib.crc32(item.name.replace(backend, "").encode()) % ONE_IN == SHARES[backend]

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
