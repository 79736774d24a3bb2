from playwright.sync_api import expect

from tests.dashboard.steps import button, create, state


def press(page, name):
    """Tab to the button, see that the focus shows, and press Enter."""
    target = button(page, name)
    expect(target).to_be_visible()
    # Looking within the focused element's parent spares a search of the whole page at each step.
    focused = page.locator(":focus-visible")
    reached = button(focused.locator(".."), name).and_(focused)
    for _ in range(40):
        if reached.count():
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {name}")


def test_the_keyboard_alone_does_everything(page, api):
    create(api, "other")
    page.goto("/")
    press(page, "New experiment")
    page.keyboard.type("test")
    page.keyboard.press("Tab")
    page.keyboard.type("a")
    press(page, "Create")
    expect(page.locator("#name")).to_have_text("test")

    press(page, "Pause a")
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(button(page, "Pause a")).to_be_focused()
    press(page, "Add arm")
    page.keyboard.type("b\n")
    press(page, "Pause b")
    expect(button(page, "Resume b")).to_be_focused()
    press(page, "Pin a")
    press(page, "Unpin")
    expect(page.locator("#pinned")).to_be_hidden()
    press(page, "Steering")
    page.keyboard.press("Tab")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("5\n")
    expect(button(page, "Steering")).to_be_focused()
    now = state(api)
    assert ([arm["active"] for arm in now["arms"]], now["min_share"]) == ([True, False], 0.05)
    with page.expect_download():
        press(page, "Download log")

    page.keyboard.type("/THE\n")
    expect(page.locator("#name")).to_have_text("other")
    press(page, "Delete")
    page.keyboard.type("other\n")
    expect(page.locator("#name")).to_have_text("test")
    assert api.get("/experiments/other").status_code == 404
