from tests.pages import blocks

PAGE = "docs/how-to/many-experiments.md#keep-them-in-git"


def test_the_page_prints_what_it_shows(site):
    page = site.page(PAGE)
    created, exported, changed = map(page.run, page.blocks)
    assert "checkout: created" in created
    assert exported.startswith("experiments:\n  - name: checkout\n")
    [shown] = blocks(PAGE, ["text"])
    assert changed.endswith(shown.code)
