import httpx
import pytest
from playwright.sync_api import expect

from tests.dashboard.steps import REFRESH, button, create
from tests.processes import AgentProcess

KEYS = {"BANDITD_ADMIN_KEY": "admin-0123456789abcdef", "BANDITD_READ_KEY": "read-0123456789abcdef"}
CHANGES = ["New experiment", "Steering", "Finish", "Delete", "Add arm", "Pause a", "Pin a"]
CHANGES += ["Expiry a", "Remove a"]


@pytest.fixture
def keyed(page):
    page.expected += ["401", "ERR_CONNECTION"]
    with AgentProcess(env=dict(KEYS)) as agent:
        headers = {"X-API-Key": KEYS["BANDITD_ADMIN_KEY"]}
        with httpx.Client(base_url=agent.url, headers=headers, trust_env=False) as api:
            create(api)
        yield agent
        page.goto("about:blank")


def enter(page, key):
    page.get_by_label("Access key").fill(key)
    page.keyboard.press("Enter")


def test_a_read_key_is_marked_and_a_replaced_key_is_said_to_be_refused(page, keyed):
    page.goto(keyed.url)
    enter(page, "wrong")
    expect(page.locator("#key .error")).to_contain_text("does not know that key")
    expect(page.locator("#key-refused")).to_be_hidden()
    enter(page, KEYS["BANDITD_READ_KEY"])
    expect(page.locator("#read-only")).to_be_visible()
    for name in CHANGES:
        expect(button(page, name)).to_be_disabled()
    expect(button(page, "Download log")).to_be_enabled()

    button(page, "Enter an admin key").click()
    enter(page, KEYS["BANDITD_ADMIN_KEY"])
    for name in CHANGES:
        expect(button(page, name)).to_be_enabled()
    expect(page.locator("#read-only")).to_be_hidden()
    page.reload()
    expect(page.locator("#name")).to_have_text("test")

    keyed.env["BANDITD_ADMIN_KEY"] = "another-0123456789abcdef"
    keyed.restart()
    page.evaluate(REFRESH)
    expect(page.get_by_role("dialog")).to_contain_text("The agent refused this tab's key")
    enter(page, keyed.env["BANDITD_ADMIN_KEY"])
    expect(page.locator("#pulse")).to_have_text("Live")
