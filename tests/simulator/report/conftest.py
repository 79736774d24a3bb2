import pytest
from typer.testing import CliRunner

from banditd.main import app
from tests.browser import chromium


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_report(browser):
    """Opens a report on a phone with no network. It must fit the width and log no error."""
    page = browser.new_page(viewport={"width": 390, "height": 740}, offline=True)
    errors = []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))

    def opened(path):
        page.goto(path.as_uri())
        return page

    yield opened
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
    assert errors == []


@pytest.fixture
def simulated(open_report, tmp_path):
    """Opens the report of `banditd simulate`. What the command printed is in `page.printed`."""

    def opened(flags, *more):
        path = tmp_path / "report.html"
        arguments = ["simulate", *flags.split(), *map(str, more), "--report", str(path)]
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, result.output
        page = open_report(path)
        page.printed = result.stdout
        return page

    return opened
