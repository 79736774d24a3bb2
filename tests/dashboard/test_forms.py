"""What the controls send, and what they say."""

import csv
import json
import re

from playwright.sync_api import expect

from agent.http.dashboard import FOLDER
from agent.schemas.settings import Settings
from agent.schemas.state import State
from tests.dashboard.steps import REFRESH, button, create, play, quoted, state


def change(api, **patch):
    api.patch("/experiments/test", json=patch).raise_for_status()


def told(page):
    return page.locator("dialog[open] .conflict li")


def test_refusals_are_in_the_forms_own_words_and_units(page, api):
    page.expected += ["422", "409"]
    create(api, arms=[*"abcd", {"name": "e", "active": False}], min_share=0.25)
    page.goto("/")
    button(page, "New experiment").click()
    for name, arms, words in [
        ("My headline", "a", "dashes and underscores, and no spaces"),
        ("test", "a", "There is already an experiment of that name."),
        ("new", "a\na", "The arm 'a' is listed more than once."),
        ("new", " ", "Name at least one arm."),
        ("new", "a" * 201, "An arm's name can have at most 200 characters."),
        ("new", "a\tb", "a tab or another invisible character"),
        ("new", "\n".join(map(str, range(1001))), "An experiment can have at most 1000 arms."),
    ]:
        page.locator("[name=experiment]").fill(name)
        page.locator("[name=arms]").evaluate("(field, text) => { field.value = text }", arms)
        page.keyboard.press("Enter")
        expect(page.locator("#create .error")).to_contain_text(words)
    page.keyboard.press("Escape")

    button(page, "Steering").click()
    page.locator("[name=min_share]").fill("30")
    page.keyboard.press("Enter")
    expect(page.locator("#steer .error")).to_contain_text(
        "With 4 active arms, the minimum share can be at most 25%."
    )
    page.keyboard.press("Escape")
    button(page, "Resume e").click()
    expect(page.locator("#toast")).to_contain_text("the minimum share can be at most 20%.")
    assert state(api)["min_share"] == 0.25


def test_a_download_says_what_the_log_lacks(page, api):
    create(api, log_size=100)
    play(api, 120, lambda arm: 0)
    page.goto("/")
    with page.expect_download() as download:
        button(page, "Download log").click()
    assert len(list(csv.DictReader(download.value.path().read_text().splitlines()))) == 100
    expect(page.locator("#log-gap")).to_contain_text("lacks the first 20 of 120 decisions")
    api.patch("/experiments/test", json={"log_size": 0})
    page.reload()
    button(page, "Download log").click()
    expect(page.locator("#toast")).to_contain_text("There is no log to save")


def test_no_figure_of_the_state_is_taken_for_a_setting():
    listed = re.search(r"NOT_SETTINGS = (.*);", (FOLDER / "differences.js").read_text())[1]
    assert State.model_fields.keys() - Settings.model_fields.keys() <= set(json.loads(listed))


def test_a_form_keeps_what_was_typed_and_says_what_changed_since_it_opened(page, api):
    page.expected += ["412"]
    create(api, holdout=0.1, tags=["old", "kept"], log_units=True)
    page.goto("/")
    button(page, "Steering").click()
    change(api, holdout=0.2, arms=[{"name": "b", "active": False}])
    page.evaluate(REFRESH)
    expect(page.locator("#settings")).to_contain_text("holdout 20%")
    page.locator("[name=min_share]").fill("5")
    page.locator("#steer").get_by_label("Keep unit ids").uncheck()
    expect(page.locator("#unlogging")).to_be_visible()
    button(page, "Apply").click()
    expect(told(page)).to_have_text(["Holdout: was 10%, now 20%.", f"Paused: {quoted('b')}."])
    last, footer = told(page).last.bounding_box(), page.locator("#steer footer").bounding_box()
    assert last["y"] + last["height"] <= footer["y"]
    expect(page.locator("[name=holdout]")).to_have_value("20")
    assert state(api)["min_share"] == 0
    with page.expect_request(lambda request: request.method == "PATCH") as sent:
        button(page, "Apply anyway").click()
    assert sent.value.post_data_json == {"min_share": 0.05, "log_units": False}

    button(page, "Edit description and tags").click()
    page.locator("#describe").get_by_label("Description").fill("mine")
    page.locator("#describe").get_by_label("Tags").fill("kept\nmine")
    change(api, description="<b>theirs</b>", tags=["old", "kept", "theirs"])
    button(page, "Save").click()
    expect(told(page)).to_contain_text(["<b>theirs</b>", "Tags: was"])
    expect(page.locator("#description")).to_have_text("<b>theirs</b>")
    button(page, "Save anyway").click()
    expect(page.locator("#description")).to_have_text("mine")
    assert state(api)["tags"] == ["kept", "theirs", "mine"]

    button(page, "Delete").click()
    page.locator("[name=confirmation]").fill("test")
    change(api, log_size=5)
    page.keyboard.press("Enter")
    expect(told(page)).to_have_text(["log_size: was 100000, now 5."])
    button(page, "Delete for good anyway").click()
    expect(page.locator("#empty")).to_be_visible()


def test_going_on_passes_over_turnover_alone_and_ones_own_changes_never_conflict(page, api):
    page.expected += ["412"]
    create(api)
    page.clock.install()
    page.goto("/")
    expect(button(page, "Pause a")).to_be_visible()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    with page.expect_response("**/experiments/test"):
        page.evaluate(REFRESH)
    arriving = iter("cdefgh")

    def turn_over(route):
        if route.request.method == "PATCH" and (name := next(arriving, None)):
            change(api, arms=[name])
        route.continue_()

    page.route("**/experiments/test", turn_over)
    button(page, "Pause a").click()
    expect(told(page)).to_have_text([f"Added: {quoted('c')}."])
    change(api, holdout=0.1)
    button(page, "Pause anyway").click()
    expect(told(page)).to_contain_text(["Holdout", "Added"])
    button(page, "Pause anyway").click()
    expect(page.locator("#toast")).to_have_text(f"Paused {quoted('a')}.")
    page.unroute_all()

    # The form opens on the state from before the pin.
    held = []
    page.route("**/experiments/test", lambda route: held.append(route), times=1)
    button(page, "Pin b").click()
    button(page, "Add arm").click()
    held[0].continue_()
    expect(page.locator("#toast")).to_have_text(f"Pinned {quoted('b')}.")
    page.keyboard.type("z\n")
    expect(page.locator("#toast")).to_have_text(f"Added {quoted('z')}.")


def test_clearing_the_logs_ids_is_sent_again_if_it_was_cut_short(page, api):
    page.expected += ["503"]
    create(api, log_units=True)
    page.goto("/")
    button(page, "Steering").click()
    page.locator("#steer").get_by_label("Keep unit ids").uncheck()
    sent = []

    def cut_short(route):
        if route.request.method == "PATCH":
            sent.append(route.request.post_data_json)
            if len(sent) == 1:
                route.fetch()
                return route.fulfill(status=503)
        return route.continue_()

    page.route("**/experiments/test", cut_short)
    button(page, "Apply").click()
    expect(page.locator("#toast")).to_have_text("The settings are saved.")
    assert sent == [{"log_units": False}] * 2
