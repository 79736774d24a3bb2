"""While the agent or its store is away, and when it comes back."""

import signal

import httpx
from playwright.sync_api import expect

from tests.agent.store.test_one_address import managed  # noqa: F401
from tests.dashboard.steps import REFRESH, button, create, quoted, state
from tests.processes import AgentProcess


def test_a_change_sent_to_a_frozen_agent_is_in_doubt_until_it_is_checked(page, api, agent):
    create(api)
    page.clock.install()
    page.goto("/")
    expect(button(page, "Pin a")).to_be_visible()
    agent.process.send_signal(signal.SIGSTOP)
    try:
        with page.expect_request(lambda request: request.method == "PATCH"):
            button(page, "Pin a").click()
        expect(page.locator("#toast")).to_have_text(f"Pinning {quoted('a')}…")
        page.clock.fast_forward(8000)
        expect(page.locator("#toast")).to_contain_text("Not known yet whether that worked")
    finally:
        agent.process.send_signal(signal.SIGCONT)
    expect(page.locator("#toast")).not_to_contain_text("Not known yet")
    # The agent may drop a request whose caller has gone. Either way, the page tells the truth.
    said = "Pinned" if state(api)["pinned"] == "a" else "has not made that change"
    expect(page.locator("#toast")).to_contain_text(said)


def test_a_lost_answer_is_told_from_a_lost_change(page, api):
    page.expected += ["504", "404"]
    arrives = True

    def lose(route):
        if route.request.method == "GET":
            return route.fallback()
        if arrives:
            route.fetch()
        return route.fulfill(status=504)

    page.route("**/experiments{,/test}", lose)
    page.goto("/")
    button(page, "Create an experiment").click()
    page.locator("[name=arms]").fill("a\nb")
    page.locator("[name=experiment]").fill("test")
    page.keyboard.press("Enter")
    button(page, "Pin a").click()
    expect(page.locator("#toast")).to_have_text(f"Pinned {quoted('a')}.")

    arrives = False
    button(page, "Delete").click()
    page.locator("[name=confirmation]").fill("test")
    page.keyboard.press("Enter")
    expect(page.locator("#delete .progress")).to_contain_text("Not known yet")
    expect(page.locator("#delete .error")).to_contain_text("has not made that change")
    arrives = True
    page.keyboard.press("Enter")
    expect(page.locator("#empty")).to_be_visible()


def test_it_never_shows_the_wrong_experiment_and_recovers_at_once(page, api):
    create(api, "first")
    create(api, "second")
    page.clock.install()
    page.goto("/")
    expect(page.locator("#name")).to_have_text("first")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    page.route("**/experiments/second", lambda route: None)  # never answered
    page.get_by_role("link", name="second").click()
    expect(page.locator("#experiment")).to_be_hidden()
    expect(page.locator("#loading h1")).to_have_text("second")
    page.clock.run_for(8000)
    expect(page.locator("#stale")).to_contain_text("Nothing to show yet")
    page.route("**/experiments/second", lambda route: route.continue_())
    page.clock.run_for(2000)
    expect(page.locator("#name")).to_have_text("second")
    expect(page.locator("#pulse")).to_have_text("Live")


def test_it_follows_a_failover(page, managed):  # noqa: F811
    page.expected += ["503"]
    with (
        AgentProcess("--redis-url", f"redis://127.0.0.1:{managed.proxy.port}") as agent,
        httpx.Client(base_url=agent.url, trust_env=False, timeout=30) as api,
    ):
        create(api)
        page.goto(agent.url)
        expect(page.locator("#name")).to_have_text("test")
        managed.fail_over()
        button(page, "Pin a").click()
        expect(page.locator("#toast")).to_contain_text("Not known yet")
        page.evaluate(REFRESH)
        expect(page.locator("#stale")).to_contain_text("These figures are stale")
        managed.repoint()
        expect(page.locator("#pulse")).to_have_text("Live")
        expect(page.locator("#toast")).to_contain_text("has not made that change")
        button(page, "Pin a").click()
        expect(page.locator("#pinned")).to_be_visible()
        assert state(api)["pinned"] == "a"
        page.goto("about:blank")
