import pytest
from playwright.sync_api import expect

REFRESH = "document.dispatchEvent(new Event('visibilitychange'))"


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
