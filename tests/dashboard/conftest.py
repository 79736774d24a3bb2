import httpx
import pytest

from tests.browser import chromium
from tests.dashboard.steps import watched_page
from tests.processes import AgentProcess


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def agent():
    with AgentProcess() as agent:
        yield agent


@pytest.fixture
def api(agent):
    """A client of an agent that starts each test with no experiments."""
    # There is no TLS here, and loading the certificates would take 50 ms a test.
    with httpx.Client(base_url=agent.url, trust_env=False, timeout=30, verify=False) as api:
        yield api
        for experiment in api.get("/experiments?limit=1000").json()["experiments"]:
            api.delete(f"/experiments/{experiment['name']}")


@pytest.fixture
def page(browser, api):
    with watched_page(browser, str(api.base_url)) as page:
        yield page
