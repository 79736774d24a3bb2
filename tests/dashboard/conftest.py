import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.steps import watched_page
from tests.processes import AgentProcess

PATIENCE_MS = 30_000


# Not for the session: while Playwright is open, no other test in this process can run a loop.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "the dashboard's tests need chromium on PATH: run make test"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def agent():
    with AgentProcess() as agent:
        yield agent


@pytest.fixture
def api(agent):
    """A client of an agent that starts each test with no experiments."""
    with httpx.Client(base_url=agent.url, trust_env=False, timeout=30) as api:
        yield api
        for experiment in api.get("/experiments?limit=1000").json()["experiments"]:
            api.delete(f"/experiments/{experiment['name']}")


@pytest.fixture
def page(browser, api):
    with watched_page(browser, str(api.base_url)) as page:
        yield page
