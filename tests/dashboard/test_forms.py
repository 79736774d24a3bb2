"""What the controls send, and what they say."""

import csv

from playwright.sync_api import expect

from tests.dashboard.steps import button, create, play, state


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
