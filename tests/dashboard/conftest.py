import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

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
    """Fails its test on a console error, unless it holds one of the texts in `page.expected`."""
    page = browser.new_page(base_url=str(api.base_url), viewport={"width": 1440, "height": 900})
    page.expected, errors = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    page.close()
    assert [error for error in errors if not any(text in error for text in page.expected)] == []
