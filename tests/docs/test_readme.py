import re

import pytest
from typer.main import get_command

from banditd.main import app
from tests.pages import ROOT, anchor

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "examples/README.md",
    ROOT / "tests/upgrade/README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]


def links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    return {(page.parent / target).resolve() for target in targets}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return set(map(anchor, headings))


def test_the_first_experiment_counts_a_click_and_then_a_silence(site):
    page = site.page("README.md")
    for block in page.blocks:
        page.run(block)
    assert '"recorded"' in page.output
    assert '"error"' not in page.output
    assert site.totals("headline") == {"successes": 1, "pending": 1}
    assert site.totals("button") == {"successes": 1}
    site.advance(620)
    assert site.totals("headline") == {"successes": 1, "failures": 1}


def test_the_contents_list_every_page():
    listed = links(ROOT / "docs/README.md") | {(ROOT / "docs/README.md").resolve()}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= listed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    assert [target for target in links(page) if not target.exists()] == []
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        assert heading in anchors(page.parent / target if target else page), target


def test_every_flag_of_serve_has_a_row():
    flags = {flag for option in get_command(app).commands["serve"].params for flag in option.opts}
    rows = re.findall(r"^\| `(--[a-z-]+)`", (ROOT / "docs/serve.md").read_text(), re.MULTILINE)
    assert set(rows) == flags
