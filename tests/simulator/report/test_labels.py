from importlib.resources import files

import pytest

SOURCE = (files("agent") / "dashboard" / "labels.js").read_text("utf-8")
HEROES = [f"homepage_hero_v{n:02}_mobile" for n in range(30)]


@pytest.fixture(scope="module")
def short_labels(browser):
    page = browser.new_page()
    page.add_script_tag(content=f"{SOURCE}\nwindow.shortLabels = shortLabels;", type="module")
    page.wait_for_function("'shortLabels' in window")
    yield lambda *given: page.evaluate("(given) => shortLabels(...given)", list(given))
    page.close()


def test_a_label_keeps_the_part_that_differs(short_labels):
    names = ["control", "a_long_name_like_no_other", *HEROES]
    expected = ["control", "a_long…other", *(f"hom…v{n:02}_mob…" for n in range(30))]
    assert short_labels(names, 12) == expected


@pytest.mark.parametrize("limit", [8, 12, 32])
@pytest.mark.parametrize(
    "names",
    [
        HEROES + [name.replace("homepage", "homeward") for name in HEROES],
        [f"{'x' * 90}{middle}{'x' * 90}" for middle in "ab"],
        [f"{'x' * 40}{one}{'y' * 40}{two}{'z' * 40}" for one in "ab" for two in "ab"],
        ["w" * length for length in range(1, 60)],
        [f"{'🍎' * 40}{fruit}{'🍎' * 40}" for fruit in "🍐🍊"],
        [f"the same long opening of a headline, number {n}" for n in range(1000)],
    ],
)
def test_labels_differ_and_fit(short_labels, names, limit):
    labels = short_labels(names, limit)
    assert len(set(labels)) == len(names)
    assert max(map(len, labels)) <= limit
