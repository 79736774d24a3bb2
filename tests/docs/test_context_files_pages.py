"""The examples with context in the pages of `replay`, `simulate` and `evaluate`."""

import re

import pytest


def printed(site, name):
    page = site.page(f"docs/{name}.md")
    (block,) = (block for block in page.blocks if "--context" in block.code)
    return page.run(block)


def figures(output, row):
    """Those of one row of a table, without their errors and intervals."""
    cells = re.search(rf"^{row}  +(\d.*)", output, re.MULTILINE)[1].split()
    return [float(re.split("[±–]", cell)[0].replace(",", "")) for cell in cells]


def test_replay(site):
    output = printed(site, "replay")
    assert "arms: billing, support\nNumbers: words\nCategories: channel\n" in output
    assert "Skipped: ticket_id (an id)" in output
    assert "arms: basic, bundle\nNumbers: visits\nCategories: device\n" in output
    assert list(site.admin.list_experiments()) == []


def test_simulate(site):
    output = printed(site, "simulate")
    _, _, regret, gain = figures(output, "auto")
    assert gain == pytest.approx(0.15, abs=0.06)
    assert regret > 0.04
    assert figures(output, "auto without context")[0] == pytest.approx(0.25, abs=0.04)


def test_evaluate(site):
    output = printed(site, "log")
    assert figures(output, "best arm for each context")[0] == pytest.approx(0.4, abs=0.05)
    robust = output.partition("with context")[2]
    for page in ("article", "video"):
        assert figures(robust, f"only {page}")[0] == pytest.approx(0.25, abs=0.04)
    assert "warning" not in output
