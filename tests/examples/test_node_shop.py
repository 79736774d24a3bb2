"""The Node shop, and with it the TypeScript client, in a real browser."""

import json
import shutil

import pytest

from banditd_client import Client
from tests.browser import chromium
from tests.javascript import install
from tests.pages import ROOT, environment
from tests.processes import AgentProcess, _Process, wait_until

EXPERIMENT = json.loads((ROOT / "examples/shop/experiment.json").read_text())
HEADLINES = {arm["name"]: arm["payload"] for arm in EXPERIMENT["arms"]}
KEYS = {"BANDITD_ADMIN_KEY": "admin-secret", "BANDITD_APP_KEY": "app-secret"}


class NodeShop(_Process):
    def __init__(self):
        super().__init__([], {})
        self.url = f"http://127.0.0.1:{self.port}"

    def _command(self):
        shutil.copytree(
            ROOT / "examples/node-shop",
            self.directory,
            ignore=shutil.ignore_patterns("node_modules"),
            dirs_exist_ok=True,
        )
        return ["node", install(self.directory) / "shop.js"]

    def _ready(self):
        return "listening on" in self.output


@pytest.fixture(scope="module")
def site():
    shop = NodeShop()
    with AgentProcess("--allow-origin", shop.url, env=KEYS) as agent:
        shop.env = environment(agent.url) | {"BANDITD_KEY": "app-secret", "PORT": str(shop.port)}
        with shop:
            yield shop, agent


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    with browser.new_page(base_url=site[0].url) as page:
        yield page


def buy(page):
    """The kind of each request that the click sent to the agent."""
    sent = []
    page.on("request", lambda request: "/observe" in request.url and sent.append(request))
    page.get_by_role("link").click()
    page.get_by_text("In your basket").wait_for()
    return [request.resource_type for request in sent]


def test_a_fallback_is_rendered_and_its_click_is_not_sent(page, site):
    page.goto("/")
    assert page.inner_text("h1") == HEADLINES["plain"]
    assert buy(page) == []
    assert "serving the fallback" in site[0].output


def test_a_click_that_leaves_the_page_is_counted(page, site):
    with Client(site[1].url, key="admin-secret") as admin:

        def arms():
            return admin.get_experiment("shop-headline")["arms"]

        admin.create_experiment(**EXPERIMENT | {"pinned": "fresh"})
        try:
            page.goto("/")
            page.reload()
            assert page.inner_text("h1") == HEADLINES["fresh"]
            assert "secret" not in page.content()
            assert buy(page) == ["ping"]
            wait_until(lambda: arms()[1]["successes"] == 1)
            assert [arm["decisions"] for arm in arms()] == [0, 1, 0]
        finally:
            admin.delete_experiment("shop-headline")


def test_the_whole_client_works_from_another_origin(page, site):
    script = """async (url) => {
      const { Client } = await import("/client/index.js");
      const client = new Client(url, { key: "admin-secret", timeoutMs: 30000 });
      const { etag } = await client.createExperiment({ name: "page", arms: ["a"] });
      await client.choose({ experiment: "page" });
      const change = () => client.updateExperiment("page", { holdout: 0.5 }, { ifMatch: etag });
      const { rows } = await client.readLog("page");
      return [rows.length, (await change()).holdout, await change().catch((error) => error.code)];
    }"""
    page.goto("/basket")
    assert page.evaluate(script, site[1].url) == [1, 0.5, "changed_meanwhile"]
