"""Users' text can be told apart and read whole."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import expect_series, point_at
from tests.dashboard.steps import PHONE, button, create, fits_its_width, serve, state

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
