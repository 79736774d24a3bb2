"""Descriptions and tags, and finding an experiment by them."""

from playwright.sync_api import expect

from tests.dashboard.steps import PHONE, button, create, fits_its_width, play, state

MARKUP = "<img src=x>"


def test_descriptions_and_tags_are_set_edited_and_filtered_by(page, api):
    page.expected += ["422"]
    create(api, "other", tags=["W" * 64])
    page.set_viewport_size(PHONE)
    page.goto("/")
    button(page, "Experiments").click()
    button(page, "New experiment").click()
    form = page.locator("#create")
    form.locator("[name=experiment]").fill("test")
    form.locator("[name=arms]").fill("a")
    form.get_by_label("Description").fill(MARKUP)
    form.get_by_label("Tags").fill(f" a, b&c \n\n{MARKUP}")
    form.get_by_label("Keep unit ids").check()
    button(page, "Create").click()
    expect(page.locator("#description, #experiments li:last-child p")).to_have_text([MARKUP] * 2)
    expect(page.locator("#settings")).to_contain_text("logs unit ids")
    assert state(api)["tags"] == ["a, b&c", MARKUP]

    names = page.locator("#experiments b")
    page.locator("#tags").get_by_text("a, b&c").click()
    expect(names).to_have_text(["test"])
    assert page.url.endswith("/?tag=a%2C+b%26c#test")
    button(page, "Edit description and tags").click()
    tags = page.locator("#describe").get_by_label("Tags")
    tags.fill("W" * 65)
    button(page, "Save").click()
    expect(page.locator("#describe .error")).to_contain_text("A tag can have at most 64")
    tags.fill(MARKUP)
    button(page, "Save").click()
    expect(page.locator("#list-note")).to_have_text("No experiment matches.")
    button(page, "Stop filtering by a, b&c").click()
    expect(names).to_have_text(["other", "test"])
    expect(page.locator("#picker img, main img")).to_have_count(0)
    assert fits_its_width(page)


def test_the_agent_searches_a_page_at_a_time(page, api):
    page.expected += ["503"]
    for n in range(101):
        create(api, f"page-{n:03}")
    create(api, description="The World Cup final", policy="random", seed=1)
    play(api, 20, lambda arm: 0)
    api.patch("/experiments/test", json={"arms": [{"name": "a", "removed": True}]})
    asked, held = [], []
    page.on("request", lambda request: "limit=100" in request.url and asked.append(request.url))
    page.clock.install()
    page.goto("/?search=AGE#test")
    search, note = page.get_by_label("Search experiments"), page.locator("#list-note")
    names = page.locator("#experiments b")
    expect(search).to_have_value("AGE")
    expect(names).to_have_count(100)
    # Only its entry in the list tells of the removed arm, though the search leaves it out.
    expect(page.locator("#health")).to_contain_text("of the present arms")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    assert all(url.endswith("?search=AGE&limit=100&cursor=") for url in asked)
    button(page, "Next").click()
    expect(names).to_have_text(["page-100"])

    asked.clear()
    page.route("**/experiments?search=page-00&*", lambda route: held.append(route))
    search.fill("")
    search.press_sequentially("page-00")
    page.clock.run_for(250)
    expect(note).to_have_text("Searching…")
    search.fill("world cup")
    page.clock.run_for(250)
    expect(names).to_have_text(["test"])
    with page.expect_request_finished(lambda request: "page-00" in request.url):
        held[0].continue_()
    assert [url.split("?")[1] for url in asked] == [
        "search=page-00&limit=100&cursor=",
        "search=world+cup&limit=100&cursor=",
    ]
    expect(names).to_have_text(["test"])
    assert page.url.endswith("/?search=world+cup#test")

    page.route("**/experiments?search=tennis&*", lambda route: route.fulfill(status=503))
    search.fill("tennis")
    search.press("Enter")
    expect(note).to_contain_text("The list could not be read")
    expect(names).to_have_count(0)
