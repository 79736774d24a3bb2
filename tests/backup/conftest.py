import pytest

from tests.agent.rig import InMemory, OneServer, Rig
from tests.backup.bench import fill, succeed


@pytest.fixture
def source(redis_url):
    with Rig(OneServer(redis_url)) as rig:
        yield rig


@pytest.fixture
def target(redis_url):
    """On the same Redis, under another key prefix."""
    with Rig(OneServer(redis_url)) as rig:
        yield rig


@pytest.fixture
def memory():
    with Rig(InMemory()) as rig:
        yield rig


@pytest.fixture(scope="session")
def good(redis_url, tmp_path_factory):
    """The bytes of a backup of `fill`, whose last decisions were made an hour ago."""
    path = tmp_path_factory.mktemp("backup") / "good"
    with Rig(OneServer(redis_url)) as rig:
        rig.advance(-3 * 3600)
        fill(rig)
        succeed(rig, "backup", path)
    return path.read_bytes()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state.backup"
