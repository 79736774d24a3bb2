import pytest

from tests.agent.rig import InMemory, OneServer, Rig

BACKENDS = {
    "fakeredis": lambda request: InMemory(),
    "redis": lambda request: OneServer(request.getfixturevalue("redis_url")),
}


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
