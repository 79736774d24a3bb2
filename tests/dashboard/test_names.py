"""Users' text can be found, told apart and read whole."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import expect_series, point_at
from tests.dashboard.steps import PHONE, button, create, fits_its_width, play, serve, state

MARKUP = "<img src=x>"
OPENING = "Breaking: the city council votes tonight on the new riverside budget, and "
NAMES = [
    *(OPENING + end for end in ("what it means for you", "who pays for it", "why it matters")),
    "عاجل: مجلس المدينة يصوت الليلة على الميزانية الجديدة، وهذا ما تعنيه لك!",
]
CUT = """nodes => nodes.filter((node) => {
    const text = document.createRange();
    text.selectNodeContents(node);
    const inner = text.getBoundingClientRect();
    const outer = node.closest("th, li, .card").getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom + 1;
}).map(node => node.textContent)"""


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}], ids=["phone", "desk"])
def test_long_names_are_whole_and_leave_the_buttons_in_view(page, api, size):
    name = "homepage.hero.2026-12-25.world-cup-final.variant-for-phones"
    evidence = {"successes": 50, "failures": 500}
    create(api, name, [{"name": arm, "imported": evidence} for arm in NAMES])
    found = state(api, name)
    for arm in found["arms"]:
        arm |= {"decisions": 123_456_789, "successes": 12_345_678, "failures": 111_111_111}
    serve(page, found, name)
    page.set_viewport_size(size)
    page.goto("/")
    expect(page.locator(".arm-name")).to_have_text(NAMES)
    expect(page.locator("#legend bdi")).to_have_text(NAMES)
    labels = page.locator(".arm-name, #legend bdi, #leader .figure, nav b")
    assert labels.evaluate_all(CUT) == []
    assert page.locator(".arm-name:dir(rtl)").all_inner_texts() == NAMES[3:]
    pin, card = button(page, f"Pin {NAMES[0]}").bounding_box(), page.locator("#arms").bounding_box()
    assert pin["x"] + pin["width"] <= card["x"] + card["width"]
    assert fits_its_width(page)
    expect_series(page, "#densities", 4)
    point_at(page, "#densities")
    expect(page.locator("#densities .tip bdi")).to_have_count(4)
    assert len(set(page.locator("#densities .tip bdi").all_inner_texts())) == 4


def test_a_payload_is_shown_as_stored(page, api):
    payloads = ["12345678901234567890", '{"2":1.0,"1":[{"payload":"\\"},"}]}', '"payload"']
    arms = ",".join(f'{{"name":"{k}","payload":{text}}}' for k, text in enumerate(payloads))
    api.post("/experiments", content=f'{{"name":"test","arms":[{arms}]}}').raise_for_status()
    page.goto("/")
    expect(page.locator(".payload")).to_have_text(payloads)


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
