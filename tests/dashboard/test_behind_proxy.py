"""A browser that reaches the agent through nginx, at a sub-path."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from tests.nginx import NginxProcess, ShippedNginx
from tests.processes import AgentProcess, wait_until

KEY = "admin-key"


@pytest.fixture
def tab(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        yield context.new_page()


def create(tab):
    tab.get_by_role("button", name="Create an experiment").click()
    tab.locator("#create [name=experiment]").fill("headline")
    tab.locator("#create [name=arms]").fill("short\nlong")
    tab.locator("#create button.primary").click()


def test_the_dashboard_works_through_the_shipped_configuration(tab):
    refused = []
    tab.on("response", lambda answer: answer.status > 401 and refused.append(answer.url))
    tab.on("pageerror", lambda error: refused.append(str(error)))
    with AgentProcess(env={"BANDITD_ADMIN_KEY": KEY}) as agent, ShippedNginx(agent) as nginx:
        tab.goto(nginx.url)
        tab.locator("#key [name=key]").fill(KEY)
        tab.get_by_role("button", name="Unlock").click()
        expect(tab.locator("#first-calls")).to_contain_text(f"{nginx.url}/experiments")
        create(tab)
        expect(tab.locator("#name")).to_have_text("headline")
        expect(tab.locator("#rows tr")).to_have_count(2)
        expect(tab.locator("#warnings li")).to_have_count(0)
        assert refused == []


def test_beacons_arrive_through_it_from_its_own_site_and_from_a_listed_one(tab, agent):
    shop = agent.url  # any page of another origin will do
    with (
        AgentProcess("--allow-origin", shop, env={"BANDITD_ADMIN_KEY": KEY}) as keyed,
        ShippedNginx(keyed) as nginx,
        httpx.Client(base_url=keyed.url, headers={"X-API-Key": KEY}) as api,
    ):
        api.post("/experiments", json={"name": "e", "arms": ["a"], "public_observe": True})
        for site in (nginx.url, shop):
            decision = api.post("/choose", json={"experiment": "e"}).json()
            report = json.dumps({"decision_id": decision["decision_id"], "reward": 1})
            tab.goto(f"{site}/healthz")
            with tab.expect_response(f"{nginx.url}/observe"):
                tab.evaluate("to => navigator.sendBeacon(...to)", [f"{nginx.url}/observe", report])
        wait_until(lambda: api.get("/experiments/e").json()["arms"][0]["successes"] == 2, 10)


def test_behind_the_defaults_it_warns_of_no_key_and_names_the_directive_to_set(tab):
    with AgentProcess() as agent, NginxProcess(agent) as nginx:
        tab.goto(f"{nginx.url}/")
        expect(tab.locator("#empty .warn")).to_contain_text("Set BANDITD_ADMIN_KEY")
        create(tab)
        expect(tab.locator("#create .error")).to_contain_text("proxy_set_header Host $http_host")

        httpx.post(f"{agent.url}/experiments", json={"name": "e", "arms": ["a"]})
        tab.reload()
        expect(tab.locator("#warnings")).to_contain_text("Set BANDITD_ADMIN_KEY")
