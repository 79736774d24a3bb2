import httpx
import pytest
from playwright.sync_api import expect

from tests.dashboard.steps import REFRESH
from tests.processes import AgentProcess, RedisProcess


@pytest.mark.parametrize("code", ["experiment_damaged", "store_unavailable"])
def test_one_unreadable_experiment_is_told_from_an_outage(page, code):
    page.expected += ["503"]
    error = {"code": code, "message": "<b>the reason</b>"}
    listing = {"experiments": [], "next_cursor": None, "unreadable": [{"name": "test", **error}]}
    page.route("**/experiments?*", lambda route: route.fulfill(json=listing))
    page.route(
        "**/experiments/test", lambda route: route.fulfill(status=503, json={"error": error})
    )
    page.goto("/")
    expect(page.locator("#unreadable")).to_contain_text("<b>the reason</b>")
    expect(page.locator("#pulse")).to_have_text("Live")
    damaged = code == "experiment_damaged"
    expect(page.locator("[aria-current] span")).to_have_text(
        "Damaged" if damaged else "Cannot be read"
    )
    expect(page.get_by_role("button", name="Delete")).to_have_count(int(damaged))

    outage = {"error": {"code": "store_unavailable", "message": "Redis did not answer"}}
    page.route("**/experiments**", lambda route: route.fulfill(status=503, json=outage))
    page.evaluate(REFRESH)
    expect(page.locator("#stale")).to_contain_text("Redis did not answer")


def test_a_damaged_experiment_is_deleted_and_the_others_carry_on(page):
    page.expected += ["503"]
    with (
        RedisProcess() as store,
        store.client() as redis,
        AgentProcess("--redis-url", store.url) as agent,
        httpx.Client(base_url=agent.url, trust_env=False, timeout=30) as api,
    ):
        for name in ("broken", "newer", "sound"):
            api.post("/experiments", json={"name": name, "arms": ["a", "b"]}).raise_for_status()
        redis.delete(*redis.keys("*:broken:record"))
        redis.hset(*redis.keys("*:newer:state"), "format", 99)
        page.goto(agent.url)
        expect(page.locator("#name")).to_have_text("sound")
        expect(page.locator("#experiments span")).to_have_text(
            ["Damaged", "Cannot be read", "2 arms · 0 decisions"]
        )
        for name in ("newer", "broken"):
            page.get_by_role("link", name=name).click()
            reason = api.get(f"/experiments/{name}").json()["error"]["message"]
            expect(page.locator("#unreadable")).to_contain_text(reason)
            expect(page.locator("#stale")).to_be_hidden()

        page.get_by_role("button", name="Delete").click()
        page.locator("[name=confirmation]").fill("broken")
        page.keyboard.press("Enter")
        expect(page.locator("#experiments b")).to_have_text(["newer", "sound"])
        assert api.get("/experiments/broken").status_code == 404
        page.goto("about:blank")
