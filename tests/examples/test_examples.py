import html
import json
import re
import secrets
import subprocess
import sys

import httpx
import pytest

from banditd_client import Client
from tests.beacon import click
from tests.pages import ROOT, environment
from tests.processes import AgentProcess, _Process, free_port, wait_until

EXAMPLES = ROOT / "examples"
ORIGIN = "http://127.0.0.1:8080"
EXPERIMENT = json.loads((EXAMPLES / "shop/experiment.json").read_text())
HEADLINES = {arm["name"]: arm["payload"] for arm in EXPERIMENT["arms"]}


class ShopProcess(_Process):
    def __init__(self, agent_url):
        super().__init__([], environment(agent_url) | {"BANDITD_KEY": "app-secret"})
        self.env["PORT"] = str(self.port)
        self.url = f"http://127.0.0.1:{self.port}"

    def _command(self):
        return [sys.executable, EXAMPLES / "shop/shop.py"]

    def _ready(self):
        return "listening on" in self.output


@pytest.fixture(scope="module")
def agent(redis_url):
    env = {
        "BANDITD_ADMIN_KEY": "admin-secret",
        "BANDITD_APP_KEY": "app-secret",
        "BANDITD_KEY_PREFIX": f"examples-{secrets.token_hex(4)}",
    }
    with AgentProcess("--redis-url", redis_url, "--allow-origin", ORIGIN, env=env) as agent:
        yield agent


@pytest.fixture
def admin(agent):
    with Client(agent.url, key="admin-secret") as client:
        yield client
        for experiment in client.list_experiments():
            client.delete_experiment(experiment["name"])


def run(agent, *command, key="admin-secret"):
    env = environment(agent.url) | {"BANDITD_KEY": key}
    return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=60)


def headline(page):
    return html.unescape(re.search("<h1>(.*)</h1>", page)[1])


def buy(page):
    script = re.search("<script>(.*)</script>", page, re.DOTALL)[1]
    return click(script, dict(re.findall(r'data-(\w+)="(.*?)"', page)), ORIGIN)


def test_the_shop_keeps_a_visitors_headline_and_counts_one_click(agent, admin):
    admin.create_experiment(**EXPERIMENT)
    with ShopProcess(agent.url) as shop, httpx.Client(base_url=shop.url, trust_env=False) as web:
        page = web.get("/").text
        assert web.get("/?from=mail").text == page
        assert "secret" not in page
        assert buy(page) == buy(page) == [200]
        web.cookies.clear()
        assert web.get("/favicon.ico").status_code == 404
        assert web.get("/").text != page

    arms = admin.get_experiment("shop-headline")["arms"]
    assert sum(arm["decisions"] for arm in arms) == 2
    clicks = {HEADLINES[arm["name"]]: arm["successes"] for arm in arms if arm["successes"]}
    assert clicks == {headline(page): 1}


def test_the_shop_renders_with_no_agent():
    with ShopProcess(f"http://127.0.0.1:{free_port()}") as shop:
        page = httpx.get(shop.url, trust_env=False).text
    assert headline(page) == HEADLINES["plain"]
    assert buy(page) == []


def test_the_shop_renders_before_its_experiment_exists_and_logs_why(agent, admin):
    with ShopProcess(agent.url) as shop:
        page = httpx.get(shop.url, trust_env=False).text
        wait_until(lambda: "unknown_experiment" in shop.output)
    assert (headline(page), buy(page)) == (HEADLINES["plain"], [])


@pytest.mark.parametrize("payload", [None, " ", {"text": "Tea"}])
def test_an_arm_with_no_headline_gives_the_plain_page_and_is_not_counted(agent, admin, payload):
    admin.create_experiment(**EXPERIMENT | {"arms": [{"name": "bare", "payload": payload}]})
    with ShopProcess(agent.url) as shop:
        page = httpx.get(shop.url, trust_env=False).text
        wait_until(lambda: "'bare' has no headline" in shop.output)
    assert (headline(page), buy(page)) == (HEADLINES["plain"], [])
    [arm] = admin.get_experiment("shop-headline")["arms"]
    assert (arm["decisions"], arm["cancelled"]) == (1, 1)


LOOPS = {"curl": ("sh", "examples/loop.sh"), "fetch": ("node", "examples/loop.mjs")}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_counts_three_visitors_and_one_click_however_often_it_runs(agent, admin, loop):
    for status in ("recorded", "duplicate"):
        done = run(agent, *LOOPS[loop])
        assert done.returncode == 0, done.stdout + done.stderr
        assert status in done.stdout
        arms = admin.get_experiment(f"{loop}-headline")["arms"]
        totals = [sum(arm[count] for arm in arms) for count in ("decisions", "successes")]
        assert totals == [3, 1]


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_stops_at_a_refusal_and_shows_it(agent, loop):
    done = run(agent, *LOOPS[loop], key="wrong")
    assert done.returncode == 1
    assert "unauthorized" in done.stdout + done.stderr
