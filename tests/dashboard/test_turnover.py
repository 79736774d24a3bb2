"""Arms that are removed, expire and are replaced."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import drawn, expect_series
from tests.dashboard.steps import REFRESH, button, create, play, quoted, state


def change(api, *arms):
    api.patch("/experiments/test", json={"arms": arms}).raise_for_status()


def remove(api, *names):
    change(api, *({"name": name, "removed": True} for name in names))


def names(api):
    return [arm["name"] for arm in state(api)["arms"]]


def colours(page):
    return page.locator("#rows tr").evaluate_all(
        "rows => rows.map(row => row.style.getPropertyValue('--colour'))"
    )


def hold_still(page):
    """From now on the page reads only when it is told to."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)


def test_removing_asks_first_and_the_list_keeps_its_count(page, api):
    create(api, arms=["a", "b", "c"], control="a", policy="random")
    play(api, 60, lambda arm: int(arm == "b"))
    page.goto("/")
    button(page, "Remove a").click()
    expect(page.locator("#remove .notice")).to_contain_text("It is the control")
    expect(button(page, "Remove for good")).to_be_disabled()
    page.keyboard.press("Escape")
    button(page, "Remove b").click()
    expect(button(page, "Cancel")).to_be_focused()
    lost = state(api)["arms"][1]["decisions"]
    expect(page.locator("#remove")).to_contain_text(f"Its counts ({lost} decisions)")
    button(page, "Remove for good").click()
    expect(page.locator("#arms h2")).to_be_focused()
    expect(page.locator(".arm-name")).to_have_text(["a", "c"])
    expect(page.locator("#health")).to_contain_text(f"{60 - lost} decisions of the present arms")
    expect(page.get_by_role("link", name="test")).to_contain_text("2 arms · 60 decisions")


def test_an_expiry_is_shown_in_local_time_and_sent_with_its_dates_offset(browser, api):
    create(api, arms=[{"name": "a", "expires_at": "2099-01-15T12:00:00Z"}])
    with browser.new_context(timezone_id="America/St_Johns") as context:
        page = context.new_page()
        page.goto(str(api.base_url))
        expect(page.locator(".fate")).to_have_text("Expires Jan 15, 2099, 08:30.")
        button(page, "Expiry a").click()
        field = page.locator("#expire input")
        expect(field).to_have_value("2099-01-15T08:30")
        field.fill("2001-01-01T00:00")
        button(page, "Save").click()
        expect(page.locator("#expire .error")).to_contain_text("That time has passed")
        field.fill("2099-07-15T08:30")
        button(page, "Save").click()
        expect(page.locator(".fate")).to_have_text("Expires Jul 15, 2099, 08:30.")
        assert state(api)["arms"][0]["expires_at"] == "2099-07-15T08:30:00-02:30"
        button(page, "Expiry a").click()
        button(page, "Never expire").click()
        expect(page.locator(".fate")).to_be_hidden()

        button(page, "Add arm").click()
        page.locator("[name=arm]").fill("b")
        page.locator("#add [name=expiry]").fill("2099-01-15T08:30")
        button(page, "Add").click()
        expect(page.locator(".arm-name")).to_have_count(2)
    assert [arm["expires_at"] for arm in state(api)["arms"]] == [None, "2099-01-15T08:30:00-03:30"]


def test_nothing_passes_to_an_arm_that_takes_anothers_name_or_place(page, api):
    create(api, arms=["a", "b", "c"], policy="random")
    play(api, 90, lambda arm: int(arm == "a"))
    page.clock.install()
    page.goto("/")
    expect_series(page, "#shares", 3)
    hold_still(page)
    before = colours(page)

    # The page has not seen these changes yet.
    remove(api, "a", "b")
    change(api, "a", "d")
    button(page, "Pause b").click()
    expect(page.locator("#toast")).to_contain_text(f"{quoted('b')} has just expired")
    button(page, "Remove a").click()
    button(page, "Remove for good").click()
    expect(page.locator("#remove .error")).to_contain_text("nothing was changed")
    assert names(api) == ["c", "a", "d"]
    page.keyboard.press("Escape")

    page.route("**/history?*", lambda route: None)  # never answered
    page.locator("#rows").hover()
    page.clock.run_for(2000)
    expect(page.locator(".arm-name")).to_have_text(["c", "a", "d"])
    assert [colour in before for colour in colours(page)] == [True, False, False]
    assert colours(page)[0] == before[2]
    expect_series(page, "#shares", 1)
    assert drawn(page, "#shares")["series"][0]["label"] == "c"


def test_an_arm_may_go_between_the_state_and_the_history(page, api):
    page.expected += ["422"]
    create(api, policy="random")
    play(api, 60, lambda arm: int(arm == "a"))

    def remove_first(route):
        remove(api, "a")
        route.continue_()

    page.route("**/history?*", remove_first, times=1)
    with page.expect_response(lambda response: response.status == 422):
        page.goto("/")
    expect(page.locator("#legend li")).to_have_text(["b"])
    expect_series(page, "#shares", 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"goal": "decide", "reward_type": "amount", "reward_cap": 5},
        {"context": {"device": "category"}},
        {"positions": 2},
    ],
    ids=["amounts", "context", "ranking"],
)
def test_with_no_arms_it_says_so_and_takes_a_new_one(page, api, settings):
    page.expected += ["422"]
    refused = []
    page.on("response", lambda response: response.status == 422 and refused.append(response.url))
    create(api, **settings)
    play(api, 20, lambda arm: 1)
    page.goto("/")
    expect(page.locator(".arm-name")).to_have_count(2)
    remove(api, "a", "b")
    for look in (lambda: page.evaluate(REFRESH), page.reload):
        look()
        expect(page.locator("#no-arms")).to_be_visible()
        expect(page.locator("#leader")).to_contain_text("There are no arms")
        expect(page.locator("#stale")).to_be_hidden()
    button(page, "Add arm").click()
    page.keyboard.type("a\n")
    expect(page.locator(".arm-name")).to_have_text(["a"])
    expect(page.locator("#health")).to_contain_text("0 decisions of the present arms")
    expect(page.locator("#waiting")).to_be_hidden()
    # Only a read that began before the page knew of the removal may be refused.
    assert all(url.endswith("/history?arm=a&arm=b") for url in refused), refused
